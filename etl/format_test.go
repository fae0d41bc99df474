package etl_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
)

// portable is a folder whose location is the same on every machine.
type portable struct{ connector.Dir }

func (portable) Location() string { return "target" }

// frozen is the migration of the archives in testdata. It must never change.
func frozen(to string) []etl.Entity {
	target := portable{connector.Dir(to)}
	return []etl.Entity{{
		Name:   "files",
		Source: connector.Files{Store: connector.FS("export", fstest.MapFS{"a": {Data: []byte("1")}, "b": {}, "lost": {}, "old": {}})},
		Rules: append(moveTo(map[string]string{"a": "x/a"}),
			edit("count", func(r *etl.Record) { r.Set("count", etl.Integer(1), etl.Integer(2)) }),
			drop(errors.New("lost"), "lost"), drop(etl.Exclude("old"), "old")),
		Sink:    connector.Sink{Store: target},
		Exports: []etl.Exporter{csvfile.Export{Store: target, Key: "index.csv", Columns: []string{"key", "count"}}},
	}}
}

// Each archive is a work folder and its target, as one format version wrote
// them. WAYBILL_FREEZE=testdata/format-N.zip adds one; none is ever replaced.
func TestAWorkFolderOfEveryFormatOpensWhole(t *testing.T) {
	if name := os.Getenv("WAYBILL_FREEZE"); name != "" {
		freeze(t, name)
	}
	names, err := filepath.Glob("testdata/format-*.zip")
	if err != nil || len(names) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	for _, name := range names {
		archive, err := zip.OpenReader(name)
		must(t, err)
		root := t.TempDir()
		must(t, errors.Join(os.CopyFS(root, archive), archive.Close()))
		w := open(t, filepath.Join(root, "work"), frozen(filepath.Join(root, "to"))...)
		want := counts{Excluded: 1, Rejected: 1, Loaded: 2, Waived: 1}
		expect(t, w, "complete, with 1 exception", want)
		stories, err := w.Explain(t.Context(), "x/a")
		must(t, err)
		equal(t, "changes", fmt.Sprint(stories[0].Transformed.Changes()), "[{move (path) [a] [x a]} {count count [] [1 2]}]")

		// The same source and rules must give the same digests, so nothing is written again.
		signed := status(t, w).Plan
		must(t, run(t.Context(), w))
		expect(t, w, "complete, with 1 exception", want)
		equal(t, "the plan", status(t, w).Plan, signed)
		stories, err = w.Explain(t.Context(), "a")
		must(t, err)
		equal(t, "events", len(stories[0].Events), 2)
		must(t, errors.Join(rollback(t.Context(), w), w.Close()))
		equal(t, "the target after a rollback", filesIn(t, filepath.Join(root, "to")), files{})
	}
}

func freeze(t *testing.T, name string) {
	root := t.TempDir()
	w := open(t, filepath.Join(root, "work"), frozen(filepath.Join(root, "to"))...)
	must(t, run(t.Context(), w))
	token := collect(t, w.Problems(t.Context(), "files"))[0].Token
	_, err := w.Waive(t.Context(), []etl.Waiver{{Token: token, Approver: "the owner", Reason: "known"}})
	must(t, errors.Join(err, w.Close()))
	file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, errors.Join(archive.AddFS(os.DirFS(root)), archive.Close(), file.Close()))
}
