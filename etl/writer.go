package etl

import (
	"context"
	"crypto/sha256"
	"hash"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/dataset"
)

// writerBlocks is how many blocks are being filled, waiting or being written.
const writerBlocks = 8

// A writer appends one entity's records to a dataset. It stores and hashes
// each full block in a goroutine of its own, while the caller fills the next.
type writer struct {
	*dataset.Block
	encoder *encoder
	buf     []byte
	seq     int64 // of the record being added
	// sum covers the records and their outcomes, once the writer is closed.
	sum hash.Hash

	ctx         context.Context
	group       *errgroup.Group
	full, spare chan *dataset.Block
}

func newWriter(ctx context.Context, out *dataset.Builder, enc *encoder, e dataset.Entity) *writer {
	w := &writer{
		Block: &dataset.Block{First: e.First}, encoder: enc, seq: e.First, sum: sha256.New(),
		full: make(chan *dataset.Block, writerBlocks), spare: make(chan *dataset.Block, writerBlocks),
	}
	for range writerBlocks - 1 {
		w.spare <- new(dataset.Block)
	}
	w.group, w.ctx = errgroup.WithContext(ctx)
	w.group.Go(func() error {
		for b := range w.full {
			w.sum.Write(b.Data)
			hashTexts(w.sum, b.Digests...)
			hashOutcomes(w.sum, e, b.Dropped)
			if err := out.Append(e.Number, b); err != nil {
				return err
			}
			w.spare <- b
		}
		return nil
	})
	return w
}

// begin adds a record, and returns the body of its encoding. It encodes in a
// small buffer first, as many small writes to a block that another core has
// read are slow.
func (w *writer) begin(r *Record, edits []edit) []byte {
	w.Next()
	w.buf = appendEdits(w.buf[:0], r, edits)
	w.Changes = append(w.Changes, w.buf...)
	var body int
	w.buf, body = w.encoder.append(w.buf[:0], r)
	w.Data = append(w.Data, w.buf...)
	return w.buf[body:]
}

// end gives the record its outcome.
func (w *writer) end(outcome Outcome, rule, reason string) error {
	if outcome != Planned {
		w.Dropped = append(w.Dropped, dataset.Row{Seq: w.seq, Outcome: string(outcome), Rule: rule, Reason: reason})
	}
	if w.seq++; !w.Full() {
		return nil
	}
	w.full <- w.Block
	select {
	case w.Block = <-w.spare:
		w.Reset(w.seq)
	case <-w.ctx.Done():
	}
	return context.Cause(w.ctx)
}

// close ends the writing, which went wrong if err is set, and returns the first error.
func (w *writer) close(err error) error {
	if err == nil && len(w.Data) > 0 {
		w.full <- w.Block
	}
	close(w.full)
	if failed := w.group.Wait(); err == nil {
		err = failed
	}
	hashTexts(w.sum, w.encoder.bodies...)
	return err
}
