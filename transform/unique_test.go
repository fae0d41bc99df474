package transform_test

import (
	"context"
	"iter"
	"maps"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/transform"
)

func at(id, path string) *etl.Record { return &etl.Record{ID: id, Path: strings.Split(path, "/")} }

// strict is a target's cleaner: no "#", and stems of at most 12 bytes.
func strict(name string) string {
	stem, ext := strings.ReplaceAll(name, "#", "-"), ""
	if s, ok := strings.CutSuffix(stem, ".x"); ok {
		stem, ext = s, ".x"
	}
	return strings.ToValidUTF8(stem[:min(len(stem), 12)], "") + ext
}

func TestUniqueNames(t *testing.T) {
	t.Parallel()
	dropped := at("1", "a.x")
	dropped.SetText("fate", "exclude")
	for name, tt := range map[string]struct {
		clean func(string) string
		in    []*etl.Record
		want  []string
	}{
		"the lowest ID keeps the name": {nil, []*etl.Record{at("10", "d/Logo.png"), at("9", "d/logo.png"), at("11", "e/logo.png")},
			[]string{"/d/Logo-10.png", "/d/logo.png", "/e/logo.png"}},
		"Unicode forms clash":       {nil, []*etl.Record{at("1", "e\u0301"), at("2", "\u00c9")}, []string{"/e\u0301", "/\u00c9-2"}},
		"a file yields to a folder": {nil, []*etl.Record{at("1", "a"), at("2", "A/b")}, []string{"/a-1", "/A/b"}},
		"a folder has one spelling": {nil, []*etl.Record{at("2", "art/a"), at("1", "Art/A")}, []string{"/Art/a-2", "/Art/A"}},
		"a name of its own beats a made one": {nil, []*etl.Record{at("1", "a.x"), at("2", "a.x"), at("3", "a-2.x")},
			[]string{"/a.x", "/a-2-2.x", "/a-2.x"}},
		"an excluded record claims nothing": {nil, []*etl.Record{dropped, at("2", "a.x"), {ID: "3"}},
			[]string{"excluded: not wanted", "/a.x", "rejected: the record has no path; an earlier rule must give it one"}},
		"names clash once cleaned": {strict, []*etl.Record{at("1", "plan#1-of-the-year.x"), at("2/b", "plan-1-of-the-month.x")},
			[]string{"/plan-1-of-th.x", "/plan-1-o-2_b.x"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			transformed(t, entity("e", tt.in, byFate, transform.Unique{Clean: tt.clean})).expect(t, "e", tt.want...)
		})
	}
}

// literal is a scope without the engine's files, for tests that run many times.
type literal []*etl.Record

func (literal) Entity() string { return "e" }

func (l literal) Records(context.Context, string) iter.Seq2[*etl.Result, error] {
	return func(yield func(*etl.Result, error) bool) {
		for _, r := range l {
			if !yield(&etl.Result{Record: r.Clone(), Outcome: etl.Planned}, nil) {
				return
			}
		}
	}
}

func TestUniqueNamesAreDistinctCleanAndStable(t *testing.T) {
	t.Parallel()
	name := rapid.SampledFrom([]string{"a", "A", "a-1", "a#1", "a-1-2", "a.x", "a-1.x", "\u00e9", "E\u0301", "a-very-long-name.x", "a-very-long-one.x"})
	rapid.Check(t, func(t *rapid.T) {
		var records []*etl.Record
		for _, id := range rapid.SliceOfDistinct(rapid.StringMatching(`[12aAé#/]{1,3}(-of-a-long-kind)?`), rapid.ID).Draw(t, "ids") {
			records = append(records, &etl.Record{ID: id, Path: rapid.SliceOfN(name, 1, 3).Draw(t, "path")})
		}
		paths := func(records literal) map[string]string {
			step, err := transform.Unique{Clean: strict}.Prepare(t.Context(), records)
			if err != nil {
				t.Fatal(err)
			}
			paths := map[string]string{}
			for _, r := range records {
				r = r.Clone()
				if err := step.Transform(t.Context(), r); err != nil {
					t.Fatal(err)
				}
				if name := r.Path[len(r.Path)-1]; strict(name) != name {
					t.Fatalf("%q is not clean", name)
				}
				paths[r.ID] = r.Path.String()
			}
			return paths
		}
		got := paths(records)
		fold := func(path string) string { return strings.ToLower(norm.NFC.String(path)) + "/" }
		for a, p := range got {
			for b, q := range got {
				if a != b && strings.HasPrefix(fold(p), fold(q)) {
					t.Fatalf("%s clashes with %s", p, q)
				}
			}
		}
		if again := paths(rapid.Permutation(records).Draw(t, "order")); !maps.Equal(got, again) {
			t.Fatalf("%v in one order, %v in another", got, again)
		}
	})
}
