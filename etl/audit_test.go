package etl_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/sidecar"
)

func sha256Of(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// tamper changes a file's bytes, and keeps its size and time.
func tamper(t tb, path, text string) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	must(t, errors.Join(os.Chmod(path, 0o600), os.WriteFile(path, []byte(text), 0), os.Chtimes(path, info.ModTime(), info.ModTime())))
}

func (s *site) findings() (found []string) {
	s.look(func(w *etl.Work) {
		for _, f := range collect(s.t, w.Findings(context.Background())) {
			found = append(found, fmt.Sprint(f.Kind, " ", f.Key))
		}
	})
	slices.Sort(found)
	return found
}

func (s *site) diff() (found []string) {
	s.look(func(w *etl.Work) {
		for _, d := range collect(s.t, w.Diff(context.Background())) {
			found = append(found, fmt.Sprint(d.Kind, " ", d.ID))
		}
	})
	return found
}

func TestVerifyNamesWhatIsWrongAndRollbackSparesWhatIsNotOurs(t *testing.T) {
	s := newSite(t, files{"flipped": "abc", "lost": "1", "adopted": "2", "moved": "3", "fine": "4"})
	files{"adopted": "2", "foreign": "5"}.writeTo(t, s.to)
	s.do(run)
	s.rules = moveTo(map[string]string{"moved": "elsewhere"})
	s.do(transform, load)
	tamper(t, filepath.Join(s.to, "flipped"), "abd")
	must(t, os.Remove(filepath.Join(s.to, "lost")))

	s.do(verify)
	equal(t, "findings", s.findings(), []string{"changed flipped", "foreign foreign", "missing lost", "orphaned moved"})
	s.expect("incomplete", counts{Loaded: 3, Failed: 1, Pending: 1, Orphaned: 1})
	s.look(func(w *etl.Work) {
		equal(t, "evidence", status(t, w).Verification.Evidence, map[etl.Evidence]int64{etl.EvidenceReadback: 3})
	})
	s.do(load)
	equal(t, "the missing file", filesIn(t, s.to)["lost"], "1")
	says(t, s.reason("flipped"), "has changed in the target", "--overwrite")
	s.do(rollback)
	s.holds(files{"flipped": "abd", "adopted": "2", "foreign": "5"})
}

func TestRollbackSparesAChangeThatNoVerifyHasSeen(t *testing.T) {
	s := newSite(t, abc)
	s.do(run)
	tamper(t, filepath.Join(s.to, "a"), "firsT")
	s.look(func(w *etl.Work) {
		listed, err := w.Rollback(t.Context(), etl.RemoveOptions{})
		must(t, err)
		equal(t, "listed", listed, etl.Removals{Removed: 3})
	})
	s.expect("complete", counts{Loaded: 3})
	s.do(rollback)
	s.holds(files{"a": "firsT"})
	s.expect("incomplete", counts{Pending: 3})
}

func TestOverwriteReplacesAChangedObject(t *testing.T) {
	s := newSite(t, abc)
	s.do(run)
	tamper(t, filepath.Join(s.to, "a"), "firsT")
	s.do(verify, loadWith(etl.LoadOptions{Overwrite: true}), verify)
	s.holds(abc)
	s.expect("complete", counts{Loaded: 3})
}

func TestADeltaSendsOnlyWhatDiffers(t *testing.T) {
	total, changed := 400, 4
	if os.Getenv("WAYBILL_LONG") != "" {
		total, changed = 100_000, 100
	}
	source := numbered(total)
	s := newSite(t, source)
	s.do(run)
	for _, key := range slices.Sorted(maps.Keys(source))[:changed] {
		source[key] = strings.ToUpper(source[key])
	}
	source.writeTo(t, s.from) // a fresh export, in which every file has a new time
	s.target.puts.Store(0)
	s.do(refresh)
	equal(t, "writes", s.target.puts.Load(), int64(changed))
	s.holds(source)
	s.expect("complete", counts{Loaded: int64(total)})
}

func TestDiffTellsNewChangedMovedAndGone(t *testing.T) {
	s := newSite(t, files{"same": "", "changed": "", "moved": "", "gone": ""})
	s.do(extract, transform)
	equal(t, "the first diff", s.diff(), []string{"new changed", "new gone", "new moved", "new same"})
	files{"changed": "x", "new": ""}.writeTo(t, s.from)
	must(t, os.Remove(filepath.Join(s.from, "gone")))
	s.rules = moveTo(map[string]string{"moved": "there"})
	s.do(extract, transform)
	equal(t, "after a new extraction", s.diff(), []string{"changed changed", "moved moved", "new new", "gone gone"})
	s.rules = append(s.rules, drop(etl.Exclude("unwanted"), "same"))
	s.do(transform)
	equal(t, "after a new rule", s.diff(), []string{"gone same"})
	s.look(func(w *etl.Work) { equal(t, "its author", collect(t, w.Diff(t.Context()))[0].New.Rule, "drop [same]") })
}

func drop(err error, ids ...string) etl.Rule {
	return etl.Func(fmt.Sprint("drop ", ids), func(_ context.Context, r *etl.Record) error {
		if slices.Contains(ids, r.ID) {
			return err
		}
		return nil
	})
}

func TestNewMetadataMovesNoBinary(t *testing.T) {
	from, work, to := t.TempDir(), t.TempDir(), &faultyStore{Dir: connector.Dir(t.TempDir())}
	files{"a.pdf": "bytes"}.writeTo(t, from)
	var written []string
	to.after = func(key string) error { written = append(written, key); return nil }
	for _, title := range []string{"draft", "final"} {
		w := open(t, work, etl.Entity{
			Name: "files", Source: connector.Files{Store: connector.Dir(from)}, Sink: connector.Sink{Store: to, Sidecar: sidecar.Punnet{}},
			Rules: []etl.Rule{edit("title", func(r *etl.Record) { r.SetText("title", title) })},
		})
		must(t, run(t.Context(), w))
		expect(t, w, "complete", counts{Loaded: 1})
		must(t, w.Close())
	}
	equal(t, "writes", written, []string{"a.pdf", "a.pdf.xml", "a.pdf.xml"})
}

func TestOrphansStayUntilPruneAndARejectedRecordKeepsItsObject(t *testing.T) {
	all := files{"excluded": "1", "rejected": "2", "gone": "3", "kept": "4"}
	s := newSite(t, all)
	s.do(run)
	must(t, os.Remove(filepath.Join(s.from, "gone")))
	s.rules = []etl.Rule{drop(etl.Exclude("unwanted"), "excluded"), drop(errors.New("bad"), "rejected")}
	s.do(refresh)
	s.holds(all)
	s.expect("incomplete", counts{Excluded: 1, Rejected: 1, Loaded: 1, Orphaned: 2})
	fails(t, s.try(func(ctx context.Context, w *etl.Work) error {
		_, err := w.Prune(ctx, etl.RemoveOptions{Apply: true, Confirm: 2})
		return err
	}), "over a tenth", "--confirm 1")
	s.holds(all)
	s.do(prune)
	s.holds(files{"rejected": "2", "kept": "4"})
	s.expect("incomplete", counts{Excluded: 1, Rejected: 1, Loaded: 1})
}

func TestAKeyStaysWithItsRecordUntilPrune(t *testing.T) {
	s := newSite(t, files{"a": "same", "b": "same"})
	s.do(run)
	s.rules = moveTo(map[string]string{"a": "b", "b": "c"})
	s.do(run)
	says(t, s.reason("a"), `"b" is still held by "b" of files`, "prune")
	s.do(prune, run)
	s.holds(files{"b": "same", "c": "same"})
	s.expect("complete", counts{Loaded: 2})
}

func TestPruneLeavesOnlyAVerifyToDo(t *testing.T) {
	s := newSite(t, abc)
	s.index = true
	s.do(run)
	s.rules = moveTo(map[string]string{"a": "z"})
	s.do(run, prune)
	s.expect("loaded, unverified", counts{Loaded: 3})
	s.do(verify)
	s.expect("complete", counts{Loaded: 3})
}

func TestWhatAProgramNoLongerWritesIsOrphaned(t *testing.T) {
	s := newSite(t, abc)
	s.index = true
	s.do(run)
	s.index = false
	s.do(run)
	s.expect("incomplete", counts{Loaded: 3, Orphaned: 1})
	s.do(prune, verify)
	s.holds(abc)
	s.expect("complete", counts{Loaded: 3})
}

func TestAWaiverHoldsUntilItsCauseChanges(t *testing.T) {
	s := newSite(t, abc)
	files{"empty": "theirs"}.writeTo(t, s.to)
	s.rules = []etl.Rule{drop(errors.New("the binary is lost"), "a")}
	s.do(run)
	s.look(func(w *etl.Work) {
		waivers := []etl.Waiver{{Token: "w-stale", Approver: "owner", Reason: "known"}}
		for _, p := range collect(t, w.Problems(t.Context(), "files")) {
			waivers = append(waivers, etl.Waiver{Token: p.Token, Approver: "owner", Reason: "known"})
		}
		_, err := w.Waive(t.Context(), []etl.Waiver{{Token: waivers[1].Token, Approver: "owner"}})
		fails(t, err, "an approver and a reason")
		lapsed, err := w.Waive(t.Context(), waivers)
		must(t, err)
		equal(t, "lapsed", lapsed, waivers[:1])
	})
	s.do(run)
	s.expect("complete, with 2 exceptions", counts{Rejected: 1, Loaded: 1, Failed: 1, Waived: 2})
	s.rules = []etl.Rule{drop(errors.New("the date is unreadable"), "a")}
	s.do(run)
	s.expect("incomplete", counts{Rejected: 1, Loaded: 1, Failed: 1, Waived: 1})
}

func TestExplainTellsARecordsStoryByIDOrPath(t *testing.T) {
	s := newSite(t, abc)
	s.rules = moveTo(map[string]string{"a": "x/y"})
	s.target.before = func(string) error { return errors.New("refused") }
	s.do(run)
	s.target.before = nil
	s.do(load)
	for _, name := range []string{"a", "x/y", "/content/dam/x/y"} {
		s.look(func(w *etl.Work) {
			stories, err := w.Explain(t.Context(), name)
			must(t, err)
			equal(t, "stories", len(stories), 1)
			story := stories[0]
			var kinds []string
			for _, e := range story.Events {
				kinds = append(kinds, e.Kind+e.Reason)
			}
			equal(t, "events", kinds, []string{"intent", "failedrefused", "intent", "loaded"})
			equal(t, "paths", []string{story.Extracted.Path.String(), story.Transformed.Path.String()}, []string{"/a", "/x/y"})
			equal(t, "the rule", story.Transformed.Changes()[0].Rule, "move")
			equal(t, "the hash", story.Events[3].Receipt.Objects[0].SHA256, sha256Of("first"))
		})
	}
	s.look(func(w *etl.Work) {
		_, err := w.Explain(t.Context(), "nothing")
		fails(t, err, "no record has")
	})
}

func TestHistoryOutlivesARollback(t *testing.T) {
	s := newSite(t, abc)
	s.opts.Parameters = "--to there"
	s.do(run, rollback)
	s.look(func(w *etl.Work) {
		jobs, err := w.History(t.Context())
		must(t, err)
		var got []string
		for _, j := range jobs {
			got = append(got, fmt.Sprint(j.Command, " ", j.Parameters, " ", j.Balances[0].Loaded, " ", j.Ended.Before(j.Started)))
		}
		equal(t, "jobs", got, []string{
			"extract --to there 0 false", "transform --to there 0 false", "load --to there 3 false", "verify --to there 3 false", "rollback --to there 0 false",
		})
	})
}

func TestARecordWhoseOldKeyWasPrunedIsPendingWhenItMovesBack(t *testing.T) {
	s := newSite(t, files{"a": "1"})
	s.do(run)
	s.rules = moveTo(map[string]string{"a": "b"})
	s.do(transform, prune)
	s.rules = nil
	s.do(transform, verify)
	s.expect("incomplete", counts{Pending: 1})
	s.do(run)
	s.holds(files{"a": "1"})
}

func TestTheVerdictFollowsAWaiverThatLapsesWithItsRule(t *testing.T) {
	s := newSite(t, files{"a": "1"})
	reject := func(context.Context, *etl.Record) error { return errors.New("bad") }
	s.rules = []etl.Rule{etl.Func("one", reject)}
	s.do(run, func(ctx context.Context, w *etl.Work) error {
		_, err := w.Waive(ctx, []etl.Waiver{{Token: collect(t, w.Problems(ctx, "files"))[0].Token, Approver: "owner", Reason: "lost"}})
		return err
	})
	s.expect("complete, with 1 exception", counts{Rejected: 1, Waived: 1})
	s.rules = []etl.Rule{etl.Func("another", reject)}
	s.do(run)
	s.expect("incomplete", counts{Rejected: 1})
}

// An attesting store vouches for each write, and can refuse to be read.
type attesting struct {
	connector.Dir
	refusal error
}

func (s *attesting) Put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (etl.Object, etl.Evidence, error) {
	object, _, err := s.Dir.Put(ctx, key, body, opts)
	return object, etl.EvidenceService, err
}

func (s *attesting) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	if s.refusal != nil {
		return nil, etl.Object{}, s.refusal
	}
	return s.Dir.Open(ctx, key, offset)
}

func TestOnlyReadingClearsWhatADeepVerifyCouldNotRead(t *testing.T) {
	from, to := t.TempDir(), &attesting{connector.Dir(t.TempDir()), errors.New("unreadable")}
	files{"a": "1"}.writeTo(t, from)
	w := begin(t, etl.Entity{Name: "files", Source: connector.Files{Store: connector.Dir(from)}, Sink: connector.Sink{Store: to}})
	must(t, run(t.Context(), w))
	equal(t, "evidence", status(t, w).Verification.Evidence, map[etl.Evidence]int64{etl.EvidenceService: 1})
	must(t, errors.Join(w.Verify(t.Context(), etl.VerifyOptions{Deep: true}), verify(t.Context(), w)))
	expect(t, w, "loaded, unverified", counts{Loaded: 1})
	to.refusal = nil
	must(t, verify(t.Context(), w))
	expect(t, w, "complete", counts{Loaded: 1})
	equal(t, "evidence", status(t, w).Verification.Evidence, map[etl.Evidence]int64{etl.EvidenceReadback: 1})
}

func TestAnObjectThatTheStoreCallsDamagedHasChanged(t *testing.T) {
	from, to := t.TempDir(), &attesting{connector.Dir(t.TempDir()), etl.ErrChanged}
	files{"a": "1"}.writeTo(t, from)
	w := begin(t, etl.Entity{Name: "files", Source: connector.Files{Store: connector.Dir(from)}, Sink: connector.Sink{Store: to}})
	must(t, errors.Join(run(t.Context(), w), w.Verify(t.Context(), etl.VerifyOptions{Deep: true})))
	expect(t, w, "incomplete", counts{Failed: 1})
	must(t, w.Load(t.Context(), etl.LoadOptions{Overwrite: true}))
	expect(t, w, "loaded, unverified", counts{Loaded: 1})
}
