package fixedwidth

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/waybill/waybill/internal/tabular"
)

// A cutter divides lines into columns.
type cutter struct {
	columns []Column
	unit    Unit
	width   int               // of all columns
	encoder *encoding.Encoder // nil for UTF-8
	sizes   map[rune]int
	cells   []string
}

func newCutter(s Source) *cutter {
	c := &cutter{columns: s.Columns, unit: s.Unit, sizes: map[rune]int{}}
	for _, column := range s.Columns {
		c.width += column.Width
	}
	if enc, err := htmlindex.Get(s.Encoding); err == nil {
		c.encoder = enc.NewEncoder()
	}
	return c
}

// size returns how many bytes a character takes in the file.
func (c *cutter) size(r rune) int {
	if c.encoder == nil {
		return utf8.RuneLen(r)
	}
	if c.sizes[r] == 0 {
		encoded, _ := c.encoder.String(string(r)) // what cannot be encoded counts as one
		c.sizes[r] = max(len(encoded), 1)
	}
	return c.sizes[r]
}

// cut returns a line's named cells, which are good until the next call.
func (c *cutter) cut(row tabular.Row) (cells []string, fault error) {
	rest, wide := row.Raw, false
	c.cells = c.cells[:0]
	for _, column := range c.columns {
		end, used := 0, 0
		for ; used < column.Width && end < len(rest); used++ {
			if rest[end] < utf8.RuneSelf {
				end++
				continue
			}
			r, n := utf8.DecodeRuneInString(rest[end:])
			end += n
			if wide = wide || c.size(r) > 1; c.unit == Bytes {
				used += c.size(r) - 1
			}
		}
		if used > column.Width {
			fault = fmt.Errorf("%s: the column ends inside a character; check the widths and Unit: %s", column.Name, row)
		}
		if column.Name != "" {
			c.cells = append(c.cells, strings.Trim(rest[:end], " "))
		}
		rest = rest[end:]
	}
	switch {
	case strings.Contains(strings.TrimRight(row.Raw, " \t"), "\t"):
		fault = fmt.Errorf("the line holds a tab, which hides where its columns are; replace it with spaces: %s", row)
	case strings.TrimSpace(rest) != "":
		fault = fmt.Errorf("the line goes on after its last column, which ends at %d; add a column, without a name if it is not wanted: %s", c.width, row)
	case wide && c.unit == 0 && utf8.RuneCountInString(row.Raw) != c.width:
		fault = fmt.Errorf("the line's columns depend on whether widths count characters or bytes; set Unit: %s", row)
	}
	return c.cells, fault
}
