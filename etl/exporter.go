package etl

import (
	"context"
	"io"
	"iter"
)

// An Exporter makes one whole file from an entity's records, such as a
// metadata sheet or a mapping. The engine publishes the file like any other
// object: atomically, with a receipt, and never over a file that is not ours.
// An exporter that cannot hold every value is also a [Checker], and one that
// needs certain fields a [FieldChecker].
type Exporter interface {
	// Target returns where the file goes. The store must be a [WritableStore].
	Target() (store Store, key string)
	// Export writes the file. The same rows must give the same bytes.
	Export(ctx context.Context, w io.Writer, rows Rows) error
}

// Rows are an entity's records as an [Exporter] sees them. Both sequences are
// in the order of extraction and can be read more than once.
type Rows struct {
	// Fields names every field of a planned record, in order of first use.
	Fields []string
	// Loaded yields the records that the sink has loaded, with their receipts.
	// In an entity without a sink, it yields the planned records.
	Loaded iter.Seq2[*Result, error]
	// All yields every record, the excluded and rejected too.
	All iter.Seq2[*Result, error]
}

// ExporterFunc is an [Exporter] written as a function.
type ExporterFunc struct {
	Store Store
	Key   string
	// Func is the exporter's Export method.
	Func func(ctx context.Context, w io.Writer, rows Rows) error
}

// Target implements [Exporter].
func (e ExporterFunc) Target() (Store, string) { return e.Store, e.Key }

// Export implements [Exporter].
func (e ExporterFunc) Export(ctx context.Context, w io.Writer, rows Rows) error {
	return e.Func(ctx, w, rows)
}
