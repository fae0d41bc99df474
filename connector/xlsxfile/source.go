// Package xlsxfile reads records from a sheet of an Excel workbook (.xlsx or
// .xlsm) in any [etl.Store].
package xlsxfile

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/tabular"
)

// A Source yields a record for each row of a sheet, with a text for each column.
// Dates are spelled as 2006-01-02 or 2006-01-02T15:04:05, and numbers in plain
// digits, with the leading zeros of a format such as 00000. A formula gives the
// result that was saved with it. Hidden rows and columns are read.
//
// The workbook is copied to a temporary file. Rows are streamed, but the
// workbook's table of distinct texts is held in memory, and may take 512 MiB.
// A row may take 16 MiB. No part may unpack to over 200 times its packed size.
type Source struct {
	// Store and Key name the workbook. For a local path, connector.File gives both.
	Store etl.Store
	Key   string
	// Sheet names the sheet. If it is empty, exactly one visible sheet must have
	// the columns in ID and Columns or, without those, must hold a table.
	Sheet string
	// ID names the column that identifies a row. If it is empty, the ID is the
	// row's number among the data rows, from 1.
	ID string
	// Columns names other columns that the sheet must have. The header is the
	// first row that has ID and all of these, whatever their letter case and
	// spacing, and their fields are spelled as here. Other columns are read too.
	Columns []string
	// HeaderLine is the number of the header's row, from 1. Rows above it are
	// skipped. If it is zero, the header is looked for in the first 100 rows.
	HeaderLine int
	// Header names the columns of a sheet that has no header, from column A.
	Header []string
	// Totals says what becomes of a row that starts with "Total" or the like,
	// and holds only figures otherwise.
	Totals Totals
}

// Totals says what becomes of a row that looks like a sum of the others.
type Totals = tabular.Totals

// The ways to treat a totals row.
const (
	RejectTotals  Totals = tabular.RejectTotals  // reject it, so that somebody decides; the default
	ExcludeTotals Totals = tabular.ExcludeTotals // leave it out, with that reason
	KeepTotals    Totals = tabular.KeepTotals    // read it as a record
)

// Records implements [etl.Source].
func (s Source) Records(ctx context.Context) iter.Seq2[*etl.Record, error] {
	return tabular.Records(ctx, func(emit tabular.Emit) error {
		archive, err := openArchive(ctx, s.Store, s.Key)
		if err != nil {
			return err
		}
		defer archive.close()
		book, err := readWorkbook(archive)
		if err != nil {
			return err
		}
		table := tabular.Table{File: s.Key, ID: s.ID, Columns: s.Columns, Header: s.Header, HeaderLine: s.HeaderLine, Totals: s.Totals, Sparse: true}
		chosen, err := s.choose(ctx, book, table)
		if err != nil {
			return err
		}
		if len(book.sheets) > 1 {
			table.File = fmt.Sprintf("%s[%s]", s.Key, chosen.name)
		}
		rows, err := book.open(chosen, table)
		if err != nil {
			return err
		}
		rows.warn = func(format string, args ...any) { etl.Warn(ctx, format, args...) }
		return table.Read(ctx, rows.next, emit)
	})
}

// choose returns the sheet to read.
func (s Source) choose(ctx context.Context, book *workbook, table tabular.Table) (sheet, error) {
	if s.Sheet != "" {
		i := tabular.Find(names(book.sheets), s.Sheet)
		if i < 0 {
			return sheet{}, fmt.Errorf("%s has no sheet %q; set Sheet to one of %q", s.Key, s.Sheet, names(book.sheets))
		}
		return book.sheets[i], nil
	}
	if len(book.sheets) == 1 {
		return book.sheets[0], nil
	}
	var best, filled []sheet
	top := 0
	for _, candidate := range book.sheets {
		fit, err := book.fit(candidate, table)
		if err != nil {
			return sheet{}, err
		}
		if fit > 0 {
			filled = append(filled, candidate)
		}
		if fit > top {
			top, best = fit, nil
		}
		if fit == top {
			best = append(best, candidate)
		}
	}
	switch {
	case top == 0:
		return sheet{}, tabular.Empty(s.Key)
	case len(best) > 1:
		return sheet{}, fmt.Errorf("%s has several sheets that could hold the records; set Sheet to one of %q", s.Key, names(best))
	case len(filled) > 1:
		others := slices.DeleteFunc(filled, func(other sheet) bool { return other == best[0] })
		etl.Warn(ctx, "%s: read the sheet %q, and not %s", s.Key, best[0].name, strings.Trim(fmt.Sprintf("%q", names(others)), "[]"))
	}
	return best[0], nil
}

// fit rates a sheet as the place of the records, with 0 for an empty one.
func (b *workbook) fit(s sheet, table tabular.Table) (int, error) {
	rows, err := b.open(s, table)
	if err != nil {
		return 0, err
	}
	sample, err := tabular.Sample(rows.next)
	if err != nil && err != io.EOF { //nolint:errorlint // next gives a bare EOF
		return 0, err
	}
	fit := 1
	switch {
	case len(sample) == 0:
		return 0, nil
	case table.Named(sample) >= 0:
		fit = 5
	case slices.ContainsFunc(sample, func(row tabular.Row) bool { return len(row.Filled()) > 1 }):
		fit = 3
	}
	if !s.hidden {
		fit++
	}
	return fit, nil
}

func names(sheets []sheet) []string {
	all := make([]string, len(sheets))
	for i, s := range sheets {
		all[i] = s.name
	}
	return all
}
