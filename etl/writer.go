package etl

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/dataset"
)

const (
	batchRows  = 512
	batchBytes = 1 << 20
)

// A batch is encoded records on their way into a dataset.
type batch struct {
	rows   []dataset.Row
	claims []dataset.Claim
	refs   []dataset.Ref
	bytes  int
}

// A writer appends one entity's records to a dataset, in a goroutine of its
// own, while the caller makes the next ones.
type writer struct {
	batch
	ctx     context.Context
	group   *errgroup.Group
	batches chan batch
}

func newWriter(ctx context.Context, b *dataset.Builder, entity int64) *writer {
	w := &writer{batches: make(chan batch, 4)}
	w.group, w.ctx = errgroup.WithContext(ctx)
	w.group.Go(func() error {
		for next := range w.batches {
			if err := b.Append(entity, next.rows); err != nil {
				return err
			}
			if err := b.AddClaims(next.claims); err != nil {
				return err
			}
			if err := b.AddRefs(next.refs); err != nil {
				return err
			}
		}
		return nil
	})
	return w
}

func (w *writer) add(row dataset.Row) error {
	if w.rows == nil {
		w.rows = make([]dataset.Row, 0, batchRows)
	}
	w.rows = append(w.rows, row)
	if w.bytes += len(row.Data) + len(row.Changes); len(w.rows) < batchRows && w.bytes < batchBytes {
		return nil
	}
	return w.flush()
}

func (w *writer) flush() error {
	if w.ctx.Err() == nil {
		select {
		case w.batches <- w.batch:
			w.batch = batch{}
			return nil
		case <-w.ctx.Done():
		}
	}
	return context.Cause(w.ctx)
}

// close ends the writing, which went wrong if err is set, and returns the first error.
func (w *writer) close(err error) error {
	if err == nil {
		err = w.flush()
	}
	close(w.batches)
	if failed := w.group.Wait(); err == nil {
		return failed
	}
	return err
}
