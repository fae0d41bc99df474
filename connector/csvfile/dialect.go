package csvfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/tabular"
)

// separators are those that a file can have without an option.
const separators = ",;\t|"

// sepLine is the first line by which some programs tell Excel the separator.
var sepLine = regexp.MustCompile(`^(?i)"?sep=([^"\n])"?[,;\t ]*\n`)

func checkSeparator(file string, sep rune) error {
	if sep == '"' || sep == '\r' || sep == '\n' || !utf8.ValidRune(sep) || sep == utf8.RuneError {
		return fmt.Errorf("%s: %q cannot be the Separator", file, sep)
	}
	return nil
}

// newScanner learns from the top of the text how its values are separated.
func newScanner(text io.Reader, sep rune, table tabular.Table) (*scanner, error) {
	if err := checkSeparator(table.File, sep); err != nil {
		return nil, err
	}
	s := &scanner{file: table.File, text: text}
	s.fill()
	if m := sepLine.FindSubmatch(s.rest); m != nil {
		sep = cmp.Or(sep, bytes.Runes(m[1])[0])
		s.rest, s.line = s.rest[len(m[0]):], 1
	}
	if err := s.skipTo(table.HeaderLine); err != nil {
		return nil, err
	}
	if sep == 0 {
		var err error
		if sep, err = s.chooseSeparator(table); err != nil {
			return nil, err
		}
	}
	s.sep = utf8.AppendRune(nil, sep)
	if sample := s.sample(sep); len(sample) > 0 && len(table.Header) == 0 {
		if i, err := table.FindHeader(sample); err == nil {
			s.padded = isPadded(sample[i], string(sep))
		}
	}
	return s, nil
}

// skipTo drops the lines above line, whatever they hold.
func (s *scanner) skipTo(line int) error {
	for s.line+1 < line {
		var found bool
		if _, s.rest, found = bytes.Cut(s.rest, []byte{'\n'}); found {
			s.line++
		} else if s.atEOF() {
			return fmt.Errorf("%s: HeaderLine is %d, but the file ends before that line", s.file, line)
		} else if s.err != nil {
			return s.err
		} else {
			s.fill()
		}
	}
	s.fill()
	return nil
}

// sample returns the rows that are in the buffer, as sep would split them.
func (s *scanner) sample(sep rune) []tabular.Row {
	trial := scanner{sep: utf8.AppendRune(nil, sep), rest: s.rest, line: s.line, err: io.EOF}
	rows, _ := tabular.Sample(trial.next) // the real scan meets the same error
	return rows
}

// A candidate is a separator, and how well it suits a file.
type candidate struct {
	sep          rune
	named        bool // it gives a row with the known names
	rows, width  int  // how many rows agree on how many columns
	splitsHeader bool
}

func (c candidate) compare(d candidate) int {
	return cmp.Or(cmp.Compare(c.rows, d.rows), cmp.Compare(c.width, d.width))
}

// chooseSeparator returns the separator that gives the known names, or else
// the one under which most rows have the same number of columns.
func (s *scanner) chooseSeparator(table tabular.Table) (rune, error) {
	var all []candidate
	for _, sep := range separators {
		rows := s.sample(sep)
		c := candidate{sep: sep}
		if i := table.Named(rows); i >= 0 {
			if c.named, rows = true, rows[i:]; len(rows[0].Cells) == 1 {
				rows = rows[:1] // one column, which no separator suits better than another
			}
		}
		c.splitsHeader = len(rows) > 0 && len(rows[0].Cells) > 1
		split := slices.DeleteFunc(slices.Clone(rows), func(row tabular.Row) bool { return len(row.Cells) == 1 || row.Fault != nil })
		if c.splitsHeader || table.HeaderLine == 0 && 2*len(split) >= len(rows) {
			c.width, c.rows = tabular.UsualWidth(split)
		}
		all = append(all, c)
	}
	if slices.ContainsFunc(all, func(c candidate) bool { return c.named }) {
		all = slices.DeleteFunc(all, func(c candidate) bool { return !c.named })
	}
	best := slices.MaxFunc(all, candidate.compare)
	for _, c := range all {
		if c.sep != best.sep && c.compare(best) == 0 && c.splitsHeader && best.splitsHeader {
			return 0, fmt.Errorf("%s: both %q and %q could separate the columns; set Separator, or name a column as the ID", s.file, best.sep, c.sep)
		}
	}
	return best.sep, nil
}

// isPadded reports whether a header has a space after each separator between its names.
func isPadded(header tabular.Row, sep string) bool {
	gaps := len(header.Cells) - 1
	if strings.HasSuffix(header.Raw, sep) {
		gaps--
	}
	inNames := strings.Count(strings.Join(header.Cells, "\n"), sep+" ")
	return gaps > 0 && strings.Count(header.Raw, sep+" ")-inNames >= gaps
}
