package etl_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
)

func extractions(t *testing.T, dir string) (names []string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "extraction*.db"))
	must(t, err)
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

func TestExtractAddsAGenerationOnlyAfterAChange(t *testing.T) {
	s := newSite(t, abc)
	s.do(extract, extract)
	first := filesIn(t, s.work)["extraction-0001.db"]
	equal(t, "extractions", extractions(t, s.work), []string{"extraction-0001.db"})
	files{"a": "other"}.writeTo(t, s.from)
	s.do(extract, transform, load, verify)
	equal(t, "extractions", extractions(t, s.work), []string{"extraction-0001.db", "extraction-0002.db"})
	equal(t, "the first is unchanged", filesIn(t, s.work)["extraction-0001.db"] == first, true)
}

func TestDuplicateAndEmptyIDsRejectEveryRecordConcerned(t *testing.T) {
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: table("id,name", "1,a", "2,b", "1,c", ",d", " ,e", "01,f")}))
	var got []string
	for _, p := range collect(t, w.Problems(t.Context(), "rows")) {
		got = append(got, fmt.Sprint(p.Origin, " ", p.Reason))
	}
	equal(t, "problems", got, []string{
		`table.csv:2 2 records have the ID "1": table.csv:2, table.csv:4`,
		`table.csv:4 2 records have the ID "1": table.csv:2, table.csv:4`,
		"table.csv:5 the record has no ID",
		"table.csv:6 the record has no ID",
	})
}

type sourceOf iter.Seq2[*etl.Record, error]

func (s sourceOf) Records(context.Context) iter.Seq2[*etl.Record, error] {
	return iter.Seq2[*etl.Record, error](s)
}

func TestASourceReportsOneBadRowAndGoesOn(t *testing.T) {
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: sourceOf(func(yield func(*etl.Record, error) bool) {
		_ = yield(&etl.Record{ID: "1"}, etl.Reject(errors.New("ragged"))) &&
			yield(&etl.Record{ID: "total"}, etl.Exclude("a totals row")) &&
			yield(etl.Row("2", []string{"name"}, []string{"caf\xe9"}), nil) &&
			yield(&etl.Record{ID: "3"}, nil)
	})}))
	expect(t, w, "incomplete", counts{Excluded: 1, Rejected: 2, Loaded: 1})
	equal(t, "reasons", reasons(t, w, "rows"), map[string]string{"1": "ragged", "2": `name: "caf\xe9" is not valid UTF-8 text`})
}

func TestASourceThatEndsBadlyLeavesNothingSealed(t *testing.T) {
	empty := t.TempDir()
	files{"empty.csv": ""}.writeTo(t, empty)
	after := func(end func() error) etl.Source {
		return etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) error {
			return errors.Join(emit(&etl.Record{ID: "1"}), end())
		})
	}
	for want, source := range map[string]etl.Source{
		"connection lost": after(func() error { return errors.New("connection lost") }),
		"bad page":        after(func() error { return etl.Reject(errors.New("bad page")) }),
		"panic: oops":     after(func() error { panic("oops") }),
		"is empty":        csvfile.Source{Store: connector.Dir(empty), Key: "empty.csv"},
	} {
		w := begin(t, etl.Entity{Name: "rows", Source: source})
		fails(t, w.Extract(t.Context()), "extract rows", want)
		equal(t, "extractions", extractions(t, w.Dir()), nil)
	}
}

func TestExtractRecordsTheHashOfEachFile(t *testing.T) {
	dir := t.TempDir()
	files{"a.csv": "id\n1\n"}.writeTo(t, dir)
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: csvfile.Source{Store: connector.Dir(dir), Key: "a.csv", ID: "id"}}))
	extracted, _, err := w.Summaries("rows")
	must(t, err)
	equal(t, "inputs", extracted.Inputs, []etl.Input{{Store: connector.Dir(dir).Location(), Key: "a.csv", Size: 5, SHA256: sha256Of("id\n1\n")}})
}

func TestAPagedSourceGoesOnFromItsLastPage(t *testing.T) {
	var asked []string
	diesAt, name := "3", "a"
	w := begin(t, etl.Entity{Name: "rows", Source: etl.PageFunc(func(_ context.Context, cursor string) ([]*etl.Record, string, error) {
		if asked = append(asked, cursor); cursor == diesAt {
			return nil, "", errors.New("the token has expired")
		}
		n, _ := strconv.Atoi(cursor)
		return []*etl.Record{etl.Row(fmt.Sprint(n), []string{"name"}, []string{name})}, map[bool]string{true: fmt.Sprint(n + 1)}[n < 4], nil
	})})
	names := func() (all string) {
		for _, r := range collect(t, w.Extracted(t.Context(), "rows")) {
			all += r.ID + r.Get("name")
		}
		return all
	}
	fails(t, w.Extract(t.Context()), "expired")
	asked, diesAt = nil, "never"
	must(t, w.Extract(t.Context()))
	equal(t, "pages asked for", asked, []string{"", "3", "4"})
	equal(t, "records", names(), "0a1a2a3a4a")

	// Pages of a source that now begins otherwise are not mixed with its new ones.
	diesAt = "3"
	fails(t, w.Extract(t.Context()), "expired")
	diesAt, name = "never", "b"
	must(t, w.Extract(t.Context()))
	equal(t, "records", names(), "0b1b2b3b4b")
}

// shapeOf spells out all of a record.
func shapeOf(r *etl.Record) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%q %q %+v %+v %v", r.ID, []string(r.Path), r.Contents, r.Refs, r.Origin)
	for f := range r.Fields() {
		fmt.Fprintf(&b, " %q:", f.Name)
		for _, v := range f.Values() {
			fmt.Fprintf(&b, " %s %q", v.Kind(), v)
		}
	}
	return b.String()
}

func TestAnyRecordSurvivesBothDatasets(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a\"\\\n\r\t\x00\x1f\x7f/[]{},:é\u2028\ufffd😀"))))
	value := rapid.OneOf(
		rapid.Map(text, etl.Text), rapid.Map(rapid.Int64(), etl.Integer), rapid.Map(rapid.Bool(), etl.Boolean),
		rapid.Map(rapid.Int64Range(0, 4e18), func(n int64) etl.Value { return etl.Instant(time.Unix(0, n).In(time.FixedZone("", -5*3600))) }),
		rapid.Map(rapid.Int64Range(0, 4e9), func(n int64) etl.Value { return etl.Date(time.Unix(n, 0)) }))
	record := rapid.Custom(func(t *rapid.T) *etl.Record {
		r := &etl.Record{Path: rapid.SliceOfN(text, 0, 3).Draw(t, "path"), Origin: etl.Origin{File: text.Draw(t, "file"), Line: 7}}
		for _, name := range rapid.SliceOfN(text, 0, 5).Draw(t, "names") {
			r.Add(name, rapid.SliceOfN(value, 0, 3).Draw(t, "values")...)
		}
		for _, key := range rapid.SliceOfN(text, 0, 2).Draw(t, "keys") {
			r.Contents = append(r.Contents, etl.Content{Store: "s", Key: key, Size: etl.UnknownSize, Name: key})
		}
		return r
	})
	// There are more layouts than a dataset stores once.
	var want []string
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) (err error) {
		for seed := 0; seed < 5000 && err == nil; seed++ {
			r := record.Example(seed)
			r.ID = fmt.Sprint(seed, `"\`)
			want = append(want, shapeOf(r))
			err = emit(r)
		}
		return err
	})}))
	for _, results := range []iter.Seq2[*etl.Result, error]{w.Extracted(t.Context(), "rows"), w.Transformed(t.Context(), "rows")} {
		var got []string
		for _, r := range collect(t, results) {
			equal(t, "reason", r.Reason, "")
			got = append(got, shapeOf(r.Record))
		}
		equal(t, "records", got, want)
	}
}

func TestAListingLeavesOutTheMigrationsOwnFiles(t *testing.T) {
	s := newSite(t, files{"a": "1", "to-do": "2"})
	s.work, s.index = filepath.Join(s.from, "work"), true
	s.aim(filepath.Join(s.from, "to"))
	s.do(run, run)
	s.holds(files{"a": "1", "to-do": "2", "index.csv": "key\na\nto-do\n"})
	s.expect("complete", counts{Loaded: 2})
	s.look(func(w *etl.Work) { says(t, status(t, w).Entities[0].Warnings[0], "left out", "work") })
}
