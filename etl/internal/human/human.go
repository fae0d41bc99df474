// Package human spells numbers and records for people, the same on the command
// line and in the report.
package human

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/waybill/waybill/etl"
)

// Number returns a count with a comma between its thousands.
func Number(n int64) string { return humanize.Comma(n) }

// Count returns a number with its noun, which must have a regular plural.
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Share returns part of whole in percent. Only none is 0%, and only all 100%.
func Share(part, whole int64) string {
	if part > 0 && part*100 < whole {
		return "<1%"
	}
	return fmt.Sprintf("%d%%", part*100/max(whole, 1))
}

// Bytes returns a size such as "1.5 MiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Time returns a moment in UTC, to the second.
func Time(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

// Duration returns d as exactly as matters for its length.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Clip returns at most n characters of text, and marks a cut with an ellipsis.
func Clip(text string, n int) string {
	if len(text) <= n || utf8.RuneCountInString(text) <= n {
		return text
	}
	end := 0
	for range n - 1 {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	return text[:end] + "…"
}

// Values spells one side of a change. Texts are quoted, so that spaces and
// types show.
func Values(field string, values []etl.Value) string {
	if len(values) == 0 {
		return "(none)"
	}
	if field == etl.PathField {
		return Path(values).String()
	}
	texts := make([]string, len(values))
	for i, v := range values {
		if texts[i] = v.String(); v.Kind() == etl.KindText && field != etl.ContentsField && field != etl.RefsField {
			texts[i] = strconv.Quote(texts[i])
		}
	}
	return strings.Join(texts, ", ")
}

// Path returns the path that one side of a change of [etl.PathField] holds.
func Path(values []etl.Value) etl.Path {
	path := make(etl.Path, len(values))
	for i, v := range values {
		path[i] = v.String()
	}
	return path
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// FileName returns a name as the start of a file's name on any system.
func FileName(name string) string {
	const longest = 48 // characters, of up to four bytes each
	safe := []rune(strings.Trim(unsafeInName.ReplaceAllString(name, "-"), "-"))
	if len(safe) == 0 {
		return "unnamed"
	}
	return string(safe[:min(len(safe), longest)])
}

// Harmless spells out the characters that would move a cursor, start an escape
// sequence or turn the direction of writing.
func Harmless(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// OutLocation stands in the datasets for the folder "out" in the work folder.
// It is no path or URL, so no other store has it.
const OutLocation = "work:out"

// Place spells a location, and a key in it if there is one. Out is where
// [OutLocation] now lies.
func Place(location, key, out string) string {
	if location == OutLocation {
		location = out
	}
	if key == "" {
		return location
	}
	query := ""
	if i := strings.IndexByte(location, '?'); i >= 0 && strings.Contains(location[:i], "://") {
		location, query = location[:i], location[i:]
	}
	return strings.TrimSuffix(location, "/") + "/" + key + query
}

// Ending says how a job ended.
func Ending(job etl.Job) string {
	switch {
	case job.Ended.IsZero():
		return "killed before its end"
	case job.Error != "":
		return "stopped: " + job.Error
	}
	return "done"
}

// Counts sums up the balances that a job left, without the reference tables.
func Counts(balances []etl.Balance) string {
	var parts []string
	for _, column := range []struct {
		name string
		of   func(etl.Balance) int64
	}{
		{"loaded", func(b etl.Balance) int64 { return b.Loaded }},
		{"pending", func(b etl.Balance) int64 { return b.Pending }},
		{"excluded", func(b etl.Balance) int64 { return b.Excluded }},
		{"rejected", func(b etl.Balance) int64 { return b.Rejected }},
		{"failed", func(b etl.Balance) int64 { return b.Failed }},
		{"orphaned", func(b etl.Balance) int64 { return b.Orphaned }},
		{"waived", func(b etl.Balance) int64 { return b.Waived }},
	} {
		var sum int64
		for _, b := range balances {
			if !b.Reference {
				sum += column.of(b)
			}
		}
		if sum > 0 {
			parts = append(parts, Number(sum)+" "+column.name)
		}
	}
	return strings.Join(parts, ", ")
}
