package tabular

import (
	"context"
	"fmt"
	"io"
	"iter"
	"strconv"

	"github.com/waybill/waybill/etl"
)

// A Table says how to read rows as records.
type Table struct {
	File       string
	ID         string   // the column that identifies a row; if empty, its number does
	Columns    []string // names that the header must have
	Header     []string // the names, if the file has no header
	HeaderLine int      // where the header is, if the user says so
	Totals     Totals
	// PadShortRows gives empty values to a row that ends early.
	PadShortRows bool
	// Sparse is set if each cell knows its column, so that no row is ragged.
	Sparse bool
}

func (t Table) at(row Row) etl.Origin { return etl.Origin{File: t.File, Line: row.Line} }

// Records makes a source's sequence of a function that emits records, with or
// without an error of their own. When emit returns an error, read must return it.
func Records(ctx context.Context, read func(emit Emit) error) iter.Seq2[*etl.Record, error] {
	return func(yield func(*etl.Record, error) bool) {
		stopped := false
		err := read(func(r *etl.Record, fault error) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if stopped = !yield(r, fault); stopped {
				return context.Canceled
			}
			return nil
		})
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}

// Emit hands on one record, and what rejects or excludes it, if anything.
type Emit func(r *etl.Record, fault error) error

// Read emits a record for each data row. Next returns the rows in order and
// then [io.EOF], and may reuse a row's Cells.
func (t Table) Read(ctx context.Context, next func() (Row, error), emit Emit) error {
	sample, end := Sample(next)
	if end != nil && end != io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
		return end
	}
	header, data, err := t.split(ctx, sample)
	if err != nil {
		return err
	}
	r := reader{Table: t, ctx: ctx, layout: t.newLayout(header, data), emit: emit, nameless: map[string]bool{}}
	if may, sure := looksLikeUnits(data); sure && data[0].Fault == nil {
		data[0].Fault = fmt.Errorf("the row looks like the units of the columns, not a record; delete it, or waive it: %s", data[0])
	} else if may {
		etl.Warn(ctx, "%s: %s is read as a record, but may be units or a second row of the header", t.at(data[0]), data[0])
	}
	for _, row := range data {
		if err := r.take(row); err != nil {
			return err
		}
	}
	for end == nil {
		var row Row
		if row, end = next(); end == nil {
			if err := r.take(row); err != nil {
				return err
			}
		}
	}
	switch {
	case end != io.EOF: //nolint:errorlint // as above
		return end
	case r.count == 0:
		etl.Warn(ctx, "%s has a header but no rows: %s", t.File, header)
	case t.Totals != KeepTotals:
		r.checkTail(data[0])
	}
	return nil
}

// split divides a sample into the header and the rows below it.
func (t Table) split(ctx context.Context, sample []Row) (header Row, data []Row, err error) {
	if len(sample) == 0 {
		return header, nil, Empty(t.File)
	}
	if len(t.Header) > 0 {
		header = Row{Cells: t.Header}
		return header, sample, t.require(header)
	}
	i, err := t.FindHeader(sample)
	if err != nil {
		return header, nil, err
	}
	if header = sample[i]; header.Fault != nil {
		return header, nil, fmt.Errorf("%s: in the header, %w", t.at(header), header.Fault)
	}
	if t.HeaderLine == 0 {
		if len(t.known()) == 0 && isFigure(header.label()) {
			etl.Warn(ctx, "%s: %s is read as the header; if the file has none, name its columns in Header", t.at(header), header)
		}
		for _, row := range sample[:i] {
			etl.Warn(ctx, "%s: skipped %s, which stands above the header", t.at(row), row)
		}
	}
	return header, sample[i+1:], nil
}

// Empty returns the error for a file that holds nothing.
func Empty(file string) error {
	return fmt.Errorf("%s is empty; check that the export which made it finished", file)
}

// A reader is a [Table] whose header has been found.
type reader struct {
	Table
	*layout
	ctx      context.Context
	emit     Emit
	count    int
	tail     [4]Row // the latest rows by their count; Line is 0 in one that needs no second look
	nameless map[string]bool
}

func (r *reader) take(row Row) error {
	if row.Blank() && (r.named > 1 || !row.isLoneEmpty()) {
		return nil
	}
	if r.repeatsHeader(row) {
		etl.Warn(r.ctx, "%s: skipped a repeat of the header", r.at(row))
		return nil
	}
	r.count++
	id, fault := r.identify(row)
	if row.Fault != nil {
		fault = row.Fault
	} else if !r.Sparse && fault == nil {
		fault = r.ragged(row, r.PadShortRows)
	}
	fault = etl.Reject(fault)
	suspect := r.Totals != KeepTotals && (namesTotal(row.label()) || r.id > 0 && namesTotal(id))
	if suspect {
		switch {
		case !isTotalLabel(row.label()) && !isTotalLabel(id):
			if row.onlySums() {
				r.warnTotals(row)
			}
		case r.Totals == WarnTotals || !row.onlySums():
			r.warnTotals(row)
		case r.Totals == ExcludeTotals:
			fault = etl.Exclude("a totals row")
		default:
			fault = etl.Reject(fmt.Errorf("the row looks like a total, not a record; delete it, or set Totals to exclude or keep such rows: %s", row))
		}
	}
	record := r.record(id, row, func(name string) {
		if fault == nil && !r.nameless[name] {
			r.nameless[name] = true
			etl.Warn(r.ctx, "%s: a column without a name holds values, which are in the field %q", r.at(row), name)
		}
	})
	record.Origin = r.at(row)
	last := &r.tail[r.count%len(r.tail)]
	if last.Line = 0; fault == nil && !suspect {
		*last = Row{Line: row.Line, Raw: row.Raw, Cells: append(last.Cells[:0], row.Cells...)}
	}
	return r.emit(record, fault)
}

func (r *reader) identify(row Row) (string, error) {
	if r.id < 0 {
		return strconv.Itoa(r.count), nil
	}
	return ID(r.ID, row.cell(r.id))
}

// checkTail warns if the last row, or the last above a footer, may be a total.
func (r *reader) checkTail(first Row) {
	for n := r.count; n > max(1, r.count-len(r.tail)); n-- {
		switch row := r.tail[n%len(r.tail)]; {
		case row.Line == 0:
		case mayBeTotals(row, first):
			r.warnTotals(row)
			return
		case len(row.Filled()) > 1:
			return
		}
	}
}

func (r *reader) warnTotals(row Row) {
	etl.Warn(r.ctx, "%s: %s is read as a record, but may be a totals row", r.at(row), row)
}
