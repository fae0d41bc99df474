package etl_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/etl"
)

// tree loads rows of id, parent and name into a registry.
func tree(g etl.Sink, lines ...string) etl.Entity {
	return etl.Entity{Name: "folders", Source: table("id,parent,name", lines...), Sink: g, Rules: []etl.Rule{edit("parent", func(r *etl.Record) {
		if parent := r.Get("parent"); parent != "" {
			r.Refs = []etl.Ref{{Name: "parent", Entity: "folders", ID: parent}}
		}
	})}}
}

var upsideDown = []string{"4,3,d", "3,1,c", "2,1,b", "1,,a"}

func TestChildrenGetGeneratedIDsAndLostRepliesMakeNoDuplicates(t *testing.T) {
	lost := map[string]int{}
	g := &registry{after: func(item *etl.Item) error {
		if lost[item.ID]++; item.InDoubt != (lost[item.ID] > 1) {
			t.Errorf("attempt %d at %s has InDoubt = %v", lost[item.ID], item.ID, item.InDoubt)
		}
		if lost[item.ID] <= 2 {
			return errReplyLost
		}
		return nil
	}}
	w := begin(t, tree(g, upsideDown...))
	must(t, run(t.Context(), w))
	expect(t, w, "complete", counts{Loaded: 4})
	equal(t, "the registry", g.paths(), map[string]int{"a": 1, "a/b": 1, "a/c": 1, "a/c/d": 1})

	must(t, rollback(t.Context(), w)) // the registry refuses to remove a parent first
	equal(t, "the registry after a rollback", g.paths(), map[string]int{})
	g.after = nil
	must(t, run(t.Context(), w))
	equal(t, "entries after loading again", len(g.paths()), 4)
}

func TestAWriteInDoubtIsSettledEvenIfTheRecordHasChanged(t *testing.T) {
	dir, g := t.TempDir(), &registry{after: func(*etl.Item) error { return errReplyLost }}
	w := open(t, dir, tree(g, "1,,old"))
	must(t, run(t.Context(), w))
	expect(t, w, "incomplete", counts{Failed: 1})
	must(t, w.Close())

	g.after = nil
	w = open(t, dir, tree(g, "1,,new"))
	defer w.Close()
	must(t, refresh(t.Context(), w))
	expect(t, w, "complete", counts{Loaded: 1})
	equal(t, "the registry", g.paths(), map[string]int{"new": 1})
}

func TestAWriteInDoubtThatCannotBeRepeatedFailsForReview(t *testing.T) {
	var writes int
	reply := errReplyLost
	w := begin(t, etl.Entity{Name: "rows", Source: rows(1), Sink: etl.SinkFunc{Target: "api", Func: func(context.Context, *etl.Item) (etl.Receipt, error) {
		writes++
		return etl.Receipt{ID: "x"}, reply
	}}})
	must(t, run(t.Context(), w))
	reply = nil
	must(t, run(t.Context(), w))
	must(t, w.Load(t.Context(), etl.LoadOptions{Overwrite: true}))
	equal(t, "writes", writes, 1)
	says(t, reasons(t, w, "rows")["1"], "may have reached the target", "--overwrite")

	must(t, w.Load(t.Context(), etl.LoadOptions{IDs: []string{"1"}, Overwrite: true}))
	must(t, verify(t.Context(), w))
	expect(t, w, "loaded, unverified", counts{Loaded: 1})
	removals, err := w.Rollback(t.Context(), etl.RemoveOptions{Apply: true})
	must(t, err)
	equal(t, "removals by a sink that cannot undo", removals, etl.Removals{Kept: 1})
}

func TestAParentThatIsNotLoadedBlocksItsDescendants(t *testing.T) {
	g := &registry{before: func(item *etl.Item) error {
		return map[string]error{"3": errors.New("name refused")}[item.ID]
	}}
	w := begin(t, tree(g, append([]string{"5,99,orphan", "6,5,below", "7,8,x", "8,7,y", "9,8,z"}, upsideDown...)...))
	must(t, run(t.Context(), w))
	cycle := "its refs lead into a cycle, so nothing can be loaded first"
	equal(t, "reasons", reasons(t, w, "folders"), map[string]string{
		"3": "name refused", "4": `its parent, "3" of folders, is not loaded`,
		"5": `its parent "99" is not among the folders`, "6": `its parent "5" is rejected`,
		"7": cycle, "8": cycle, "9": cycle,
	})
	g.before = nil
	must(t, w.Load(t.Context(), etl.LoadOptions{Failed: true}))
	equal(t, "the registry", g.paths(), map[string]int{"a": 1, "a/b": 1, "a/c": 1, "a/c/d": 1})
}

func TestVerifyAsksASinkAndLoadRestoresWhatIsMissing(t *testing.T) {
	g := new(registry)
	w := begin(t, tree(g, "1,,a", "2,,b", "3,,c"))
	must(t, run(t.Context(), w))
	for id, e := range g.entries {
		switch e.Name {
		case "a":
			delete(g.entries, id)
		case "b":
			g.entries[id] = entry{Name: "edited"}
		}
	}
	must(t, verify(t.Context(), w))
	expect(t, w, "incomplete", counts{Loaded: 1, Failed: 1, Pending: 1})
	must(t, load(t.Context(), w))
	equal(t, "the registry", g.paths(), map[string]int{"a": 1, "edited": 1, "c": 1})
	must(t, w.Load(t.Context(), etl.LoadOptions{Overwrite: true}))
	equal(t, "the registry", g.paths(), map[string]int{"a": 1, "b": 1, "c": 1})
}

// A batcher refuses every batch that holds the ID 77.
type batcher struct {
	mu     sync.Mutex
	stored []string
	calls  int
}

func (*batcher) Location() string { return "batches" }

func (b *batcher) Write(ctx context.Context, item *etl.Item) (etl.Receipt, error) {
	_, err := b.WriteBatch(ctx, []*etl.Item{item})
	return etl.Receipt{ID: item.ID}, err
}

func (b *batcher) WriteBatch(_ context.Context, items []*etl.Item) (receipts []etl.Receipt, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.calls++; slices.ContainsFunc(items, func(item *etl.Item) bool { return item.ID == "77" }) {
		return nil, errors.New("constraint violated")
	}
	for _, item := range items {
		b.stored, receipts = append(b.stored, item.ID), append(receipts, etl.Receipt{ID: item.ID})
	}
	return receipts, nil
}

func TestOneBadRecordOfABatchFailsAlone(t *testing.T) {
	b := new(batcher)
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: rows(1200), Sink: b}))
	must(t, load(t.Context(), w))
	equal(t, "reasons", reasons(t, w, "rows"), map[string]string{"77": "constraint violated"})
	equal(t, "rows stored", len(b.stored), 1199)
	if b.calls > 3+2*9 {
		t.Errorf("%d calls for three batches and one bad row", b.calls)
	}
	for _, r := range collect(t, w.Loaded(t.Context(), "rows")) {
		equal(t, "the receipt", r.Receipt.ID, r.ID)
	}
}

func TestAStalledCallIsCancelledAndRepeated(t *testing.T) {
	sink := etl.SinkFunc{Target: "api", Idempotent: true, Func: func(ctx context.Context, item *etl.Item) (etl.Receipt, error) {
		if !item.InDoubt {
			<-ctx.Done()
		}
		return etl.Receipt{}, ctx.Err()
	}}
	opts := quick
	opts.Stall = 200 * time.Millisecond
	w, err := etl.Open(t.TempDir(), &etl.Migration{Name: "test", Entities: []etl.Entity{{Name: "rows", Source: rows(1), Sink: sink}}}, opts)
	must(t, err)
	defer w.Close()
	must(t, load(t.Context(), plan(t, w)))
	stories, err := w.Explain(t.Context(), "1")
	must(t, err)
	last := stories[0].Events[1]
	equal(t, "the outcome", fmt.Sprint(last.Kind, last.Retries), "loaded[stalled: no progress for 200ms]")
}

func TestConcurrencyBacksOffWhenAServerThrottles(t *testing.T) {
	var inside, refused atomic.Int64
	sink := etl.SinkFunc{Target: "api", Func: func(context.Context, *etl.Item) (etl.Receipt, error) {
		defer inside.Add(-1)
		if inside.Add(1) > 4 {
			refused.Add(1)
			return etl.Receipt{}, etl.Throttled(errors.New("too many requests"), 0)
		}
		time.Sleep(2 * time.Millisecond)
		return etl.Receipt{}, nil
	}}
	w, err := etl.Open(t.TempDir(), &etl.Migration{Name: "test", Entities: []etl.Entity{{Name: "rows", Source: rows(400), Sink: sink}}},
		etl.Options{Workers: 64, Backoff: 10 * time.Millisecond})
	must(t, err)
	defer w.Close()
	must(t, load(t.Context(), plan(t, w)))
	expect(t, w, "loaded, unverified", counts{Loaded: 400})
	if refused.Load() == 0 {
		t.Error("the server never throttled, so nothing was tested")
	}
}

func TestASinksErrorLeavesNoSecretInTheWorkFolder(t *testing.T) {
	refused := errors.New(`Post "https://me:hunter2@dam.example/assets?token=hunter2": refused`)
	for _, mark := range []func(error) error{etl.Reject, etl.Transient, etl.Fatal} {
		dir := t.TempDir()
		w := open(t, dir, etl.Entity{Name: "rows", Source: rows(1), Sink: &registry{before: func(*etl.Item) error { return mark(refused) }}})
		stopped := run(t.Context(), w)
		must(t, w.Close())
		kept := fmt.Sprint(stopped, filesIn(t, dir))
		says(t, kept, "https://dam.example/assets")
		equal(t, "the secret is kept", strings.Contains(kept, "hunter2"), false)
	}
}

// commands runs some on one work folder, with the entity as it is now.
func commands(t *testing.T, dir string, e etl.Entity, list ...func(context.Context, *etl.Work) error) {
	t.Helper()
	w := open(t, dir, e)
	defer func() { must(t, w.Close()) }()
	for _, command := range list {
		must(t, command(t.Context(), w))
	}
}

func expecting(t *testing.T, verdict string, want counts) func(context.Context, *etl.Work) error {
	return func(_ context.Context, w *etl.Work) error { t.Helper(); expect(t, w, verdict, want); return nil }
}

func TestARecordThatIsChangedBackLoadsWithoutOverwrite(t *testing.T) {
	g := new(registry)
	w := begin(t, tree(g, "1,,a"))
	must(t, run(t.Context(), w))
	g.entries["g1"] = entry{Name: "edited"}
	must(t, verify(t.Context(), w))
	g.entries["g1"] = entry{Name: "a"}
	must(t, run(t.Context(), w))
	expect(t, w, "complete", counts{Loaded: 1})
}

func TestChildrenFollowAParentThatIsRestoredUnderANewID(t *testing.T) {
	g := new(registry)
	w := begin(t, tree(g, "1,,a", "2,1,b"))
	must(t, run(t.Context(), w))
	delete(g.entries, "g1")
	must(t, verify(t.Context(), w))
	must(t, run(t.Context(), w))
	expect(t, w, "incomplete", counts{Loaded: 1, Pending: 1})
	must(t, run(t.Context(), w))
	expect(t, w, "complete", counts{Loaded: 2})
	equal(t, "the registry", g.paths(), map[string]int{"a": 1, "a/b": 1})
}

func TestAnOutageLeavesFewRecordsForReview(t *testing.T) {
	down := true
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: rows(300), Sink: etl.SinkFunc{Target: "api", Func: func(context.Context, *etl.Item) (etl.Receipt, error) {
		if down {
			time.Sleep(10 * time.Millisecond)
			return etl.Receipt{}, errReplyLost
		}
		return etl.Receipt{}, nil
	}}}))
	fails(t, load(t.Context(), w), "seems to be down", "the reply was lost")
	failed := status(t, w).Entities[0].Failed
	if failed >= 100 {
		t.Errorf("%d records are left for review", failed)
	}
	down = false
	must(t, load(t.Context(), w))
	expect(t, w, "incomplete", counts{Loaded: 300 - failed, Failed: failed})
}
