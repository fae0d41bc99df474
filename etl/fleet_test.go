package etl_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waybill/waybill/etl"
)

// A nearFleet has one worker, in this process.
type nearFleet struct {
	worker *etl.Worker
	// do, if set, stands between the fleet and the worker.
	do func(ctx context.Context, b etl.Batch) ([]byte, error)

	mu      sync.Mutex
	sizes   []int
	replies map[string][]byte
}

func fleetOf(t tb, m *etl.Migration, workers int) *nearFleet {
	opts := quick
	opts.Workers = workers
	worker, err := etl.NewWorker(m, opts)
	must(t, err)
	return &nearFleet{worker: worker, replies: map[string][]byte{}}
}

func (f *nearFleet) Run(ctx context.Context, b etl.Batch) ([]byte, error) {
	if f.do != nil {
		return f.do(ctx, b)
	}
	return f.deliver(ctx, b, false)
}

func (f *nearFleet) deliver(ctx context.Context, b etl.Batch, repeat bool) ([]byte, error) {
	reply, err := f.worker.Do(ctx, b.Payload, repeat)
	if reply == nil {
		return nil, fmt.Errorf("%w: %w", etl.ErrNotBegun, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sizes, f.replies[b.ID] = append(f.sizes, len(b.Payload)), reply
	return reply, nil
}

func (f *nearFleet) Collect(_ context.Context, b etl.Batch) ([]byte, error) {
	if reply, ok := f.replies[b.ID]; ok {
		return reply, nil
	}
	return nil, fs.ErrNotExist
}

func (s *site) withFleet() *nearFleet {
	f := fleetOf(s.t, s.migration(), 0)
	s.opts.Fleet = f
	return f
}

// A mailbox is a sink that cannot repeat a write.
type mailbox struct {
	mu    sync.Mutex
	got   []string
	after func(n int)
}

func (m *mailbox) Location() string { return "mailbox" }

func (m *mailbox) Write(_ context.Context, item *etl.Item) (etl.Receipt, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.got = append(m.got, item.ID); m.after != nil {
		m.after(len(m.got))
	}
	return etl.Receipt{ID: item.ID}, nil
}

// posting plans a load of lines such as "1,a" to a sink, through a fleet.
func posting(t *testing.T, sink etl.Sink, lines ...string) (*etl.Work, *nearFleet) {
	m := &etl.Migration{Name: "post", Entities: []etl.Entity{{Name: "letters", Source: table("id,name", lines...), Sink: sink}}}
	f, opts := fleetOf(t, m, 1), quick
	opts.Fleet = f
	w, err := etl.Open(t.TempDir(), m, opts)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return plan(t, w), f
}

func letters(n int, text string) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("%d,%s", i, text))
	}
	return lines
}

func expectLetters(t *testing.T, w *etl.Work, loaded, failed, pending int64) {
	t.Helper()
	e := status(t, w).Entities[0]
	equal(t, "loaded, failed and pending", []int64{e.Loaded, e.Failed, e.Pending}, []int64{loaded, failed, pending})
}

var threeFiles = files{"a": "one", "b/c": "two", "d": "three"}

func TestFleetAndLocalLoadsShareReceipts(t *testing.T) {
	s := newSite(t, threeFiles)
	f := s.withFleet()
	s.do(extract, transform, loadWith(etl.LoadOptions{Limit: 2}))
	s.opts.Fleet = nil
	s.do(load, verify)
	s.expect("complete", counts{Loaded: 3})

	s.opts.Fleet = f
	files{"d": "eerht"}.writeTo(t, s.to)
	s.do(func(ctx context.Context, w *etl.Work) error { return w.Verify(ctx, etl.VerifyOptions{Deep: true}) })
	s.expect("incomplete", counts{Loaded: 2, Failed: 1})
	equal(t, "batches", len(f.sizes), 2)
	s.do(rollback)
	s.holds(files{"d": "eerht"})
}

func TestRepeatedBatchOwnsWhatADeadWorkerWrote(t *testing.T) {
	s := newSite(t, threeFiles)
	f := s.withFleet()
	f.do = func(ctx context.Context, b etl.Batch) ([]byte, error) {
		_, _ = f.deliver(ctx, b, false)
		return f.deliver(ctx, b, true)
	}
	s.do(run)
	s.expect("complete", counts{Loaded: 3})
	equal(t, "writes", s.target.puts.Load(), 3)
	s.do(rollback)
	s.holds(files{})
}

func TestRepeatedBatchIsNotWrittenTwice(t *testing.T) {
	box := new(mailbox)
	w, f := posting(t, box, letters(3, "a")...)
	f.do = func(ctx context.Context, b etl.Batch) ([]byte, error) {
		_, _ = f.deliver(ctx, b, false)
		return f.deliver(ctx, b, true)
	}
	must(t, w.Load(t.Context(), etl.LoadOptions{Overwrite: true}))
	expectLetters(t, w, 0, 3, 0)
	says(t, reasons(t, w, "letters")["0"], "may have reached the target")
	equal(t, "writes", len(box.got), 3)
}

func TestHandedBackRecordsAreWrittenOnce(t *testing.T) {
	for name, crashAt := range map[string]int64{"by the same coordinator": 0, "after a crash in the first batch": 1, "after a crash in a sequel": 3} {
		t.Run(name, func(t *testing.T) {
			box := new(mailbox)
			w, f := posting(t, box, letters(7, "a")...)
			var batches atomic.Int64
			f.do = func(ctx context.Context, b etl.Batch) ([]byte, error) {
				ctx, stop := context.WithCancel(ctx)
				defer stop()
				box.after = func(int) { stop() } // each worker stops during its first write
				reply, err := f.deliver(ctx, b, false)
				if batches.Add(1) == crashAt {
					return nil, errors.New("crash")
				}
				return reply, err
			}
			if crashAt > 0 {
				fails(t, load(t.Context(), w), "crash")
				expectLetters(t, w, 0, 0, 7)
			}
			must(t, load(t.Context(), w))
			expectLetters(t, w, 7, 0, 0)
			equal(t, "writes", box.got, strings.Fields("0 1 2 3 4 5 6"))
		})
	}
}

func TestOnlyABatchThatMayHaveBegunIsInDoubt(t *testing.T) {
	for err, loaded := range map[error]int64{etl.ErrNotBegun: 3, errors.New("no answer"): 0} {
		w, f := posting(t, new(mailbox), letters(3, "a")...)
		f.do = func(context.Context, etl.Batch) ([]byte, error) { return nil, err }
		fails(t, load(t.Context(), w), err.Error())
		f.do = nil
		must(t, load(t.Context(), w))
		expectLetters(t, w, loaded, 3-loaded, 0)
	}
}

func TestBatchesLeftOutAreOutlasted(t *testing.T) {
	for name, command := range map[string]func(context.Context, *etl.Work) error{"load": load, "rollback": rollback} {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t, threeFiles)
			s.withFleet().do = func(context.Context, etl.Batch) ([]byte, error) { return nil, errors.New("crash") }
			fails(t, s.try(run), "crash")
			s.opts.Fleet = nil
			for _, want := range []bool{true, false} {
				start := time.Now()
				s.do(command)
				equal(t, name+" waits", time.Since(start) > 12*time.Second, want)
			}
		})
	}
}

func TestWorkerRefusesAnotherTarget(t *testing.T) {
	s := newSite(t, threeFiles)
	s.withFleet()
	first := s.to
	s.aim(filepath.Join(t.TempDir(), "other"))
	fails(t, s.try(run), "this worker is for", "other")
	s.expect("incomplete", counts{Pending: 3})
	equal(t, "files written", len(filesIn(t, first))+len(filesIn(t, s.to)), 0)
}

func TestFatalErrorNamesTheWorker(t *testing.T) {
	s := newSite(t, threeFiles)
	s.withFleet()
	s.target.before = func(string) error { return etl.Fatal(errors.New("wrong key")) }
	host, err := os.Hostname()
	must(t, err)
	fails(t, s.try(run), "the worker on "+host, "wrong key")
	s.expect("incomplete", counts{Pending: 3})
}

func TestBatchesAreCutBySize(t *testing.T) {
	w, f := posting(t, new(registry), letters(40, strings.Repeat("x", 100<<10))...)
	must(t, load(t.Context(), w))
	expectLetters(t, w, 40, 0, 0)
	for _, size := range f.sizes {
		if size > (256+101)<<10 {
			t.Fatalf("a batch has %d bytes", size)
		}
	}
}

func TestRecordTooLargeForAFleetFailsAlone(t *testing.T) {
	w, _ := posting(t, new(mailbox), "1,a", "2,"+strings.Repeat("x", 32<<20), "3,c")
	must(t, load(t.Context(), w))
	expectLetters(t, w, 2, 1, 0)
	says(t, reasons(t, w, "letters")["2"], "over 32 MiB", "without the fleet")
}
