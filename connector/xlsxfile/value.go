package xlsxfile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// A format is what a cell's number format says about the meaning of its number.
type format struct {
	date, clock bool
	elapsed     bool // a duration, whose hours go past 24
	digits      int  // the least number of digits, as in "00000"
}

// builtinFormat returns a format that workbooks name by number alone.
func builtinFormat(id string) format {
	switch n, _ := strconv.Atoi(id); {
	case n == 46:
		return format{clock: true, elapsed: true}
	case 18 <= n && n <= 21, n == 32, n == 33, n == 45, n == 47:
		return format{clock: true}
	case n == 22:
		return format{date: true, clock: true}
	case 14 <= n && n <= 17, 27 <= n && n <= 36, 50 <= n && n <= 58, 71 <= n && n <= 74, n == 77, n == 81:
		return format{date: true}
	}
	return format{}
}

var (
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|general|am/pm|a/p`)
	brackets = regexp.MustCompile(`\[[^\]]*\]`)
	elapsed  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

func parseFormat(code string) format {
	if first, _, _ := strings.Cut(code, ";"); first != "" && strings.Trim(first, "0") == "" {
		return format{digits: min(len(first), 255)}
	}
	code = literals.ReplaceAllString(strings.ToLower(code), "")
	if elapsed.MatchString(code) {
		return format{clock: true, elapsed: true}
	}
	code = brackets.ReplaceAllString(code, "")
	clock := strings.ContainsAny(code, "hs")
	return format{date: strings.ContainsAny(code, "yd") || !clock && strings.Contains(code, "m"), clock: clock}
}

const (
	// precision is how many digits a spreadsheet keeps and shows.
	precision = 15
	// lastDay is the serial number of the day after 9999-12-31.
	lastDay = 2958466
	day     = 24 * time.Hour
)

// spell returns a stored number as text.
func (f format) spell(raw string, from1904 bool) string {
	n, err := strconv.ParseFloat(raw, 64)
	if err != nil || math.IsInf(n, 0) || math.IsNaN(n) {
		return raw
	}
	if (f.date || f.clock) && 0 <= n && n < lastDay {
		if text, ok := f.spellTime(n, from1904); ok {
			return text
		}
	}
	whole := strings.Trim(raw, "-0123456789") == ""
	switch {
	case math.Abs(n) >= 1e15 && (!whole || len(strings.Trim(raw, "-0")) <= precision):
		// Its last digits may be lost, which plain digits would hide.
		return strconv.FormatFloat(n, 'E', -1, 64)
	case !whole:
		n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'e', precision-1, 64), 64)
		raw = strconv.FormatFloat(n, 'f', -1, 64)
	}
	if len(raw) < f.digits && n >= 0 && n == math.Trunc(n) {
		return strings.Repeat("0", f.digits-len(raw)) + raw
	}
	return raw
}

func (f format) spellTime(serial float64, from1904 bool) (text string, ok bool) {
	millis := int64(math.Round(serial * float64(day.Milliseconds())))
	days := int(millis / day.Milliseconds())
	clock := time.Time{}.Add(time.Duration(millis%day.Milliseconds()) * time.Millisecond)
	switch {
	case f.elapsed || days == 0 && (!f.date || !from1904):
		return fmt.Sprintf("%02d:%s", 24*days+clock.Hour(), clock.Format("04:05.999")), f.clock || millis > 0
	case from1904:
		days += 1462
	case days == 60:
		return "1900-02-29", true // a day that only spreadsheets have
	case days < 60:
		days++
	}
	text = time.Date(1899, time.December, 30+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	if !clock.IsZero() || f.clock {
		text += clock.Format("T15:04:05.999")
	}
	return text, true
}

var (
	escapes  = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// unescape undoes the _x000D_ spelling of characters, and makes line ends LF.
func unescape(text string) string {
	if strings.Contains(text, "_x") {
		text = escapes.ReplaceAllStringFunc(text, func(run string) string {
			var units []uint16
			for ; run != ""; run = run[len("_x0000_"):] {
				unit, _ := strconv.ParseUint(run[2:6], 16, 16)
				units = append(units, uint16(unit))
			}
			return string(utf16.Decode(units))
		})
	}
	if strings.Contains(text, "\r") {
		return lineEnds.Replace(text)
	}
	return text
}
