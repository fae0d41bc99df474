package etl_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
)

func texts(texts ...string) []etl.Value {
	values := []etl.Value{}
	for _, text := range texts {
		values = append(values, etl.Text(text))
	}
	return values
}

func TestEveryChangeHasItsAuthor(t *testing.T) {
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: table("id,Name,kind,old", "1,a,x,y"), Rules: []etl.Rule{
		edit("shout", func(r *etl.Record) { r.SetText("name", "?"); r.SetText("name", strings.ToUpper("a")) }),
		edit("no change", func(r *etl.Record) {
			r.SetText("kind", "z")
			r.SetText("kind", "x")
			r.Values("kind")[0] = etl.Text("hidden")
		}),
		edit("reshape", func(r *etl.Record) {
			r.Rename("kind", "type")
			r.Delete("old")
			r.Set("count", etl.Integer(2))
			r.Set("null")
		}),
		edit("place", func(r *etl.Record) { r.Path = etl.Path{"a/b", r.Get("name")} }),
		edit("in place", func(r *etl.Record) { r.Path[0] = "c" }),
	}}))
	equal(t, "changes", collect(t, w.Transformed(t.Context(), "rows"))[0].Changes(), []etl.Change{
		{Rule: "shout", Field: "Name", Old: texts("a"), New: texts("A")},
		{Rule: "reshape", Field: "kind", Old: texts("x")},
		{Rule: "reshape", Field: "type", New: texts("x")},
		{Rule: "reshape", Field: "old", Old: texts("y")},
		{Rule: "reshape", Field: "count", New: []etl.Value{etl.Integer(2)}},
		{Rule: "reshape", Field: "null", New: texts()},
		{Rule: "place", Field: etl.PathField, New: texts("a/b", "A")},
		{Rule: "in place", Field: etl.PathField, Old: texts("a/b", "A"), New: texts("c", "A")},
	})
	_, transformed, err := w.Summaries("rows")
	must(t, err)
	equal(t, "the effect of place", transformed.Rules[3],
		etl.RuleEffect{Name: "place", Changed: 1, Samples: []string{"1"}, Feeds: map[string][]string{etl.PathField: {"name"}}})
}

func TestARuleDropsOnlyItsOwnRecord(t *testing.T) {
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: table("id", "keep", "exclude", "error", "panic", "id", "swap"), Rules: []etl.Rule{
		etl.Func("judge", func(_ context.Context, r *etl.Record) error {
			switch r.ID {
			case "exclude":
				return fmt.Errorf("status: %w", etl.Exclude("expired"))
			case "error":
				return errors.New("unreadable")
			case "panic":
				_ = r.Path[3]
			case "id":
				r.ID = "other"
			case "swap":
				*r = etl.Record{ID: r.ID}
			}
			return nil
		}),
		edit("later", func(r *etl.Record) { equal(t, "the record that a later rule sees", r.ID, "keep") }),
	}}))
	expect(t, w, "incomplete", counts{Excluded: 1, Rejected: 4, Loaded: 1})
	why := reasons(t, w, "rows")
	says(t, why["error"], "unreadable")
	says(t, why["panic"], "index out of range")
	says(t, why["id"], "IDs never change")
	says(t, why["swap"], "replaced the whole record")
}

func TestARuleThatCannotRunKeepsTheLastTransformation(t *testing.T) {
	s := newSite(t, abc)
	s.do(run)
	for want, rule := range map[string]etl.Rule{
		`rule "table": no file`: etl.Named("table", etl.PreparerFunc(func(context.Context, etl.Scope) (etl.Transformer, error) { return nil, errors.New("no file") })),
		`rule "api": down`:      etl.Func("api", func(context.Context, *etl.Record) error { return etl.Fatal(errors.New("down")) }),
	} {
		s.rules = []etl.Rule{rule}
		fails(t, s.try(transform), want)
		s.expect("complete", counts{Loaded: 3})
	}
}

func TestIdleRulesAndUnknownFieldsGetWarnings(t *testing.T) {
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: table("id,title", "1,a"), Rules: []etl.Rule{
		edit("typo", func(r *etl.Record) { r.SetText("name", r.Get("titel")+r.Get("TITLE")) }),
		edit("idle", func(r *etl.Record) { r.Has("optional") }),
	}}))
	equal(t, "warnings", status(t, w).Entities[0].Warnings, []string{
		`rule "typo": it reads the field "titel", which no record has`,
		`rule "idle": it never fired: no record was changed, excluded or rejected`,
	})
}

func TestTransformNeedsNeitherSourceNorTarget(t *testing.T) {
	s := newSite(t, abc)
	s.do(extract)
	must(t, os.RemoveAll(s.from))
	s.rules = moveTo(map[string]string{"a": "z"})
	s.do(transform)
	s.expect("incomplete", counts{Pending: 3})
	if _, err := os.Stat(s.to); err == nil {
		t.Error("transform made the target folder")
	}
}

func TestARuleSeesWholeEntitiesAndEachRecordOnce(t *testing.T) {
	calls := 0
	count := edit("count", func(r *etl.Record) { calls++; r.SetText("n", fmt.Sprint(calls)) })
	seen := map[string]string{}
	peek := etl.Named("peek", etl.PreparerFunc(func(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
		for _, entity := range []string{"earlier", scope.Entity(), "later"} {
			for _, r := range collect(t, scope.Records(ctx, entity)) {
				seen[entity] += fmt.Sprintf("%s:%s:%s ", r.ID, r.Get("n"), r.Outcome)
			}
		}
		return etl.TransformerFunc(func(_ context.Context, r *etl.Record) error { r.SetText("n", r.Get("n")+"!"); return nil }), nil
	}))
	w := plan(t, begin(t,
		etl.Entity{Name: "earlier", Source: table("id", "a", ""), Rules: []etl.Rule{count}},
		etl.Entity{Name: "own", Source: table("id", "b", "c"), Rules: []etl.Rule{count, peek}},
		etl.Entity{Name: "later", Source: table("id", "d"), Rules: []etl.Rule{count}}))
	equal(t, "seen", seen, map[string]string{"earlier": "a:1:planned ::rejected ", "own": "b:2:planned c:3:planned ", "later": "d::planned "})
	equal(t, "changes", collect(t, w.Transformed(t.Context(), "own"))[1].Changes(), []etl.Change{
		{Rule: "count", Field: "n", New: texts("3")}, {Rule: "peek", Field: "n", Old: texts("3"), New: texts("3!")},
	})
}

func TestClashingNamesAreRejectedBeforeAnyUpload(t *testing.T) {
	for name, test := range map[string]struct {
		folds bool
		keys  map[string]string
		want  map[string]string // a part of each rejected record's reason
	}{
		"the same key":          {false, map[string]string{"1": "x", "2": "x"}, map[string]string{"1": `record "2"`, "2": `record "1"`}},
		"another case":          {false, map[string]string{"1": "x", "2": "X"}, nil},
		"another case, folded":  {true, map[string]string{"1": "x", "2": "X"}, map[string]string{"1": `"X"`, "2": `"x"`}},
		"another form, folded":  {true, map[string]string{"1": "\u00e9", "2": "e\u0301"}, map[string]string{"1": "clashes", "2": "clashes"}},
		"folders, folded":       {true, map[string]string{"1": "Art/a", "2": "art/b"}, map[string]string{"2": `takes the folder "art" for "Art"`}},
		"a file and a folder":   {false, map[string]string{"1": "x", "2": "x/y", "3": "x.y"}, map[string]string{"1": `"x/y"`}},
		"an export":             {false, map[string]string{"1": "index.csv"}, map[string]string{"1": "an export"}},
		"below an export":       {false, map[string]string{"1": "index.csv/x"}, map[string]string{"1": "an export"}},
		"outside of the target": {false, map[string]string{"1": "../x"}, map[string]string{"1": ".."}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, files{"1": "", "2": "", "3": ""})
			s.index, s.target.folds, s.rules = true, test.folds, moveTo(test.keys)
			s.do(extract, transform)
			s.expect("incomplete", counts{Rejected: int64(len(test.want)), Pending: int64(3 - len(test.want))})
			for id, part := range test.want {
				says(t, s.reason(id), part)
			}
		})
	}
}

func TestAnEarlierEntityKeepsItsNames(t *testing.T) {
	from, sink := t.TempDir(), connector.Sink{Store: connector.Dir(t.TempDir())}
	files{"one/x": "", "two/x": "", "two/y": ""}.writeTo(t, from)
	w := plan(t, begin(t,
		etl.Entity{Name: "one", Source: connector.Files{Store: connector.Dir(from), Prefix: "one/"}, Sink: sink},
		etl.Entity{Name: "two", Source: connector.Files{Store: connector.Dir(from), Prefix: "two/"}, Sink: sink}))
	equal(t, "problems of the first", len(reasons(t, w, "one")), 0)
	expect(t, w, "incomplete", counts{Rejected: 1, Pending: 1})
}

func TestAValueThatAnExportCannotHoldIsRejected(t *testing.T) {
	w := plan(t, begin(t, etl.Entity{
		Name: "rows", Source: table("id,tag", "1,a|b", "2,c"),
		Rules:   []etl.Rule{edit("tags", func(r *etl.Record) { r.Add("tag", etl.Text("all")) })},
		Exports: []etl.Exporter{csvfile.Export{Store: connector.Dir(t.TempDir()), Key: "out.csv"}},
	}))
	expect(t, w, "incomplete", counts{Rejected: 1, Pending: 1})
	says(t, reasons(t, w, "rows")["1"], "tag", "a|b")
}

func TestOpenNamesTheMistakesOfAProgram(t *testing.T) {
	src, noop := table("id"), edit("same", func(*etl.Record) {})
	for want, entities := range map[string][]etl.Entity{
		"at least one entity": nil,
		"a Name of its own":   {{Name: "a", Source: src}, {Name: "a", Source: src}},
		"no Source":           {{Name: "a"}},
		"does nothing":        {{Name: "a", Source: src, Rules: []etl.Rule{{}}}},
		"a name of its own":   {{Name: "a", Source: src, Rules: []etl.Rule{noop, noop}}},
		"no Store is set":     {{Name: "a", Source: src, Sink: connector.Sink{}}},
		"can only be read":    {{Name: "a", Source: src, Exports: []etl.Exporter{csvfile.Export{Store: connector.FS("fs", os.DirFS(".")), Key: "a"}}}},
	} {
		_, err := etl.Open(t.TempDir(), &etl.Migration{Name: "test", Entities: entities}, etl.Options{})
		fails(t, err, want)
	}
}

type needsTitle struct{ etl.ExporterFunc }

func (needsTitle) CheckFields(_ context.Context, fields []string) error {
	return fmt.Errorf("no title among %q", fields)
}

func TestAFieldThatAnExportLacksStopsTheTransformation(t *testing.T) {
	export := needsTitle{etl.ExporterFunc{Store: connector.Dir(t.TempDir()), Key: "out"}}
	w := begin(t, etl.Entity{Name: "rows", Source: rows(1), Exports: []etl.Exporter{export}})
	fails(t, run(t.Context(), w), `transform rows: no title among ["id" "name"]`)
}

func TestAColumnThatNoRecordHasGetsAWarning(t *testing.T) {
	export := csvfile.Export{Store: connector.Dir(t.TempDir()), Key: "out.csv", Columns: []string{"NAME", "titel"}}
	w := plan(t, begin(t, etl.Entity{Name: "rows", Source: rows(1), Exports: []etl.Exporter{export}}))
	equal(t, "warnings", status(t, w).Entities[0].Warnings, []string{`the export out.csv has the column "titel", which no record has`})
}
