package xlsxfile

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/tabular"
)

// rows reads one sheet.
type rows struct {
	*part
	book  *workbook
	table tabular.Table
	warn  func(format string, args ...any)

	row  tabular.Row
	size int // of the row's texts, which shared ones can make far larger than its XML
	text []byte
}

func (b *workbook) open(s sheet, table tabular.Table) (*rows, error) {
	p, err := b.archive.open(s.part, math.MaxUint64)
	return &rows{part: p, book: b, table: table, warn: func(string, ...any) {}}, err
}

// next returns the next row, whose Cells are good until the next call.
func (r *rows) next() (tabular.Row, error) {
	for {
		start, err := r.element()
		if err != nil {
			return tabular.Row{}, err
		}
		switch start.Name.Local {
		case "row":
			if err := r.readRow(start); err != nil || r.row.Line >= r.table.HeaderLine {
				return r.row, err
			}
		case "mergeCell":
			const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
			if from, to, ok := strings.Cut(attr(start, "ref"), ":"); ok && strings.TrimLeft(from, letters) != strings.TrimLeft(to, letters) {
				r.warn("%s: the cells %s:%s are merged, and only the first has the value", r.table.File, from, to)
			}
		}
	}
}

func (r *rows) readRow(start xml.StartElement) error {
	line, err := strconv.Atoi(attr(start, "r"))
	if err != nil {
		line = r.row.Line + 1
	}
	r.row, r.size = tabular.Row{Line: line, Cells: r.row.Cells[:0]}, 0
	for depth, column := r.depth, -1; r.depth >= depth; {
		token, err := r.token()
		if err != nil {
			return err
		}
		cell, ok := token.(xml.StartElement)
		if !ok || cell.Name.Local != "c" {
			continue
		}
		if column = cmp.Or(columnOf(attr(cell, "r")), column+2) - 1; column >= tabular.MaxColumns {
			return fmt.Errorf("%s:%d: the row has more than %d columns, which is the limit", r.table.File, line, tabular.MaxColumns)
		}
		if err := r.readCell(cell, column); err != nil {
			return err
		}
	}
	return nil
}

// columnOf returns the column of a reference such as "AB12", from 1, or 0 if it names none.
func columnOf(ref string) (column int) {
	for i := 0; i < len(ref) && 'A' <= ref[i] && ref[i] <= 'Z' && column <= tabular.MaxColumns; i++ {
		column = 26*column + int(ref[i]-'A') + 1
	}
	return column
}

func (r *rows) readCell(cell xml.StartElement, column int) error {
	raw, formula, saved, err := r.content(r.text[:0])
	if err != nil {
		return err
	}
	r.text = raw
	kind := attr(cell, "t")
	if formula && (!saved || len(raw) == 0 && kind != "str") {
		r.row.Fault = fmt.Errorf("the formula in column %d has no saved result; open the workbook in a spreadsheet and save it", column+1)
	}
	if len(raw) == 0 {
		return nil
	}
	var text string
	switch kind {
	case "s":
		i, err := strconv.Atoi(string(raw))
		if err != nil || i < 0 || i >= len(r.book.ends)-1 {
			return r.damaged(fmt.Errorf("row %d refers to a text that is not there", r.row.Line))
		}
		text = r.book.texts.String()[r.book.ends[i]:r.book.ends[i+1]]
	case "b":
		text = strconv.FormatBool(string(raw) == "1" || string(raw) == "true")
	case "e":
		text = string(raw)
		r.warn("%s: column %d holds the error %s, which is read as that text", r.table.File, column+1, text)
	case "d":
		text = strings.TrimSuffix(string(raw), "T00:00:00")
	case "", "n":
		var f format
		if style, _ := strconv.Atoi(cmp.Or(attr(cell, "s"), "0")); 0 <= style && style < len(r.book.formats) {
			f = r.book.formats[style]
		}
		text = f.spell(string(raw), r.book.from1904)
	default:
		text = unescape(string(raw))
	}
	if r.size += len(text); r.size > tabular.MaxRowSize {
		return tabular.TooLong(r.table.File, r.row.Line)
	}
	for len(r.row.Cells) <= column {
		r.row.Cells = append(r.row.Cells, "")
	}
	r.row.Cells[column] = text
	return nil
}
