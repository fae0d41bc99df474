package hierarchy_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/hierarchy"
	"github.com/waybill/waybill/transform"
)

var flatten = hierarchy.Flatten{Parent: "parent", Name: "name"}

func entity(name string, records []*etl.Record, steps ...etl.Preparer) etl.Entity {
	e := etl.Entity{Name: name, Source: etltest.Source(records...)}
	for i, step := range steps {
		e.Rules = append(e.Rules, etl.Named(fmt.Sprint("rule ", i+1), step))
	}
	return e
}

func folders(rows string, steps ...etl.Preparer) etl.Entity {
	var records []*etl.Record
	for _, n := range nodesOf(rows) {
		records = append(records, etltest.Record(n.ID, "parent", n.Parent, "name", n.Name))
	}
	return entity("folders", records, steps...)
}

// assets returns an entity whose records have these texts in the list "in".
func assets(step etl.Preparer, lists ...string) etl.Entity {
	var records []*etl.Record
	for i, list := range lists {
		records = append(records, etltest.Record(fmt.Sprint("a", i+1), "in", list))
	}
	return entity("assets", records, transform.Split("in", "|"), step)
}

func rewrite(rules string) hierarchy.Rewrite {
	return hierarchy.Rewrite{Store: storeOf("rules.txt", rules), Key: "rules.txt"}
}

// outcomes spells each record on one line: its path and refs, or why it has none.
func outcomes(results etltest.Results) []string {
	var lines []string
	for _, r := range results.Records {
		line := r.Path.String()
		for _, ref := range r.Refs {
			line += " " + ref.Name + "=" + ref.ID
		}
		if r.Outcome != etl.Planned {
			line = fmt.Sprintf("%s: %s", r.Outcome, r.Reason)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestOutcomes(t *testing.T) {
	refuse := etl.TransformerFunc(func(_ context.Context, r *etl.Record) error {
		if r.Get("name") == "bad" {
			return errors.New("no good")
		}
		return nil
	})
	library := folders("1,,a;2,1,x;3,,gone;4,9,lost;5,,old;6,,b", flatten, rewrite("/gone -> REMOVE\n/old -> /a/x"))
	byCategory := func(prefer ...hierarchy.Preference) etl.Preparer {
		return hierarchy.PlaceByCategory{From: "folders", Categories: "in", Prefer: prefer}
	}
	for _, tt := range []struct {
		name     string
		entities []etl.Entity
		want     []string
	}{{
		"Flatten alone keeps twins apart, and takes another mark for roots",
		[]etl.Entity{folders("2,0,a;1,,a", hierarchy.Flatten{Parent: "parent", Name: "name", Root: "0"})},
		[]string{"/a-2", "/a"},
	}, {
		"a cycle rejects what hangs below it",
		[]etl.Entity{folders("1,2,a;2,1,b;3,1,c;4,3,d", flatten, rewrite(""))},
		slices.Concat(
			slices.Repeat([]string{`rejected: the parents form a cycle: "1" -> "2" -> "1"`}, 2),
			slices.Repeat([]string{`rejected: an ancestor has no path: the parents form a cycle: "1" -> "2" -> "1"`}, 2)),
	}, {
		"a child shares the fate of its parent",
		[]etl.Entity{folders("1,,bad;2,1,x;3,,hidden;4,3,y", refuse, flatten, transform.ExcludeIf("name", "hidden"), rewrite(""))},
		[]string{
			"rejected: no good", `rejected: an ancestor has no path: "1" is rejected: no good`,
			`excluded: name is "hidden"`, `excluded: the ancestor "3" is excluded: name is "hidden"`,
		},
	}, {
		"rules match the legacy names of twins",
		[]etl.Entity{folders("1,,a;2,,a;3,2,x;4,2,y", flatten, rewrite("/a -> REMOVE\n/a/y -> /kept"))},
		append(slices.Repeat([]string{"excluded: removed by /a -> REMOVE"}, 3), "/kept"),
	}, {
		"refs follow a rewrite",
		[]etl.Entity{folders("1,,a;2,1,x;3,,b;4,,c;5,4,y;6,,d", hierarchy.Flatten{Parent: "parent", Name: "name", Refs: true},
			rewrite("/a/x -> /b/x\n/c -> /a\n/d -> /new/d"))},
		[]string{"/a", "/b/x parent=3", "/b", "/a merged=1", "/a/y parent=1",
			"rejected: its new parent /new is no record, so the sink cannot create it; add a row for it to the table"},
	}, {
		"a lifted root keeps its assets",
		[]etl.Entity{
			folders("1,,a;2,1,x", flatten, hierarchy.Rewrite{Rules: []hierarchy.Rule{{From: "/a", To: "/"}}, Refs: true}),
			assets(hierarchy.Place{From: "folders", Folder: "in"}, "1", "2"),
		},
		[]string{"/a1", "/x/a2"},
	}, {
		"an unknown parent's cause is named",
		[]etl.Entity{folders("1,NULL,a;2,1.0,b", flatten)},
		[]string{
			`rejected: "1" has the parent "NULL", which is not in the table; if that marks a root, empty it or set Flatten.Root`,
			`rejected: "2" has the parent "1.0", which is not in the table; there is a "1", so export the IDs as text, not as numbers`,
		},
	}, {
		"a list that was not split is named",
		[]etl.Entity{library, assets(hierarchy.Link{From: "folders", Categories: "in"}, "1;2")},
		[]string{`rejected: in: "1;2" is not in folders; it looks like a list, but no rule has split it at that separator`},
	}, {
		"an asset follows its folder",
		[]etl.Entity{library, assets(hierarchy.Place{From: "folders", Folder: "in", Refs: true}, "5", "3", "4", "7", "")},
		[]string{
			"/a/x/a1 parent=5", "excluded: its folder is excluded: removed by /gone -> REMOVE",
			`rejected: in: "4" is rejected in folders: "4" has the parent "9", which is not in the table`,
			`rejected: in: "7" is not in folders`, "rejected: in: is empty; set Else to give such records a folder",
		},
	}, {
		"Else takes assets without a folder",
		[]etl.Entity{library, assets(hierarchy.Place{From: "folders", Folder: "in", Else: etl.Path{"loose"}}, "")},
		[]string{"/loose/a1"},
	}, {
		"the first category that is left makes the folder",
		[]etl.Entity{library, assets(byCategory(), "3|6|2", "3", "6|7")},
		[]string{"/b/a1", "rejected: in: no category is left to choose a folder from; set Else to give such records one", `rejected: in: "7" is not in folders`},
	}, {
		"a preference settles the ties of the one before",
		[]etl.Entity{library, assets(byCategory(hierarchy.Under("A"), hierarchy.Shallowest), "6|2|1", "6|2", "6")},
		[]string{"/a/a1", "/a/x/a2", "/b/a3"},
	}} {
		t.Run(tt.name, func(t *testing.T) {
			if diff := cmp.Diff(tt.want, outcomes(etltest.Transform(t, tt.entities...))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWrongSettingsStopTheStage(t *testing.T) {
	for want, entities := range map[string][]etl.Entity{
		"needs the fields Parent and Name": {folders("1,,a", hierarchy.Flatten{})},
		`no record has the field "up"`:     {folders("1,,a", hierarchy.Flatten{Parent: "up", Name: "name"})},
		"Flatten must come before":         {folders("1,,a", hierarchy.Rewrite{})},
		"rules.txt:2: ":                    {folders("1,,a", flatten, rewrite("\nnonsense"))},
		"absent.txt":                       {folders("1,,a", flatten, hierarchy.Rewrite{Store: storeOf("x", ""), Key: "absent.txt"})},
		`"folders" have no paths`:          {folders("1,,a"), assets(hierarchy.Link{From: "folders", Categories: "in"}, "1")},
	} {
		if _, err := etltest.Try(t.Context(), entities...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRewriteWarnsOfRulesThatDoNothing(t *testing.T) {
	for name, tt := range map[string]struct {
		store etl.Store
		want  string
	}{
		"no file":       {storeOf("other.txt", ""), ""},
		"an empty file": {storeOf("rules.txt", ""), "rules.txt holds no rules"},
		"no match":      {storeOf("rules.txt", "/a -> /b\n/typo -> /c"), "rules.txt:2: /typo matches nothing"},
		"a backup":      {storeOf("rules.txt.bak", "/a -> /b"), ""},
	} {
		results := etltest.Transform(t, folders("1,,a", flatten, hierarchy.Rewrite{Store: tt.store, Key: "rules.txt", Optional: true}))
		if got := strings.Join(results.Warnings, "\n"); !strings.HasSuffix(got, tt.want) || (got == "") != (tt.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestAMislaidRuleFileStopsTheStage(t *testing.T) {
	stores := map[string]etl.Store{"gone does not exist": connector.Dir(filepath.Join(t.TempDir(), "gone"))}
	for _, key := range []string{"my-rules.txt.txt", "My-Rules.TXT", "my_rules.txt", "my rules (1).txt", "my-rules.csv", "my-rules.rtf", "my-rules"} {
		stores[`there is "`+key+`"`] = storeOf(key, "/a -> REMOVE")
	}
	for want, store := range stores {
		_, err := etltest.Try(t.Context(), folders("1,,a", flatten, hierarchy.Rewrite{Store: store, Key: "my-rules.txt", Optional: true}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMappingListsEveryNodeByLegacyPath(t *testing.T) {
	out := t.TempDir()
	e := folders("10,,b;9,,b;3,,a b;2,1,x/y;1,,a;4,,gone", flatten, rewrite("/gone -> REMOVE\n/a -> /"))
	e.Exports = []etl.Exporter{hierarchy.Mapping{Store: connector.Dir(out), Key: "map.csv", Column: "New", Root: "/dam"}}
	etltest.Run(t, &etl.Migration{Name: "test", Entities: []etl.Entity{e}})
	got, err := os.ReadFile(filepath.Join(out, "map.csv"))
	if err != nil {
		t.Fatal(err)
	}
	want := "Legacy ID,Legacy Path,New\n1,/a,/dam/\n2,/a/x\\/y,/dam/x\\/y\n3,/a b,/dam/a b\n9,/b,/dam/b\n10,/b,/dam/b-10\n4,/gone,\n"
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestMappingConforms(t *testing.T) {
	t.Parallel()
	connectortest.Exporter(t, hierarchy.Mapping{Store: connector.Dir(t.TempDir()), Key: "map.csv"})
}

func TestASinkGetsTheGeneratedIDOfEachParent(t *testing.T) {
	var created sync.Map
	e := folders("3,2,c;2,1,b;1,,a;4,,old;5,4,d", flatten, hierarchy.Rewrite{Rules: []hierarchy.Rule{{From: "/old", To: "/a/b"}}, Refs: true})
	e.Sink = etl.SinkFunc{Target: "test", Func: func(_ context.Context, item *etl.Item) (etl.Receipt, error) {
		if merged := item.Ref(hierarchy.MergedRef); merged.ID != "" {
			return etl.Receipt{ID: merged.ID, Adopted: true}, nil
		}
		id := item.Ref(hierarchy.ParentRef).ID + "." + item.ID
		created.Store(id, true)
		return etl.Receipt{ID: id}, nil
	}}
	if err := etltest.Open(t, &etl.Migration{Name: "test", Entities: []etl.Entity{e}}).Run(t.Context(), etl.RunOptions{}); err != nil {
		t.Fatal(err)
	}
	var got []string
	for id := range created.Range {
		got = append(got, fmt.Sprint(id))
	}
	if slices.Sort(got); !slices.Equal(got, []string{".1", ".1.2", ".1.2.3", ".1.2.5"}) {
		t.Errorf("the sink created %q", got)
	}
}
