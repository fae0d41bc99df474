package etl_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
)

var abc = files{"a": "first", "b/c": "second", "empty": ""}

func numbered(n int) files {
	f := files{}
	for i := range n {
		f[fmt.Sprintf("d%d/%04d", i%7, i)] = fmt.Sprint("file ", i)
	}
	return f
}

func TestRunCopiesOnceAndIsComplete(t *testing.T) {
	s := newSite(t, abc)
	s.index = true
	s.do(run, run)
	s.holds(files{"a": "first", "b/c": "second", "empty": "", "index.csv": "key\na\nb/c\nempty\n"})
	s.expect("complete", counts{Loaded: 3})
	equal(t, "writes", s.target.puts.Load(), 4)
}

func TestReceiptsBelongToOneTarget(t *testing.T) {
	s := newSite(t, abc)
	s.do(run)
	first := s.to
	s.aim(filepath.Join(t.TempDir(), "second"))
	s.expect("incomplete", counts{Pending: 3})
	s.do(load)
	s.holds(abc)
	s.expect("loaded, unverified", counts{Loaded: 3})
	s.aim(first + "/../to/")
	s.expect("complete", counts{Loaded: 3})
}

func TestForeignObjectsAreAdoptedOrInConflict(t *testing.T) {
	s := newSite(t, abc)
	files{"a": "first", "b/c": "theirs", "other": "x"}.writeTo(t, s.to)
	s.do(run)
	s.expect("incomplete", counts{Loaded: 2, Failed: 1})
	says(t, s.reason("b/c"), `"b/c" exists with other bytes`, "--overwrite")
	s.do(rollback)
	s.holds(files{"a": "first", "b/c": "theirs", "other": "x"})

	s.do(loadWith(etl.LoadOptions{Overwrite: true}), verify)
	s.expect("complete", counts{Loaded: 3})
	notes := map[string]string{}
	s.look(func(w *etl.Work) {
		_, err := w.Rollback(t.Context(), etl.RemoveOptions{Apply: true, Each: func(r etl.Removal) { notes[r.Key] = r.Note }})
		must(t, err)
	})
	says(t, notes["b/c"], "cannot be brought back")
	says(t, notes["a"], "there before")
	s.holds(files{"a": "first", "other": "x"})
}

func TestAnObjectThatAppearsDuringTheLoadIsNotOurs(t *testing.T) {
	s := newSite(t, files{"same": "1", "other": "2"})
	var mu sync.Mutex
	s.target.before = func(key string) error {
		mu.Lock()
		defer mu.Unlock()
		files{key: "1"}.writeTo(t, s.to)
		return nil
	}
	s.do(run)
	s.expect("incomplete", counts{Loaded: 1, Failed: 1})
	s.target.before = nil
	s.do(rollback)
	s.holds(files{"same": "1", "other": "1"})
}

func TestAnExportNeverReplacesAForeignFile(t *testing.T) {
	s := newSite(t, abc)
	s.index = true
	files{"index.csv": "theirs"}.writeTo(t, s.to)
	s.do(run)
	equal(t, "the index", filesIn(t, s.to)["index.csv"], "theirs")
	s.look(func(w *etl.Work) {
		st := status(t, w)
		says(t, st.Entities[0].Exports[0].Error, "not ours")
		equal(t, "complete", st.Complete, false)
	})
}

func TestOverwriteSparesTheSource(t *testing.T) {
	s := newSite(t, files{"a": "1", "b": "2"})
	s.aim(s.from)
	s.rules = moveTo(map[string]string{"a": "b", "b": "c"})
	s.do(extract, transform, loadWith(etl.LoadOptions{Overwrite: true}))
	s.holds(files{"a": "1", "b": "2", "c": "2"})
	says(t, s.reason("a"), "a place that the migration reads")
}

func TestAFileChangedSinceExtractionFailsItsRecord(t *testing.T) {
	s := newSite(t, abc)
	s.do(extract, transform)
	files{"a": "FIRST"}.writeTo(t, s.from)
	must(t, os.Remove(filepath.Join(s.from, "empty")))
	s.do(load)
	s.holds(files{"b/c": "second"})
	says(t, s.reason("a"), "not as it was extracted", "extract again")
	says(t, s.reason("empty"), "not as it was extracted")
}

func TestADeclaredHashIsHeldAgainstTheBytes(t *testing.T) {
	s := newSite(t, files{"right": "abc", "wrong": "abd"})
	s.rules = []etl.Rule{edit("declare", func(r *etl.Record) { r.Contents[0].MD5 = "900150983CD24FB0D6963F7D28E17F72" })}
	s.do(run)
	s.holds(files{"right": "abc"})
	says(t, s.reason("wrong"), "MD5")
}

func TestRunStopsWhenTheSourceChangesAfterLoadingBegan(t *testing.T) {
	s := newSite(t, abc)
	s.do(extract)
	files{"before": "x"}.writeTo(t, s.from)
	s.do(run)
	files{"after": "y"}.writeTo(t, s.from)
	err := s.try(run)
	fails(t, err, "load to finish", "--refresh")
	equal(t, "is ErrSourceChanged", errors.Is(err, etl.ErrSourceChanged), true)
	s.expect("complete", counts{Loaded: 4})
	s.do(refresh)
	s.expect("complete", counts{Loaded: 5})
}

func TestLoadTakesOnlyWhatWasReviewed(t *testing.T) {
	s := newSite(t, abc)
	fails(t, s.try(load), "extract first")
	s.do(extract)
	fails(t, s.try(load), "transform first")
	s.do(transform)
	var signed string
	s.look(func(w *etl.Work) { signed = status(t, w).Plan })

	s.rules = moveTo(map[string]string{"a": "z"})
	s.do(transform)
	fails(t, s.try(loadWith(etl.LoadOptions{Plan: signed})), "not the one that was signed")
	s.rules = nil
	s.do(transform)
	fails(t, s.try(loadWith(etl.LoadOptions{Plan: signed[:4]})), "too short")
	s.rules = []etl.Rule{edit("never runs", func(*etl.Record) { t.Error("load ran a rule") })}
	s.do(loadWith(etl.LoadOptions{Plan: signed[:12]}))
	s.holds(abc)

	files{"new": "x"}.writeTo(t, s.from)
	s.do(extract)
	fails(t, s.try(load), "older extraction", "transform again")
	s.expect("incomplete", counts{Loaded: 3})
}

func TestLoadRefusesASinkThatNamesFilesOtherwise(t *testing.T) {
	from, to, work := t.TempDir(), t.TempDir(), t.TempDir()
	abc.writeTo(t, from)
	e := etl.Entity{Name: "files", Source: connector.Files{Store: connector.Dir(from)}, Sink: connector.Sink{Store: connector.Dir(to)}}
	must(t, plan(t, open(t, work, e)).Close())
	e.Sink = connector.Sink{Store: connector.Dir(to), Pattern: "x/{id}"}
	w := open(t, work, e)
	defer w.Close()
	fails(t, load(t.Context(), w), "transform again")
	equal(t, "the target", filesIn(t, to), files{})
}

func TestLoadSelects(t *testing.T) {
	s := newSite(t, files{"1": "", "2": "", "3": "", "4": "", "5": ""})
	s.do(extract, transform)
	s.target.before = func(string) error { return errors.New("refused") }
	s.do(loadWith(etl.LoadOptions{IDs: []string{"4"}}))
	s.expect("incomplete", counts{Failed: 1, Pending: 4})
	s.target.before = nil
	s.do(loadWith(etl.LoadOptions{Failed: true}))
	s.holds(files{"4": ""})
	s.do(loadWith(etl.LoadOptions{Limit: 2}))
	s.holds(files{"1": "", "2": "", "4": ""})
	fails(t, s.try(loadWith(etl.LoadOptions{IDs: []string{"6"}})), `no record has the ID "6"`)
}

func TestALostReplyLeavesAnObjectThatIsOurs(t *testing.T) {
	for name, lost := range map[string]func(context.CancelFunc) error{
		"and a retry finds it":  func(context.CancelFunc) error { return errReplyLost },
		"and the process stops": func(stop context.CancelFunc) error { stop(); return etl.Fatal(errReplyLost) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, abc)
			s.do(extract, transform)
			_ = s.try(func(ctx context.Context, w *etl.Work) error {
				ctx, stop := context.WithCancel(ctx)
				defer stop()
				s.target.after = func(string) error { return lost(stop) }
				return load(ctx, w)
			})
			s.target.after = nil
			s.do(load, verify)
			s.expect("complete", counts{Loaded: 3})
			equal(t, "writes", s.target.puts.Load(), 3)
			s.do(rollback)
			s.holds(files{})
		})
	}
}

func TestACleanStopKeepsItsReceipts(t *testing.T) {
	source := numbered(700)
	s := newSite(t, source)
	s.do(extract, transform)
	err := s.try(func(ctx context.Context, w *etl.Work) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		s.target.after = func(string) error {
			if s.target.puts.Load() >= 50 {
				stop()
			}
			return nil
		}
		return load(ctx, w)
	})
	equal(t, "is a cancellation", errors.Is(err, context.Canceled), true)
	done := int64(len(filesIn(t, s.to)))
	s.expect("incomplete", counts{Loaded: done, Pending: 700 - done})
	s.target.after = nil
	s.do(load)
	s.holds(source)
	equal(t, "writes", s.target.puts.Load(), 700)
}

func TestLoadStopsWhenNothingWorks(t *testing.T) {
	for name, test := range map[string]struct {
		err  error
		want string
	}{
		"wrong credentials":  {etl.Fatal(errors.New("access denied")), "access denied"},
		"a dead target":      {etl.Transient(errors.New("bad gateway")), "seems to be down"},
		"one unmarked error": {errors.New("no such tenant"), "no such tenant"},
	} {
		t.Run(name, func(t *testing.T) {
			g := &registry{before: func(*etl.Item) error { return test.err }}
			w := plan(t, begin(t, etl.Entity{Name: "rows", Source: rows(5000), Sink: g}))
			fails(t, load(t.Context(), w), test.want)
			if b := status(t, w).Entities[0]; b.Pending < 2500 {
				t.Fatalf("only %d records are still pending", b.Pending)
			}
			g.before = nil
			must(t, run(t.Context(), w))
			expect(t, w, "complete", counts{Loaded: 5000})
		})
	}
}

func rows(n int) etl.Source {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%d,row %[1]d", i+1)
	}
	return table("id,name", lines...)
}

func TestOverwriteSparesASourceFileThatWasAdopted(t *testing.T) {
	s := newSite(t, files{"a": "1"})
	s.aim(s.from)
	s.do(run)
	files{"b": "2"}.writeTo(t, s.from)
	s.do(extract)
	var b etl.Content
	s.look(func(w *etl.Work) { b = collect(t, w.Extracted(t.Context(), "files"))[1].Contents[0] })
	s.rules = []etl.Rule{edit("other bytes", func(r *etl.Record) { r.Contents = []etl.Content{b} })}
	s.do(transform, loadWith(etl.LoadOptions{Overwrite: true}))
	s.holds(files{"a": "1", "b": "2"})
}

func TestTrialBatchesGetPastRecordsThatFail(t *testing.T) {
	s := newSite(t, files{"a": "1", "b": "2", "c": "3"})
	files{"a": "foreign"}.writeTo(t, s.to)
	trial := loadWith(etl.LoadOptions{Limit: 1})
	s.do(extract, transform, trial, trial, trial)
	s.expect("incomplete", counts{Loaded: 2, Failed: 1})
}

func TestAnObjectThatAPowerCutToreIsKeptAndNamedAsInDoubt(t *testing.T) {
	s := newSite(t, files{"a": "whole"})
	s.target.after = func(string) error { return etl.Fatal(errReplyLost) }
	fails(t, s.try(run), "lost")
	s.target.after = nil
	files{"a": ""}.writeTo(t, s.to)
	s.do(run)
	says(t, s.reason("a"), "interrupted write", "--overwrite")
	s.do(loadWith(etl.LoadOptions{Overwrite: true}))
	s.holds(files{"a": "whole"})
}

func TestAnExportIsPublishedWholeOrNotAtAll(t *testing.T) {
	to := &faultyStore{Dir: connector.Dir(t.TempDir())}
	text, fault := "first", error(nil)
	w := begin(t, etl.Entity{Name: "rows", Source: rows(2), Exports: []etl.Exporter{etl.ExporterFunc{Store: to, Key: "out",
		Func: func(_ context.Context, w io.Writer, _ etl.Rows) error {
			_, err := io.WriteString(w, strings.Repeat(text, 100_000))
			return cmp.Or(err, fault)
		}}}})
	holds := func(text string, writes int64) {
		t.Helper()
		must(t, run(t.Context(), w))
		equal(t, "the target", sha256Of(fmt.Sprint(filesIn(t, string(to.Dir)))), sha256Of(fmt.Sprint(files{"out": strings.Repeat(text, 100_000)})))
		equal(t, "writes", to.puts.Load(), writes)
	}
	holds("first", 1)
	text, fault = "second", io.EOF
	holds("first", 1)
	expect(t, w, "incomplete", counts{Failed: 2})
	says(t, status(t, w).Entities[0].Exports[0].Error, "cannot be made")
	text, fault = "first", nil
	holds("first", 1)
	text = "third"
	holds("third", 2)
	expect(t, w, "complete", counts{Loaded: 2})
}
