package tabular

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
)

// A layout says which field each column of a table feeds.
type layout struct {
	header  Row
	names   []string // distinct, and shared by all records
	columns [][]int  // for each name
	id      int      // the ID's column, or -1
	named   int      // the number of columns up to the last that has a name
	usual   int      // the number of cells in most rows
	plain   bool     // one column for each name, and no others
	texts   []string // scratch
}

func (t Table) newLayout(header Row, data []Row) *layout {
	l := &layout{header: header, id: -1, usual: len(header.Cells)}
	spelling := map[string]string{}
	for _, name := range t.known() {
		spelling[fold(header.cell(Find(header.Cells, name)))] = name
	}
	fields := map[string]int{}
	for i := range header.Cells {
		name := header.cell(i)
		if name == "" {
			continue
		}
		l.named = i + 1
		key := fold(name)
		field, seen := fields[key]
		if !seen {
			if known, ok := spelling[key]; ok {
				name = known
			}
			field, fields[key] = len(l.names), len(l.names)
			l.names, l.columns = append(l.names, name), append(l.columns, nil)
		}
		l.columns[field] = append(l.columns[field], i)
	}
	if t.ID != "" {
		l.id = Find(header.Cells, t.ID)
	}
	// A separator at the end of most rows is a habit. At the end of a few, it
	// is the sign of values that have slipped into the next column.
	tidy := slices.DeleteFunc(slices.Clone(data), func(row Row) bool { return len(row.Cells) < l.named || row.filledFrom(l.named) })
	if width, count := UsualWidth(tidy); 2*count > len(data) {
		l.usual = width
	}
	l.plain = len(l.names) == len(header.Cells)
	l.texts = make([]string, len(l.names))
	return l
}

// filledFrom reports whether the row holds anything from column i on.
func (r Row) filledFrom(i int) bool {
	return i < len(r.Cells) && slices.ContainsFunc(r.Cells[i:], isFilled)
}

// ragged returns an error if a row's cells do not line up with the header.
func (l *layout) ragged(row Row, pad bool) error {
	n, width := len(row.Cells), len(l.header.Cells)
	switch {
	case n == l.named, n == width && n == l.usual, n < l.named && pad:
		return nil
	case n > l.named && n <= max(width, l.usual) && !row.filledFrom(l.named):
		return nil
	case n < l.named:
		return fmt.Errorf("the row has %d of the header's %d columns; add the missing separators, or set a source's PadShortRows: %s", n, l.named, row)
	}
	return fmt.Errorf("the row has %d columns, and the header %d; put quotes around a value that holds the separator: %s", n, l.named, row)
}

// record returns a row's fields. It calls nameless for each column that holds
// a value but has no name, with the name that it made up.
func (l *layout) record(id string, row Row, nameless func(name string)) *etl.Record {
	if l.plain && len(row.Cells) == len(l.names) {
		return etl.Row(id, l.names, row.Cells)
	}
	for field, columns := range l.columns {
		if l.texts[field] = ""; columns[0] < len(row.Cells) {
			l.texts[field] = row.Cells[columns[0]]
		}
	}
	r := etl.Row(id, l.names, l.texts)
	for field, columns := range l.columns {
		if len(columns) == 1 {
			continue
		}
		var texts []string
		for _, i := range columns {
			if row.cell(i) != "" {
				texts = append(texts, row.Cells[i])
			}
		}
		r.SetText(l.names[field], texts...)
	}
	for i, cell := range row.Cells {
		if l.header.cell(i) == "" && isFilled(cell) {
			name := fmt.Sprintf("column %d", i+1)
			r.Add(name, etl.Text(cell))
			nameless(name)
		}
	}
	return r
}

// repeatsHeader reports whether a row is the header again, as where two exports were joined.
func (l *layout) repeatsHeader(row Row) bool {
	for i := range l.named {
		if !strings.EqualFold(row.cell(i), l.header.cell(i)) {
			return false
		}
	}
	return len(l.names) > 1
}
