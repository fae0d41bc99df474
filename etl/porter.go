package etl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"

	"github.com/waybill/waybill/internal/flow"
	"github.com/waybill/waybill/internal/redact"
)

const (
	storeWorkers = 256
	sinkWorkers  = 8
	// batchItems is how many items a BatchSink or a BatchUndoer gets at once.
	batchItems = 500
)

// A porter does tasks on one sink.
type porter struct {
	sink   Sink
	stores sourceStores
}

func (p porter) store() Store {
	if s, ok := p.sink.(ObjectSink); ok {
		return s.Target()
	}
	return nil
}

func (p porter) repeatable() bool {
	r, ok := p.sink.(Repeater)
	return p.store() != nil || ok && r.Repeatable()
}

// width returns how many tasks to run at once. The remotest place decides.
func (p porter) width(op op) int {
	store := p.store()
	if n := traitsOf(p.sink).Concurrency; n > 0 || store == nil {
		return cmp.Or(n, sinkWorkers)
	}
	n := cmp.Or(traitsOf(store).Concurrency, storeWorkers)
	for _, source := range p.stores {
		if op == opWrite {
			n = max(n, cmp.Or(traitsOf(source).Concurrency, storeWorkers))
		}
	}
	return n
}

// group splits tasks into those that are done in one call each.
func (p porter) group(op op, tasks []*task) (groups [][]*task) {
	var plain []*task
	for i, t := range tasks {
		if p.batches(op, t) {
			plain = append(plain, t)
		} else {
			groups = append(groups, tasks[i:i+1])
		}
	}
	return slices.AppendSeq(groups, slices.Chunk(plain, batchItems))
}

// batches reports whether a task can share a call with others.
func (p porter) batches(op op, t *task) bool {
	if _, ok := p.sink.(BatchUndoer); ok && op == opRemove {
		return p.store() == nil && !t.Previous.Adopted
	}
	_, ok := p.sink.(BatchSink)
	return ok && op == opWrite && !t.Superseded && !t.Suspect && !t.HalfRemoved && (!t.InDoubt || p.repeatable())
}

// do does one group of tasks.
func (p porter) do(ctx context.Context, op op, tasks []*task) []outcome {
	switch t := tasks[0]; {
	case op == opRemove:
		return p.removeGroup(ctx, tasks)
	case op != opWrite:
		return []outcome{p.verify(ctx, t, op == opVerifyDeep)}
	case len(tasks) == 1 && p.store() == nil:
		return []outcome{p.resolve(ctx, t)}
	}
	return p.write(ctx, tasks)
}

var errInDoubt = errors.New("an earlier write may have reached the target, and the sink cannot tell; " +
	"look there, and if the record is absent, load it with --id and --overwrite")

// resolve writes a record after settling what an earlier attempt left open.
func (p porter) resolve(ctx context.Context, t *task) outcome {
	if t.Previous != nil && (t.Suspect || t.HalfRemoved) {
		switch err := p.recheck(ctx, t); {
		case errors.Is(err, fs.ErrNotExist) && !IsFatal(err):
			t.Previous = nil
		case errors.Is(err, ErrChanged):
			if !t.Overwrite {
				return t.ended(ctx, conflictAt(t.ID, true))
			}
		case err != nil:
			return t.ended(ctx, err)
		}
	}
	if t.InDoubt && !p.repeatable() {
		if !t.Overwrite {
			return t.ended(ctx, errInDoubt)
		}
		t.InDoubt, t.Superseded = false, false
	}
	o := p.write(ctx, []*task{t})[0]
	if !t.Superseded || !o.succeeded() {
		return o
	}
	// The target may have answered the old key with the old version.
	t.Key, t.Previous = digestOf(t.Key, t.Digest), &o.Receipt
	return p.write(ctx, []*task{t})[0]
}

// recheck tells, as a [Verifier] does, whether the target still holds t.Previous.
func (p porter) recheck(ctx context.Context, t *task) error {
	if v, ok := p.sink.(Verifier); ok {
		return p.call(ctx, func(ctx context.Context) error { return v.Verify(ctx, p.item(t)) }, nil)
	}
	if t.Suspect {
		return ErrChanged
	}
	if _, ok := p.sink.(Undoer); !ok || t.Previous.Adopted {
		return nil
	}
	// The one way to learn of a half-removed record is to finish its removal.
	switch err := p.undo(ctx, *t.Previous); {
	case err == nil:
		return fs.ErrNotExist
	case classOf(err) == 0 && ctx.Err() == nil && !errors.Is(err, ErrChanged):
		return nil // the target refuses to let it go
	default:
		return err
	}
}

// write writes a group. If that fails for good, it writes each half.
func (p porter) write(ctx context.Context, tasks []*task) []outcome {
	var receipts []Receipt
	var retries []string
	err := p.call(ctx, func(ctx context.Context) (err error) {
		receipts, err = p.send(ctx, tasks)
		return err
	}, func(err error) error {
		err = redact.Error(err)
		if IsTransient(err) && !slices.Contains(retries, err.Error()) && len(retries) < maxNamed {
			retries = append(retries, err.Error())
		}
		if !uncertain(ctx, err) {
			return err
		}
		for _, t := range tasks {
			t.InDoubt = true
		}
		if p.repeatable() || ctx.Err() != nil {
			return err
		}
		retries = append(retries[:0], err.Error())
		return mark(errInDoubt, classSpent) // it had only this one attempt
	})
	if err != nil && len(tasks) > 1 && classOf(err) == 0 && ctx.Err() == nil {
		half := len(tasks) / 2
		return append(p.write(ctx, tasks[:half]), p.write(ctx, tasks[half:])...)
	}
	outcomes := make([]outcome, len(tasks))
	for i, t := range tasks {
		outcomes[i] = t.ended(ctx, err)
		if outcomes[i].Retries = retries; i < len(receipts) && (err == nil || p.store() != nil) {
			outcomes[i].Receipt = receipts[i]
		}
	}
	return outcomes
}

func (p porter) item(t *task) *Item {
	return &Item{
		Record: t.record, IdempotencyKey: t.Key, Previous: t.Previous, InDoubt: t.InDoubt, KeyWasFree: t.InDoubt && t.FreeKey != "",
		Overwrite: t.Overwrite, refs: t.Refs, stores: p.stores, slots: t.Slots,
	}
}

// send makes one attempt at a group.
func (p porter) send(ctx context.Context, tasks []*task) ([]Receipt, error) {
	if len(tasks) == 1 {
		receipt, err := p.sink.Write(ctx, p.item(tasks[0]))
		return []Receipt{receipt}, err
	}
	items := make([]*Item, len(tasks))
	for i, t := range tasks {
		items[i] = p.item(t)
	}
	receipts, err := p.sink.(BatchSink).WriteBatch(ctx, items)
	if err == nil && len(receipts) != len(items) {
		return nil, fmt.Errorf("%w: WriteBatch returned %d receipts for %d items", errPanic, len(receipts), len(items))
	}
	return receipts, err
}

// call is [Retry] for users' code, within the concurrency that servers allow.
// If failed is set, it sees each attempt's error and can replace it.
func (porter) call(ctx context.Context, f func(context.Context) error, failed func(error) error) error {
	gate := flow.From(ctx).Gate
	return retry(ctx, func() error {
		if err := gate.Enter(ctx); err != nil {
			return err
		}
		err := request(ctx, func(ctx context.Context) error { return guard(func() error { return f(ctx) }) })
		if gate.Leave(err == nil); err != nil && failed != nil {
			return failed(err)
		}
		return err
	})
}

// uncertain reports whether a write that ended in err may have happened.
func uncertain(ctx context.Context, err error) bool {
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" && classOf(err) != classSpent {
		return false
	}
	class := classOf(err)
	if m, ok := errors.AsType[*marked](err); ok && class == classFatal {
		return uncertain(ctx, m.error)
	}
	return class == classTransient || class == classSpent || ctx.Err() != nil || errors.Is(err, errPanic)
}
