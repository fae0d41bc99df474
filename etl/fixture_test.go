package etl_test

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// quick keeps retries short.
var quick = etl.Options{Attempts: 4, Backoff: time.Millisecond}

// tb is what both testing and rapid offer.
type tb interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t tb, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func equal[T any](t tb, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// says fails unless text has every part.
func says(t tb, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q does not say %q", text, part)
		}
	}
}

func fails(t tb, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one that says %q", parts)
	}
	says(t, err.Error(), parts...)
}

func collect[T any](t tb, seq iter.Seq2[T, error]) (list []T) {
	t.Helper()
	for v, err := range seq {
		must(t, err)
		list = append(list, v)
	}
	return list
}

func open(t *testing.T, dir string, entities ...etl.Entity) *etl.Work {
	t.Helper()
	w, err := etl.Open(dir, &etl.Migration{Name: "test", Entities: entities}, quick)
	must(t, err)
	return w
}

// begin opens a new work folder for the length of the test.
func begin(t *testing.T, entities ...etl.Entity) *etl.Work {
	t.Helper()
	w := open(t, t.TempDir(), entities...)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

func plan(t *testing.T, w *etl.Work) *etl.Work {
	t.Helper()
	must(t, w.Extract(t.Context()))
	must(t, w.Transform(t.Context()))
	return w
}

// status returns the status, whose counts must balance.
func status(t tb, w *etl.Work) *etl.Status {
	t.Helper()
	s, err := w.Status(context.Background())
	must(t, err)
	for _, e := range s.Entities {
		if e.Extracted != e.Planned+e.Excluded+e.Rejected || e.Planned != e.Loaded+e.Failed+e.Pending || min(e.Loaded, e.Pending) < 0 {
			t.Fatalf("the counts do not balance: %+v", e.Balance)
		}
	}
	return s
}

// counts are the part of a balance that most tests are about.
type counts struct{ Excluded, Rejected, Loaded, Failed, Pending, Orphaned, Waived int64 }

// expect checks the verdict, and the counts of the last entity.
func expect(t tb, w *etl.Work, verdict string, want counts) {
	t.Helper()
	s := status(t, w)
	e := s.Entities[len(s.Entities)-1]
	equal(t, "counts", counts{e.Excluded, e.Rejected, e.Loaded, e.Failed, e.Pending, e.Orphaned, e.Waived}, want)
	equal(t, "verdict ("+s.Why+")", s.Verdict, verdict)
}

// reasons returns why each record of an entity is rejected or failed.
func reasons(t tb, w *etl.Work, entity string) map[string]string {
	t.Helper()
	byID := map[string]string{}
	for _, p := range collect(t, w.Problems(context.Background(), entity)) {
		byID[p.ID] = p.Reason
	}
	return byID
}

// table is a source of lines such as "1,a", under a header whose first name is the ID's.
func table(header string, lines ...string) etl.Source {
	return etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) error {
		for i, line := range lines {
			texts := strings.Split(line, ",")
			r := etl.Row(texts[0], strings.Split(header, ","), texts)
			r.Origin = etl.Origin{File: "table.csv", Line: i + 2}
			if err := emit(r); err != nil {
				return err
			}
		}
		return nil
	})
}

func edit(name string, f func(*etl.Record)) etl.Rule {
	return etl.Func(name, func(_ context.Context, r *etl.Record) error { f(r); return nil })
}

// files are a folder's contents by key.
type files map[string]string

// written makes each file of a test newer than the last, however coarse the clock.
var written = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func (f files) writeTo(t tb, dir string) {
	t.Helper()
	for key, text := range f {
		path := filepath.Join(dir, key)
		written = written.Add(time.Second)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
		must(t, os.Chtimes(path, written, written))
	}
}

func filesIn(t tb, dir string) files {
	t.Helper()
	found := files{}
	if _, err := os.Stat(dir); os.IsNotExist(err) {
		return found
	}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(key string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, key))
		found[key] = string(text)
		return err
	}))
	return found
}

// A site is a copy from one folder to another, whose parts a test can change
// between commands, as an operator would between processes.
type site struct {
	t              tb
	work, from, to string
	rules          []etl.Rule
	target         *faultyStore
	index          bool // export index.csv too
	opts           etl.Options
}

func newSite(t *testing.T, source files) *site {
	return siteIn(t, t.TempDir(), source)
}

func siteIn(t tb, root string, source files) *site {
	s := &site{t: t, work: filepath.Join(root, "work"), from: filepath.Join(root, "from"), opts: quick}
	s.aim(filepath.Join(root, "to"))
	must(t, os.Mkdir(s.from, 0o755))
	source.writeTo(t, s.from)
	return s
}

func (s *site) aim(to string) { s.to, s.target = to, &faultyStore{Dir: connector.Dir(to)} }

func (s *site) migration() *etl.Migration {
	e := etl.Entity{Name: "files", Source: connector.Files{Store: connector.Dir(s.from)}, Rules: s.rules, Sink: connector.Sink{Store: s.target}}
	if s.index {
		e.Exports = []etl.Exporter{csvfile.Export{Store: s.target, Key: "index.csv", Columns: []string{"key"}}}
	}
	return &etl.Migration{Name: "site", Entities: []etl.Entity{e}}
}

// try opens the work folder for one command.
func (s *site) try(command func(context.Context, *etl.Work) error) error {
	s.t.Helper()
	w, err := etl.Open(s.work, s.migration(), s.opts)
	if err != nil {
		return err
	}
	defer func() { must(s.t, w.Close()) }()
	return command(context.Background(), w)
}

func (s *site) do(commands ...func(context.Context, *etl.Work) error) {
	s.t.Helper()
	for _, command := range commands {
		must(s.t, s.try(command))
	}
}

func (s *site) look(f func(*etl.Work)) {
	s.t.Helper()
	s.do(func(_ context.Context, w *etl.Work) error { s.t.Helper(); f(w); return nil })
}

func (s *site) expect(verdict string, want counts) {
	s.t.Helper()
	s.look(func(w *etl.Work) { s.t.Helper(); expect(s.t, w, verdict, want) })
}

func (s *site) holds(want files) {
	s.t.Helper()
	equal(s.t, "the target", filesIn(s.t, s.to), want)
}

func (s *site) reason(id string) (reason string) {
	s.t.Helper()
	s.look(func(w *etl.Work) { reason = reasons(s.t, w, "files")[id] })
	return reason
}

// The commands.

func extract(ctx context.Context, w *etl.Work) error   { return w.Extract(ctx) }
func transform(ctx context.Context, w *etl.Work) error { return w.Transform(ctx) }
func load(ctx context.Context, w *etl.Work) error      { return w.Load(ctx, etl.LoadOptions{}) }
func verify(ctx context.Context, w *etl.Work) error    { return w.Verify(ctx, etl.VerifyOptions{}) }
func run(ctx context.Context, w *etl.Work) error       { return w.Run(ctx, etl.RunOptions{}) }
func refresh(ctx context.Context, w *etl.Work) error {
	return w.Run(ctx, etl.RunOptions{Refresh: true})
}

func loadWith(opts etl.LoadOptions) func(context.Context, *etl.Work) error {
	return func(ctx context.Context, w *etl.Work) error { return w.Load(ctx, opts) }
}

// prune confirms whatever number is asked for.
func prune(ctx context.Context, w *etl.Work) error {
	listed, err := w.Prune(ctx, etl.RemoveOptions{})
	if err == nil {
		_, err = w.Prune(ctx, etl.RemoveOptions{Apply: true, Confirm: listed.Confirm})
	}
	return err
}

func rollback(ctx context.Context, w *etl.Work) error {
	_, err := w.Rollback(ctx, etl.RemoveOptions{Apply: true})
	return err
}

// moveTo is a rule that gives some files other keys.
func moveTo(keys map[string]string) []etl.Rule {
	return []etl.Rule{edit("move", func(r *etl.Record) {
		if key, ok := keys[r.ID]; ok {
			r.Path = strings.Split(key, "/")
		}
	})}
}
