package etl

import (
	"context"
	"iter"
)

// A Source reads the records of one entity from the legacy system.
// It can do more by being a [PagedSource] or a [StoreUser].
type Source interface {
	// Records yields each record once, with the same IDs and in the same order
	// whenever the legacy data is the same. A yielded record belongs to the caller.
	//
	// For one bad row, yield what is known of it (at least its Origin) with an
	// error marked by [Reject] or [Exclude], and go on. Any other error ends
	// the extraction, and nothing is sealed. Records must release all that it
	// holds when the loop stops early or ctx is cancelled.
	Records(ctx context.Context) iter.Seq2[*Record, error]
}

// SourceFunc is a [Source] written as a function. It passes each record to
// emit, and returns emit's error as soon as there is one.
type SourceFunc func(ctx context.Context, emit func(*Record) error) error

// Records implements [Source].
func (f SourceFunc) Records(ctx context.Context) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		stopped := false
		err := f(ctx, func(r *Record) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if stopped = stopped || !yield(r, nil); stopped {
				return context.Canceled
			}
			return nil
		})
		if err != nil && !stopped {
			if _, ofRecord := OutcomeOf(err); ofRecord {
				err = Fatal(err) // the function has ended, whatever its error claims
			}
			yield(nil, err)
		}
	}
}

// A PagedSource can be read a page at a time. The engine retries a page after
// a transient error and saves each cursor, so that an extraction that died
// goes on from its last page.
type PagedSource interface {
	Source
	// Page returns the records at cursor, which is empty for the first page,
	// and the cursor of the next page, which is empty after the last.
	// Cursors are stored in the work folder, so they must hold no credential.
	Page(ctx context.Context, cursor string) (records []*Record, next string, err error)
}

// PageFunc is a [PagedSource] written as a function.
type PageFunc func(ctx context.Context, cursor string) (records []*Record, next string, err error)

// Page implements [PagedSource].
func (f PageFunc) Page(ctx context.Context, cursor string) ([]*Record, string, error) {
	return f(ctx, cursor)
}

// Records implements [Source] by reading every page.
func (f PageFunc) Records(ctx context.Context) iter.Seq2[*Record, error] {
	return SourceFunc(func(ctx context.Context, emit func(*Record) error) error {
		return readPages(ctx, f, "", func(records []*Record, _ string) error { return emitAll(records, emit) })
	}).Records(ctx)
}

// A StoreUser is a [Source] or a [Preparer] whose records have contents. It
// declares the stores that hold them, so that load can open a [Content].
type StoreUser interface {
	Stores() []Store
}

// WithStores declares the stores that hold the contents of src's records.
// The result is a [PagedSource] if src is one.
func WithStores(src Source, stores ...Store) Source {
	if paged, ok := src.(PagedSource); ok {
		return struct {
			PagedSource
			storeList
		}{paged, stores}
	}
	return struct {
		Source
		storeList
	}{src, stores}
}

type storeList []Store

func (s storeList) Stores() []Store { return s }
