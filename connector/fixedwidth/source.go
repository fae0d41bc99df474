// Package fixedwidth reads text whose columns stand at fixed positions, from
// any [etl.Store].
package fixedwidth

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/tabular"
	"github.com/waybill/waybill/internal/textio"
)

// A Source yields a record for each line that is not blank. Values lose the
// spaces that pad them, and a line may end early. One that holds a tab, or text
// past the last column, is rejected. A line may take 16 MiB.
type Source struct {
	// Store and Key name the file. For a local path, connector.File gives both.
	Store etl.Store
	Key   string
	// Columns cover a line from its start, in order.
	Columns []Column
	// ID names the column that identifies a row. If it is empty, the ID is the
	// row's number among the data rows, from 1.
	ID string
	// Skip is the number of lines above the data. A line that only spells the
	// columns' names, or rules them off with dashes, is skipped anyway.
	Skip int
	// Encoding is a name such as "windows-1252". If it is empty, the file must
	// be UTF-8 or have a byte-order mark.
	Encoding string
	// Unit is what widths count. If it is not set and the answer matters to a
	// line, that line must be exactly as many characters long as the columns,
	// and is rejected otherwise.
	Unit Unit
	// Totals says what becomes of a row that starts with "Total" or the like,
	// and holds only figures otherwise.
	Totals Totals
}

// A Column is one stretch of each line. Without a name, it is not read.
type Column struct {
	Name  string
	Width int
}

// A Unit is what a column's width counts.
type Unit uint8

// What a width can count.
const (
	Characters Unit = iota + 1
	Bytes           // in the file's Encoding
)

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
		table := tabular.Table{File: s.Key, ID: s.ID, Totals: s.Totals, Sparse: true}
		for i, c := range s.Columns {
			if c.Width < 1 || c.Width > tabular.MaxRowSize {
				return fmt.Errorf("%s: column %d, %q, cannot have the Width %d", s.Key, i+1, c.Name, c.Width)
			}
			if c.Name != "" {
				table.Header = append(table.Header, c.Name)
			}
		}
		if len(table.Header) == 0 {
			return fmt.Errorf("%s: Columns names no column", s.Key)
		}
		text, err := textio.Open(ctx, s.Store, s.Key, s.Encoding)
		if err != nil {
			return err
		}
		defer text.Close()
		lines, cutter := tabular.NewLines(s.Key, text), newCutter(s)
		return table.Read(ctx, func() (tabular.Row, error) {
			for {
				row, err := lines.Next()
				if err != nil {
					return row, err
				}
				if row.Line > s.Skip && !isRule(row.Raw) {
					row.Cells, row.Fault = cutter.cut(row)
					return row, nil
				}
			}
		}, emit)
	})
}

// isRule reports whether a line is blank, or only underlines a header.
func isRule(line string) bool {
	return strings.TrimLeft(line, " \t\f\x1a") == "" ||
		strings.TrimLeft(line, "-=+ ") == "" && (strings.Contains(line, "--") || strings.Contains(line, "=="))
}
