package etl_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/etl"
)

func TestARollbackThatSparesARecordLeadsToNoDuplicateAndNoDeadEnd(t *testing.T) {
	g := new(registry)
	w := begin(t, tree(g, "1,,a", "2,1,b"))
	must(t, run(t.Context(), w))
	g.entries["g2"] = entry{"edited", "g1"}
	must(t, rollback(t.Context(), w)) // it spares the child, so the parent cannot go
	must(t, run(t.Context(), w))
	expect(t, w, "incomplete", counts{Loaded: 1, Failed: 1})
	says(t, reasons(t, w, "folders")["2"], "has changed in the target")
	equal(t, "the registry", g.paths(), map[string]int{"a": 1, "a/edited": 1})

	delete(g.entries, "g2")
	must(t, run(t.Context(), w))
	expect(t, w, "complete", counts{Loaded: 2})
	equal(t, "the registry", g.paths(), map[string]int{"a": 1, "a/b": 1})
}

// A forgetful registry removes records, and loses the reply.
type forgetful struct{ *registry }

func (g forgetful) Undo(ctx context.Context, r etl.Receipt) error {
	return errors.Join(g.registry.Undo(ctx, r), errReplyLost)
}

func TestARemovalInDoubtOutlivesAFailedWrite(t *testing.T) {
	dir, g := t.TempDir(), new(registry)
	commands(t, dir, tree(forgetful{g}, "1,,a"), run, rollback)
	g.before = func(*etl.Item) error { return errors.New("refused") }
	commands(t, dir, tree(g, "1,,a"), load)
	g.before = func(item *etl.Item) error {
		if item.Previous != nil {
			return errors.New("there is no such record to update")
		}
		return nil
	}
	commands(t, dir, tree(g, "1,,a"), run, expecting(t, "complete", counts{Loaded: 1}))
}

func TestPruneGivesUpWhatItCannotRemoveAndMakesNoDuplicateLater(t *testing.T) {
	type verifier interface {
		etl.Sink
		etl.Repeater
		etl.Verifier
	}
	for name, sink := range map[string]func(*registry) etl.Sink{
		"no undo": func(g *registry) etl.Sink { return struct{ verifier }{g} },
		"in doubt": func(g *registry) etl.Sink {
			g.after = func(item *etl.Item) error { return map[string]error{"2": errReplyLost}[item.ID] }
			return g
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, g := t.TempDir(), new(registry)
			s := sink(g)
			commands(t, dir, tree(s, "1,,a", "2,,b"), run)
			g.after = nil
			commands(t, dir, tree(s, "1,,a"), refresh, expecting(t, "incomplete", counts{Loaded: 1, Orphaned: 1}),
				prune, verify, expecting(t, "complete", counts{Loaded: 1}), func(ctx context.Context, w *etl.Work) error {
					found := collect(t, w.Findings(ctx))
					equal(t, "findings", len(found), 1)
					says(t, fmt.Sprint(found[0]), "foreign", "folders 2", "by hand")
					return nil
				})
			commands(t, dir, tree(s, "1,,a", "2,,b"), refresh, expecting(t, "complete", counts{Loaded: 2}))
			equal(t, "the registry", g.paths(), map[string]int{"a": 1, "b": 1})
		})
	}
}

func TestRollbackTakesChildrenFirstAfterTheirParentMovedDown(t *testing.T) {
	dir, g := t.TempDir(), new(registry)
	commands(t, dir, tree(g, "1,,a", "2,1,b"), run)
	commands(t, dir, tree(g, "1,4,a", "2,1,b", "3,,y", "4,3,z"), refresh, rollback)
	equal(t, "the registry", g.paths(), map[string]int{})
}

// A batchUndoer is a registry that removes several records at once.
type batchUndoer struct {
	*registry
	batches atomic.Int64
}

func (g *batchUndoer) UndoBatch(_ context.Context, receipts []etl.Receipt) error {
	g.batches.Add(1)
	g.mu.Lock()
	defer g.mu.Unlock()
	if slices.ContainsFunc(receipts, func(r etl.Receipt) bool { return errors.Is(g.check(r), etl.ErrChanged) }) {
		return etl.ErrChanged
	}
	for _, r := range receipts {
		delete(g.entries, r.ID)
	}
	return nil
}

func TestOneChangedRecordOfABatchIsSparedAlone(t *testing.T) {
	g := &batchUndoer{registry: new(registry)}
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: rows(100), Sink: g}))
	must(t, load(t.Context(), w))
	g.entries["g7"] = entry{Name: "edited"}
	removals, err := w.Rollback(t.Context(), etl.RemoveOptions{Apply: true})
	must(t, err)
	equal(t, "removals", removals, etl.Removals{Removed: 99, Kept: 1})
	equal(t, "the registry", g.paths(), map[string]int{"edited": 1})
	if n := g.batches.Load(); n == 0 || n > 1+2*7 {
		t.Errorf("%d batches for one changed record in 100", n)
	}
}

// A refuser is a registry that will not let go of the records named "held".
type refuser struct{ *registry }

func (g refuser) Undo(ctx context.Context, r etl.Receipt) error {
	if r.Version == "held" {
		return errors.New("under legal hold")
	}
	return g.registry.Undo(ctx, r)
}

func TestOneRepeatGetsPastManyRecordsThatFailAlike(t *testing.T) {
	var lines []string
	for i := range 1500 {
		lines = append(lines, fmt.Sprintf("%04d,,held", i))
	}
	g := &registry{before: func(item *etl.Item) error {
		time.Sleep(100 * time.Microsecond)
		return map[string]error{"held": errors.New("constraint violated")}[item.Get("name")]
	}}
	w := plan(t, begin(t, tree(refuser{g}, append(lines, "last,,free")...)))
	fails(t, load(t.Context(), w), "constraint violated", "repeat")
	must(t, load(t.Context(), w))
	expect(t, w, "incomplete", counts{Loaded: 1, Failed: 1500})

	g.before = nil
	must(t, load(t.Context(), w))
	_ = rollback(t.Context(), w) // it may get to its end before it gives up
	must(t, rollback(t.Context(), w))
	equal(t, "the registry", g.paths(), map[string]int{"held": 1500})
}

func TestALoadAfterAnUnfinishedRollbackSurvivesIDsThatAreUsedAgain(t *testing.T) {
	dir, g := t.TempDir(), new(registry)
	commands(t, dir, tree(forgetful{g}, "1,,a", "2,1,b"), run, rollback)
	clear(g.replies) // it counts from 1 again, as an emptied SQLite table does
	commands(t, dir, tree(g, "1,2,a", "2,,b"), refresh, expecting(t, "complete", counts{Loaded: 2}))
	equal(t, "the registry", g.paths(), map[string]int{"b": 1, "b/a": 1})
}
