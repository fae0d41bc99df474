// Package csvfile reads and writes delimited text in any [etl.Store].
//
// [Source] streams an export of any size, [Table] reads a small file of a fixed
// shape into structs, and [Export] writes an entity's records.
//
// The readers take files as people save them: with a byte-order mark or in
// UTF-16; with commas, semicolons, tabs or pipes; with any line ends, blank
// rows, or a title above the header. What could be read two ways is an error
// that names the option which decides it.
package csvfile

import (
	"context"
	"iter"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/tabular"
	"github.com/waybill/waybill/internal/textio"
)

// A Source yields a record for each row of a file, with a text for each column.
// Columns of the same name are one field with several values. A row that does
// not line up with the header is rejected, and the rest are read.
//
// A row may take 16 MiB and have 16,384 columns.
type Source struct {
	// Store and Key name the file. For a local path, connector.File gives both.
	Store etl.Store
	Key   string
	// ID names the column that identifies a row. If it is empty, the ID is the
	// row's number among the data rows, from 1.
	ID string
	// Columns names other columns that the file must have. The header is the
	// first row that has ID and all of these, whatever their letter case and
	// spacing, and their fields are spelled as here. Other columns are read too.
	Columns []string

	// Encoding is a name such as "windows-1252". If it is empty, the file must
	// be UTF-8 or have a byte-order mark.
	Encoding string
	// Separator stands between values. If it is zero, the file decides.
	Separator rune
	// HeaderLine is the line that the header is on, from 1. Lines above it are
	// skipped. If it is zero, the header is looked for in the first 100 rows.
	HeaderLine int
	// Header names the columns of a file that has no header.
	Header []string
	// PadShortRows gives empty values to a row that ends early.
	PadShortRows bool
	// Totals says what becomes of a row that starts with "Total" or the like,
	// and holds only figures otherwise.
	Totals Totals
}

// Totals says what becomes of a row that looks like a sum of the others.
// Its method Set reads "reject", "exclude" or "keep", and suits [flag.Func].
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
		text, err := textio.Open(ctx, s.Store, s.Key, s.Encoding)
		if err != nil {
			return err
		}
		defer text.Close()
		table := tabular.Table{
			File: s.Key, ID: s.ID, Columns: s.Columns, Header: s.Header,
			HeaderLine: s.HeaderLine, PadShortRows: s.PadShortRows, Totals: s.Totals,
		}
		rows, err := newScanner(text, s.Separator, table)
		if err != nil {
			return err
		}
		return table.Read(ctx, rows.next, emit)
	})
}
