package etl

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/dataset"
)

// blocksAtOnce is how many blocks are worked on side by side.
const blocksAtOnce = 4

// A writer appends one entity's blocks to a dataset. Each block has a goroutine,
// so that it stays in one core's cache. What must be done in order, such as
// storing it, the goroutines do by turns.
type writer struct {
	out    *dataset.Builder
	entity dataset.Entity
	// The sums are apart, so that they do not depend on where the blocks end.
	records, digests, outcomes hash.Hash

	ctx    context.Context
	abort  context.CancelCauseFunc
	group  errgroup.Group
	stores rota
	spare  sync.Pool
}

func newWriter(ctx context.Context, out *dataset.Builder, e dataset.Entity) *writer {
	w := &writer{
		out: out, entity: e, records: sha256.New(), digests: sha256.New(), outcomes: sha256.New(),
		spare: sync.Pool{New: func() any { return new(block) }},
	}
	w.ctx, w.abort = context.WithCancelCause(ctx)
	w.group.SetLimit(blocksAtOnce)
	return w
}

func (w *writer) newBlock(first int64) *block {
	b := w.spare.Get().(*block)
	b.Reset(first)
	b.bodies = b.bodies[:0]
	return b
}

// write runs fill at once, and then finish when the block's turn to be stored
// has come. The error is that of an earlier block.
func (w *writer) write(b *block, fill, finish func() error) error {
	turn := w.stores.next()
	w.group.Go(func() error {
		err := errGoexit
		defer func() {
			if w.spare.Put(b); err != nil {
				w.abort(err)
			}
		}()
		err = w.complete(b, turn, fill, finish)
		return nil
	})
	return context.Cause(w.ctx)
}

var errGoexit = errors.New("a rule or a check ended its goroutine, as t.Fatal does")

func (w *writer) complete(b *block, turn turn, fill, finish func() error) error {
	if err := fill(); err != nil {
		return err
	}
	return turn.take(w.ctx, func() error {
		if err := finish(); err != nil {
			return err
		}
		b.WriteLines(w.records)
		hashTexts(w.digests, b.Digests...)
		hashOutcomes(w.outcomes, w.entity, b.Dropped)
		return w.out.Append(w.entity.Number, &b.Block)
	})
}

// close ends the writing, which went wrong if err is set, and returns the first error.
func (w *writer) close(err error) error {
	_ = w.group.Wait() // the error is the context's cause
	defer w.abort(nil)
	return cmp.Or(err, context.Cause(w.ctx))
}

// digest covers the records and their outcomes, and the layouts that they name by number.
func (w *writer) digest(enc *encoder) string {
	sum := sha256.New()
	hashTexts(sum, string(w.records.Sum(nil)), string(w.digests.Sum(nil)), string(w.outcomes.Sum(nil)))
	hashTexts(sum, enc.bodies...)
	return hex.EncodeToString(sum.Sum(nil))
}

// A block is records being encoded.
type block struct {
	dataset.Block
	bodies  [][2]int // where each record's body lies in Data
	scratch jsonWriter
}

// add encodes a record. It does so in a small buffer first, as many small writes
// to a large one are slow.
func (b *block) add(r *Record, l *layout, edits []edit) {
	b.Next()
	w := &b.scratch
	w.buf = w.buf[:0]
	w.edits(r, edits)
	b.Changes = append(b.Changes, w.json()...)
	w.buf = w.buf[:0]
	body := len(b.Data) + w.record(r, l)
	b.Data = append(b.Data, w.json()...)
	b.bodies = append(b.bodies, [2]int{body, len(b.Data)})
}

// body returns the part of the i'th record's encoding that does not depend on its origin.
func (b *block) body(i int) []byte { return b.Data[b.bodies[i][0]:b.bodies[i][1]:b.bodies[i][1]] }

// drop gives the i'th record its outcome, unless that is Planned.
func (b *block) drop(i int, outcome Outcome, rule, reason string) {
	if outcome != Planned {
		b.Dropped = append(b.Dropped, dataset.Row{Seq: b.First + int64(i), Outcome: string(outcome), Rule: rule, Reason: reason})
	}
}
