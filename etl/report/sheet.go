package report

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"

	"github.com/gocarina/gocsv"
)

// mostRows is what Excel holds in a sheet, below the header.
const mostRows = 1<<20 - 1

// A sheet is a CSV file for a spreadsheet, in as many parts as its rows need.
// It is a [gocsv.CSVWriter] whose first row is the header.
type sheet struct {
	folder      *folder
	stem, about string
	header      []string
	idColumn    int

	parts []*part
	csv   *csv.Writer // nil unless a part is open
	err   error
}

type part struct {
	*draft
	// cut counts the values that were too long for a cell.
	rows, cut int64
}

// sheet adds a sheet to the report. Its file is made with its first row.
func (f *folder) sheet(stem, about string) *sheet {
	s := &sheet{folder: f, stem: stem, about: about}
	f.sheets = append(f.sheets, s)
	return s
}

// Write writes a row, and may change its cells.
func (s *sheet) Write(cells []string) error {
	if s.header == nil {
		s.header = slices.Clone(cells)
		s.idColumn = slices.IndexFunc(cells, func(name string) bool { return name == "id" || name == idColumn })
		return s.startPart()
	}
	if s.err != nil || s.parts[len(s.parts)-1].rows == mostRows && s.startPart() != nil {
		return s.err
	}
	s.parts[len(s.parts)-1].rows++
	return s.write(cells)
}

func (s *sheet) write(cells []string) error {
	for i, text := range cells {
		if i == s.idColumn {
			text = guardedID(text)
		} else {
			text = guarded(text)
		}
		var cut bool
		if cells[i], cut = fitted(text); cut {
			s.parts[len(s.parts)-1].cut++
		}
	}
	s.err = s.csv.Write(cells)
	return s.err
}

func (s *sheet) startPart() error {
	if s.close() != nil {
		return s.err
	}
	name := s.stem + ".csv"
	if len(s.parts) > 0 {
		name = fmt.Sprintf("%s.part%d.csv", s.stem, len(s.parts)+1)
	}
	var d *draft
	if d, s.err = s.folder.draft(name); s.err != nil {
		return s.err
	}
	buffer := bufio.NewWriterSize(d, 128<<10)
	_, _ = buffer.WriteRune('\uFEFF') // it only fills the buffer
	s.parts, s.csv = append(s.parts, &part{draft: d}), csv.NewWriter(buffer)
	return s.write(slices.Clone(s.header))
}

// Flush does nothing: rows reach the file as the buffer fills, and on close.
func (s *sheet) Flush() {}

func (s *sheet) Error() error { return s.err }

func (s *sheet) close() error {
	if s.csv != nil {
		s.csv.Flush()
		s.err, s.csv = cmp.Or(s.err, s.csv.Error(), s.parts[len(s.parts)-1].Close()), nil
	}
	return s.err
}

// A table is a sheet of a fixed shape, which the tags of T give.
type table[T any] struct {
	sheet   *sheet
	waiting []T
}

func (t *table[T]) add(row T) error {
	const batch = 256
	if t.waiting = append(t.waiting, row); len(t.waiting) < batch {
		return nil
	}
	return t.flush()
}

// flush writes the waiting rows, and the header if it is due.
func (t *table[T]) flush() error {
	rows := t.waiting
	t.waiting = t.waiting[:0]
	if t.sheet.header == nil {
		return gocsv.MarshalCSV(rows, t.sheet)
	}
	return gocsv.MarshalCSVWithoutHeaders(rows, t.sheet)
}
