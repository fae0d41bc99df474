package csvfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// An Export writes an entity's loaded records as UTF-8 text with LF line ends.
// The file is for programs: values are exact, with no guard against formulas.
type Export struct {
	// Store and Key name the file to write. For a local path, connector.File gives both.
	Store etl.Store
	Key   string
	// Columns names the fields to write, in order. If it is empty, all those of
	// the planned records are, so set it if a file without rows needs its header.
	Columns []string
	// Headers gives a field's column a header other than the field's name.
	Headers map[string]string
	// IDColumn and PathColumn, if set, are the headers of leading columns for
	// the record's ID and its path.
	IDColumn, PathColumn string
	// Separator stands between columns. If it is zero, a comma does.
	Separator rune
	// Join stands between the values of one field. If it is empty, "|" does.
	Join string
}

// Target implements [etl.Exporter].
func (e Export) Target() (etl.Store, string) { return e.Store, e.Key }

func (e Export) join() string { return cmp.Or(e.Join, "|") }

// Check implements [etl.Checker]. It refuses a field of several values that
// could not be told apart once they are joined.
func (e Export) Check(r *etl.Record) error {
	join := e.join()
	for f := range r.Fields() {
		if f.Len() < 2 || len(e.Columns) > 0 && names.Index(e.Columns, f.Name) < 0 {
			continue
		}
		for i := range f.Len() {
			text := f.Value(i).String()
			// A longer separator can also begin inside the value and end after it.
			if strings.Contains(text, join) || len(join) > 1 && i+1 < f.Len() && strings.Index(text+join, join) < len(text) {
				return fmt.Errorf("%s: %q clashes with %q, which stands between the field's values in %s; replace it, or set the export's Join", f.Name, text, join, e.Key)
			}
		}
	}
	return nil
}

// CheckFields implements [etl.FieldChecker]. It warns of a column that stays empty.
func (e Export) CheckFields(ctx context.Context, fields []string) error {
	for _, name := range e.Columns {
		if names.Index(fields, name) < 0 {
			etl.Warn(ctx, "the export %s has the column %q, which no record has", e.Key, name)
		}
	}
	return nil
}

// Export implements [etl.Exporter].
func (e Export) Export(ctx context.Context, w io.Writer, rows etl.Rows) error {
	if err := checkSeparator(e.Key, e.Separator); err != nil {
		return err
	}
	fields := e.Columns
	if len(fields) == 0 {
		fields = rows.Fields
	}
	header, err := e.header(fields)
	if err != nil || len(header) == 0 {
		return err
	}
	out := newWriter(w, cmp.Or(e.Separator, ','))
	if err := out.write(header); err != nil {
		return err
	}
	cells := make([]string, len(header))
	for r, err := range rows.Loaded {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		lead := cells[:0]
		if e.IDColumn != "" {
			lead = append(lead, r.ID)
		}
		if e.PathColumn != "" {
			lead = append(lead, r.Path.String())
		}
		e.fill(cells[len(lead):], fields, r.Record)
		if err := out.write(cells); err != nil {
			return err
		}
	}
	return out.buffer.Flush()
}

func (e Export) header(fields []string) ([]string, error) {
	header := slices.DeleteFunc([]string{e.IDColumn, e.PathColumn}, func(name string) bool { return name == "" })
	for _, name := range fields {
		header = append(header, cmp.Or(e.Headers[name], name))
	}
	seen := map[string]bool{}
	for _, name := range header {
		if seen[name] {
			return nil, fmt.Errorf("%s would have two columns named %q; give one another name", e.Key, name)
		}
		seen[name] = true
	}
	return header, nil
}

// fill puts the text of each named field in its cell.
func (e Export) fill(cells, fields []string, r *etl.Record) {
	join := e.join()
	if len(e.Columns) > 0 {
		for i, name := range fields {
			if cells[i] = r.Get(name); join != "|" && strings.Contains(cells[i], "|") {
				cells[i] = strings.Join(r.Texts(name), join)
			}
		}
		return
	}
	clear(cells)
	next := 0 // records mostly have their fields in the order of the columns
	for f := range r.Fields() {
		i := next
		if i == len(fields) || fields[i] != f.Name {
			if i = names.Index(fields, f.Name); i < 0 {
				continue
			}
		}
		cells[i], next = f.Join(join), i+1
	}
}

// A writer leaves to encoding/csv only the rows that need quotes, as one look
// at a whole line costs far less than a look at each byte of each value.
type writer struct {
	buffer *bufio.Writer
	quoter *csv.Writer // writes straight into buffer
	sep    []byte
	line   []byte
}

func newWriter(w io.Writer, sep rune) *writer {
	buffer := bufio.NewWriterSize(w, 128<<10)
	quoter := csv.NewWriter(buffer)
	quoter.Comma = sep
	return &writer{buffer: buffer, quoter: quoter, sep: utf8.AppendRune(nil, sep)}
}

func (w *writer) write(cells []string) error {
	line := w.line[:0]
	for _, cell := range cells {
		if cell != "" && cell[0] <= ' ' {
			return w.quoter.Write(cells)
		}
		if line = append(line, cell...); len(w.sep) == 1 {
			line = append(line, w.sep[0])
		} else {
			line = append(line, w.sep...)
		}
	}
	w.line, line = line, line[:len(line)-len(w.sep)]
	if bytes.Count(line, w.sep) >= len(cells) || bytes.IndexByte(line, '"') >= 0 || bytes.IndexByte(line, '\n') >= 0 || bytes.IndexByte(line, '\r') >= 0 {
		return w.quoter.Write(cells)
	}
	if len(line) == 0 {
		line = append(line, `""`...) // readers skip an empty line
	}
	_, err := w.buffer.Write(append(line, '\n'))
	return err
}
