package connectortest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/waybill/waybill/etl"
)

// A Target tells [Sink] about the system behind a sink.
type Target struct {
	// Count returns how many records the system holds, duplicates included.
	// An [etl.ObjectSink] needs none, as its store is listed.
	Count func() (int, error)
	// Adapt, if set, makes a sample record fit the sink, as rules would. A sample
	// has an ID of digits, a path, one small content and the field "title".
	// An update changes the title and the content. Derive a natural key from
	// the ID, and some other value from the title.
	Adapt func(r *etl.Record)
	// Spoil, if set, changes an adapted record so that the sink's check accepts it
	// and the system refuses it. Without it, the record's content fails when read.
	Spoil func(r *etl.Record)
}

// Sink tests a sink by loading about a hundred records through the engine, while
// requests and replies get lost. If the sink can undo, it removes them again.
// Nothing else may write to the system meanwhile.
//
// A sink that cannot keep a promise, such as "update" for a system that only
// appends, can be excused from it by name.
func Sink(t testing.TB, sink etl.Sink, target Target, except ...string) {
	t.Helper()
	_, objects := sink.(etl.ObjectSink)
	if target.Count == nil && !objects {
		t.Errorf("connectortest: Target.Count must say how many records %s holds", sink.Location())
		return
	}
	s := &sinkSuite{sink: sink, Target: target, dir: t.TempDir(), nextID: firstID()}
	const repeat = "A Repeater must make one record of a write however often it comes: send Item.IdempotencyKey, write by a natural key, " +
		"or look the record up if Item.InDoubt is set, and write it if it is not there."
	sample, _ := s.records(s.nextID, 1, "first")
	hold(t, sink, []promise{
		{"write", s.trial(checkWrite), "Write must add one record, leave the item unchanged, and return a receipt with the target's own ID. " +
			"It is called concurrently. If the samples do not fit the sink, set Target.Adapt."},
		locationPromise(sink),
		checkerPromise(sink, sample),
		{"claim", s.checkClaims, "Claim must return the record's key in the target: its own, and the same after an update."},
		{"update", s.trial(checkUpdate), "If Item.Previous is set, change the record that it names, and create nothing."},
		{"lost reply", s.trial(checkLoss(loseReply)), repeat},
		{"lost request", s.trial(checkLoss(loseRequest)), repeat},
		{"failed write", s.trial(checkFailedWrite), "Write a record, or a batch, whole or not at all, and return the error of a content's reader."},
		{"cancellation", s.trial(checkCancelledWrite), "Pass the context to every request, and return its error."},
		{"verify", s.trial(checkVerify), "Verify must compare the system's record with Item.Previous, and wrap etl.ErrChanged if it differs. " +
			"A batch's receipts must be in the order of its items."},
		{"undo", s.trial(checkUndo), "Undo must remove the record only if it still has the receipt's version, and otherwise return etl.ErrChanged. " +
			"A record that is gone is no error to Undo, and fs.ErrNotExist to Verify."},
	}, except)
}

func (s *sinkSuite) checkClaims(context.Context) error {
	claimer, ok := s.sink.(etl.Claimer)
	if !ok {
		return nil
	}
	records, _ := s.records(s.nextID, 2, "first")
	updated, _ := s.records(s.nextID, 1, "second")
	one, oneErr := claimer.Claim(records[0])
	other, otherErr := claimer.Claim(records[1])
	again, againErr := claimer.Claim(updated[0])
	if err := errors.Join(oneErr, otherErr, againErr); err != nil {
		return err
	}
	if one == other || one != again {
		return fmt.Errorf("a record claims %q, its update %q, and another record %q", one, again, other)
	}
	return nil
}

func checkWrite(ctx context.Context, tr *trial) error {
	if err := tr.loadAll(ctx, "first", noFault); err != nil {
		return err
	}
	owners := make(map[string]string)
	for id, item := range tr.written {
		if other, ok := owners[item.Previous.ID]; ok && item.Previous.ID != "" {
			return fmt.Errorf("the receipts of records %s and %s have the same ID, %q", other, id, item.Previous.ID)
		}
		owners[item.Previous.ID] = id
	}
	return nil
}

func checkUpdate(ctx context.Context, tr *trial) error {
	for _, edition := range []string{"first", "second", "first"} {
		if err := tr.loadAll(ctx, edition, noFault); err != nil {
			return err
		}
	}
	return nil
}

// checkLoss creates and then updates records while the first attempt at each
// write meets the fault. The engine repeats no other sink's write.
func checkLoss(f fault) func(context.Context, *trial) error {
	return func(ctx context.Context, tr *trial) error {
		if !repeatable(tr.sink) {
			return nil
		}
		if err := tr.loadAll(ctx, "first", f); err != nil {
			return err
		}
		if err := tr.loadAll(ctx, "second", f); err != nil {
			return fmt.Errorf("in an update: %w", err)
		}
		return nil
	}
}

func checkFailedWrite(ctx context.Context, tr *trial) error {
	tr.spoiled = true
	failures, err := tr.load(ctx, "first", noFault)
	switch {
	case err != nil:
		return err
	case len(failures) > 1:
		return fmt.Errorf("one bad record makes %d fail, such as %s", len(failures), failures[0])
	case len(failures) == 0 && tr.Spoil != nil:
		return errors.New("the record that Target.Spoil changed is loaded")
	}
	return tr.checkCount(ctx, trialSize-len(failures))
}

func checkCancelledWrite(ctx context.Context, tr *trial) error {
	return tr.loadAll(ctx, "first", cancelFirst)
}

// outdate loads the records and updates them. It returns one item as it was
// before and after, each with its receipt. To the first, the update is a change
// by someone else.
func (tr *trial) outdate(ctx context.Context) (before, after *etl.Item, err error) {
	if err := tr.loadAll(ctx, "first", noFault); err != nil {
		return nil, nil, err
	}
	id := slices.Min(slices.Collect(maps.Keys(tr.written)))
	before = tr.written[id]
	if err := tr.loadAll(ctx, "second", noFault); err != nil {
		return nil, nil, err
	}
	if tr.written[id] == before {
		return nil, nil, errors.New("an update changes nothing; Target.Adapt must keep some value of the title")
	}
	return before, tr.written[id], nil
}

func checkVerify(ctx context.Context, tr *trial) error {
	verifier, ok := tr.sink.(etl.Verifier)
	if !ok {
		return nil
	}
	before, _, err := tr.outdate(ctx)
	if err != nil {
		return err
	}
	verify := func(item *etl.Item) error {
		return etl.Retry(ctx, func(ctx context.Context) error { return verifier.Verify(ctx, item) })
	}
	if err := each(slices.Sorted(maps.Keys(tr.written)), func(id string) error { return verify(tr.written[id]) }); err != nil {
		return fmt.Errorf("a record that was just written fails to verify: %w", err)
	}
	if err := verify(before); !errors.Is(err, etl.ErrChanged) {
		return wrongError("Verify of a record that has changed since its receipt", err, "etl.ErrChanged")
	}
	return nil
}

func checkUndo(ctx context.Context, tr *trial) error {
	undoer, ok := tr.sink.(etl.Undoer)
	if !ok {
		return nil
	}
	before, after, err := tr.outdate(ctx)
	if err != nil {
		return err
	}
	undo := func(item *etl.Item) error {
		return etl.Retry(ctx, func(ctx context.Context) error { return undoer.Undo(ctx, *item.Previous) })
	}
	if err := undo(before); !errors.Is(err, etl.ErrChanged) {
		return wrongError("Undo of a record that has changed since its receipt", err, "etl.ErrChanged")
	}
	if err := tr.checkCount(ctx, trialSize); err != nil {
		return fmt.Errorf("after an Undo that was refused: %w", err)
	}
	if err := each(slices.Sorted(maps.Keys(tr.written)), func(id string) error { return undo(tr.written[id]) }); err != nil {
		return err
	}
	if err := tr.checkCount(ctx, 0); err != nil {
		return fmt.Errorf("after all were undone: %w", err)
	}
	if err := undo(after); err != nil {
		return fmt.Errorf("a second Undo of one record: %w", err)
	}
	if verifier, ok := tr.sink.(etl.Verifier); ok {
		if err := etl.Retry(ctx, func(ctx context.Context) error { return verifier.Verify(ctx, after) }); !errors.Is(err, fs.ErrNotExist) {
			return wrongError("Verify of a record that is gone", err, "fs.ErrNotExist")
		}
	}
	return nil
}
