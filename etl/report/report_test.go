package report_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/etl/report"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// transformed returns the work of entities that are extracted and transformed.
func transformed(t *testing.T, entities ...etl.Entity) *etl.Work {
	t.Helper()
	w := etltest.Open(t, &etl.Migration{Name: "test", Entities: entities})
	must(t, w.Extract(t.Context()))
	must(t, w.Transform(t.Context()))
	return w
}

// judge rejects or excludes a record as its fields say.
var judge = etl.Func("judge", func(_ context.Context, r *etl.Record) error {
	switch {
	case r.Has("reject"):
		return errors.New(r.Get("reject"))
	case r.Has("exclude"):
		return etl.Exclude(r.Get("exclude"))
	}
	return nil
})

func judged(records ...*etl.Record) etl.Entity {
	return etl.Entity{Name: "rows", Source: etltest.Source(records...), Rules: []etl.Rule{judge}}
}

// numbered is a source of n records that record makes.
func numbered(n int, record func(id string, i int) *etl.Record) etl.Source {
	return etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = emit(record(strconv.Itoa(i), i))
		}
		return err
	})
}

// write writes a report, and returns its page and the page's text.
func write(t *testing.T, w *etl.Work, how func(context.Context, *etl.Work) (report.Files, error)) (files report.Files, text string) {
	t.Helper()
	files, err := how(t.Context(), w)
	must(t, err)
	page, err := os.ReadFile(files.Page)
	must(t, err)
	_, body, _ := strings.Cut(string(page), "<body>")
	return files, strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(body, " "))), " ")
}

func wantTexts(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q:\n%.4000s", want, text)
		}
	}
}

// columns reads some columns of a table, and joins each row's with spaces.
func columns(t *testing.T, w *etl.Work, table string, names ...string) (rows []string) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(w.Dir(), "report", table))
	must(t, err)
	text, marked := strings.CutPrefix(string(data), "\uFEFF")
	all, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if must(t, err); !marked {
		t.Errorf("%s has no byte-order mark", table)
	}
	for _, row := range all[1:] {
		var cells []string
		for _, name := range names {
			cells = append(cells, row[slices.Index(all[0], name)])
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

// library is a migration of four files: one loaded, excluded, rejected and failed.
func library(t *testing.T, text string) *etl.Work {
	t.Helper()
	store := connector.FS("legacy", fstest.MapFS{"a": {Data: []byte("abc")}})
	var records []*etl.Record
	for id, field := range []string{"note", "exclude", "reject", "note"} {
		r := etltest.Record(strconv.Itoa(id+1), "name", text, "shelf", "7", field, text)
		r.Path, r.Contents = etl.Path{"Old " + text, r.ID}, []etl.Content{{Store: store.Location(), Key: "a", Size: 3}}
		records = append(records, r)
	}
	records[3].Contents[0].Key = "lost"
	move := etl.Func("move", func(_ context.Context, r *etl.Record) error {
		r.Path[0] = "new"
		r.SetText("title", strings.ToUpper(r.Get("name")))
		r.Delete("shelf")
		return nil
	})
	w := etltest.Open(t, &etl.Migration{Name: "library " + text, Entities: []etl.Entity{{
		Name: "files", Source: etl.WithStores(etltest.Source(records...), store),
		Rules: []etl.Rule{judge, move}, Sink: connector.Sink{Store: connector.Dir(t.TempDir())},
	}}})
	must(t, w.Run(t.Context(), etl.RunOptions{}))
	return w
}

func TestPageTellsTheWholeStory(t *testing.T) {
	w := library(t, "tea")
	_, text := write(t, w, report.WritePage)
	status, err := w.Status(t.Context())
	must(t, err)
	wantTexts(t, text,
		"library tea Incomplete 2 records are rejected or failed without a waiver.",
		"files 4 1 1 1 1 0 0 0", "1 0 rejected judge tea 3", "1 judge tea 2", "1 Read back",
		`1 · title: "TEA"`, "title name by move", "shelf feeds no field",
		"Tree before as extracted Old tea 4", "Tree after as planned new 2", status.Plan)
	seals, err := w.Seals()
	must(t, err)
	for _, seal := range seals {
		wantTexts(t, text, seal.File+" "+seal.SHA256)
	}
}

func TestTablesAreComplete(t *testing.T) {
	w := library(t, "tea")
	files, _ := write(t, w, report.Write)
	for _, c := range []struct {
		table         string
		columns, want []string
	}{
		{"extracted-files.csv", []string{"(id)", "name", "(path)"}, []string{"1 tea /Old tea/1", "2 tea /Old tea/2", "3 tea /Old tea/3", "4 tea /Old tea/4"}},
		{"transformed-files.csv", []string{"(outcome)", "title", "(other fields)"}, []string{"planned TEA ", "excluded  shelf: 7; exclude: tea", "rejected  shelf: 7; reject: tea", "planned TEA "}},
		{"exclusions.csv", []string{"id", "rule", "cause"}, []string{"2 judge tea"}},
		{"rejections.csv", []string{"id", "rule", "cause"}, []string{"3 judge tea"}},
		{"failures.csv", []string{"id"}, []string{"4"}},
		{"waivers.csv", []string{"id", "outcome"}, []string{"4 failed", "3 rejected"}},
		{"receipts.csv", []string{"id", "key", "sha256"}, []string{"1 new/1 ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}},
		{"changes.csv", []string{"id", "field", "change", "old", "new"}, []string{
			"1 title added  TEA", "1 shelf removed 7 ", "1 (path) changed /Old tea/1 /new/1",
			"4 title added  TEA", "4 shelf removed 7 ", "4 (path) changed /Old tea/4 /new/4",
		}},
	} {
		if diff := cmp.Diff(c.want, columns(t, w, c.table, c.columns...)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.table, diff)
		}
	}
	for _, path := range append(files.Tables, files.Page, files.Waivers, filepath.Dir(files.Page)) {
		info, err := os.Stat(path)
		if must(t, err); runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others can read %s", path)
		}
	}
}

func TestCausesAreGroupedWithoutTheirValues(t *testing.T) {
	var records []*etl.Record
	for i, reason := range []string{
		`date1: "31/02" is not a date`, `date1: "a \"b\"" is not a date`, `date2: "x" is not a date`,
		"the ID is also on lines 3, 14", "the ID is also on lines 5, 6, 7",
		"open a/b.png: denied", "open c/d: denied",
	} {
		records = append(records, etltest.Record(strconv.Itoa(i), "reject", reason))
	}
	_, text := write(t, transformed(t, judged(records...)), report.WritePage)
	wantTexts(t, text, `2 0 rejected judge date1: "…" is not a date`, `1 0 rejected judge date2: "x" is not a date`,
		"2 0 rejected judge the ID is also on lines … ", "2 0 rejected judge open …: denied")
}

func TestPageStaysSmall(t *testing.T) {
	const n = 2400
	word := func(i int) string { return string(rune('一'+i)) + strings.Repeat("<", 400) }
	var entities []etl.Entity
	for e := range 3 {
		entities = append(entities, etl.Entity{
			Name: fmt.Sprint("entity", e), Rules: []etl.Rule{judge}, Sink: etl.SinkFunc{Target: fmt.Sprint("test:", e), Func: discard},
			Source: numbered(n, func(id string, i int) *etl.Record {
				r := etltest.Record(id, []string{"reject", "name"}[i%2], word(i))
				r.Path = etl.Path{word(i % 50), word(i)}
				return r
			}),
		})
	}
	w := transformed(t, entities...)
	files, text := write(t, w, report.WritePage)
	info, err := os.Stat(files.Page)
	if must(t, err); info.Size() > 5_000_000 {
		t.Errorf("the page has %d bytes", info.Size())
	}
	wantTexts(t, text, "200 0 rejected judge Other causes", "Not shown here:", "under other names", "rejections.csv 3,600")
}

func discard(context.Context, *etl.Item) (etl.Receipt, error) { return etl.Receipt{}, nil }

func TestQuickPageSaysWhatItHasNotRead(t *testing.T) {
	w := transformed(t, etl.Entity{Name: "rows", Rules: []etl.Rule{judge}, Source: numbered(20_010, func(id string, _ int) *etl.Record {
		return etltest.Record(id, "exclude", "old")
	})})
	_, text := write(t, w, report.WritePage)
	wantTexts(t, text, "In all, 20,010 records. These are the causes among the first 20,000", "20,000 judge old")
	_, text = write(t, w, report.Write)
	wantTexts(t, text, "20,010 judge old")
}

func TestStaleTablesAreRemovedAndOtherFilesKept(t *testing.T) {
	w := transformed(t, judged(etltest.Record("1", "name", "a")))
	write(t, w, report.Write)
	dir := filepath.Join(w.Dir(), "report")
	for _, name := range []string{"notes.csv", "changes.csv", ".draft-of-a-killed-process"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600))
	}
	if _, text := write(t, w, report.WritePage); strings.Contains(text, "changes.csv") {
		t.Error("the page links a table of an earlier report")
	}
	left, err := fs.Glob(os.DirFS(dir), "*")
	must(t, err)
	if diff := cmp.Diff([]string{".written.json", "changes.csv", "failures.csv", "index.html", "notes.csv", "rejections.csv"}, left); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEntitiesGetSafeFileNames(t *testing.T) {
	var entities []etl.Entity
	for _, name := range []string{"../Rows", "rows", "CON", "?", strings.Repeat("é", 300)} {
		entities = append(entities, etl.Entity{Name: name, Source: etltest.Source(etltest.Record("1", "entity", name))})
	}
	w := transformed(t, entities...)
	write(t, w, report.Write)
	for i, stem := range []string{"Rows", "rows.2", "CON", "unnamed", strings.Repeat("é", 48)} {
		if got := columns(t, w, "extracted-"+stem+".csv", "entity"); got[0] != entities[i].Name {
			t.Errorf("the file for %q holds %q", entities[i].Name, got)
		}
	}
}

func TestReportNeedsOnlyAnExtraction(t *testing.T) {
	w := etltest.Open(t, &etl.Migration{Name: "test", Entities: []etl.Entity{judged(etltest.Record("1", "name", "a"))}})
	if _, err := report.Write(t.Context(), w); err == nil {
		t.Error("a report of nothing was written")
	}
	must(t, w.Extract(t.Context()))
	_, text := write(t, w, report.Write)
	wantTexts(t, text, "Nothing has been transformed", "no transformation to approve", "extracted-rows.csv 1")
}

func TestEditedDatasetIsNotVouchedFor(t *testing.T) {
	w := transformed(t, judged(etltest.Record("1", "name", "original")))
	path := filepath.Join(w.Dir(), "transformation.db")
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.Chmod(path, 0o600))
	must(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(data), "original", "tampered")), 0o600))
	if _, err := report.Write(t.Context(), w); err == nil || !strings.Contains(err.Error(), "seal") {
		t.Errorf("got %v, want an error about the seal", err)
	}
}
