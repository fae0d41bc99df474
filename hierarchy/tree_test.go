package hierarchy_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/waybill/waybill/hierarchy"
)

// nodesOf reads "id,parent,name" rows that are separated by semicolons.
func nodesOf(rows string) []hierarchy.Node {
	var nodes []hierarchy.Node
	for row := range strings.SplitSeq(rows, ";") {
		cells := strings.SplitN(row, ",", 3)
		nodes = append(nodes, hierarchy.Node{ID: cells[0], Parent: cells[1], Name: cells[2]})
	}
	return nodes
}

type fataler interface{ Fatal(...any) }

func build(t fataler, nodes []hierarchy.Node, rules string, clean func(string) string) *hierarchy.Tree {
	set, err := hierarchy.ParseRules("rules.txt", strings.NewReader(rules))
	if err != nil {
		t.Fatal(err)
	}
	tree, err := hierarchy.Build(nodes, hierarchy.Options{Rules: set, Clean: clean})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// paths spells each node's target path, in the order of the rows.
func paths(tree *hierarchy.Tree, nodes []hierarchy.Node) string {
	var all []string
	for _, n := range nodes {
		switch e, _ := tree.Lookup(n.ID); {
		case e.Removed:
			all = append(all, "removed")
		case e.Problem != nil:
			all = append(all, "problem")
		default:
			all = append(all, e.Path.String())
		}
	}
	return strings.Join(all, ";")
}

func TestPaths(t *testing.T) {
	for _, tt := range []struct{ name, nodes, rules, want string }{
		{"a child can come first", "2,1,b;1,,a", "", "/a/b;/a"},
		{"padding is ignored", "1, , a ;2, 1,b", "", "/a;/a/b"},
		{"a slash stays in its name", "1,,Q1/Q2;2,,Q1／Q2;3,,Q1;4,3,Q2", "", `/Q1\/Q2;/Q1／Q2;/Q1;/Q1/Q2`},
		{"the lowest ID keeps the name", "10,,a;9,,A;11,10,x", "", "/a-10;/A;/a-10/x"},
		{"Unicode forms clash", "1,,caf\u00e9;2,,cafe\u0301", "", "/caf\u00e9;/cafe\u0301-2"},
		{"a real name beats a suffixed one", "1,,a;2,,a;3,,a-2", "", "/a;/a-2-2;/a-2"},
		{"a rule moves all below", "1,,a;2,1,x", "/A -> /b/c", "/b/c;/b/c/x"},
		{"only whole names match", "1,,old;2,,older", "/old -> REMOVE", "removed;/older"},
		{"case, form and spacing are ignored", "1,,Straße  Cafe\u0301", "/STRASSE caf\u00e9 -> /b", "/b"},
		{"a rule can name a slash", "1,,Q1/Q2;2,,Q1;3,2,Q2", `/q1\/q2 -> /H1\/H2`, `/H1\/H2;/Q1;/Q1/Q2`},
		{"the longest match wins", "1,,a;2,1,x;3,2,y", "/a/x -> /c\n/a -> /b", "/b;/c;/c/y"},
		{"a rule applies once", "1,,a;2,,b", "/a -> /b\n/b -> /a", "/b;/a"},
		{"a longer rule rescues", "1,,a;2,1,x;3,2,y;4,1,z", "/a -> REMOVE\n/a/x -> /a/x", "removed;/a/x;/a/x/y;removed"},
		{"a node can move below itself", "1,,a;2,1,x", "/a -> /a/old", "/a/old;/a/old/x"},
		{"a merge takes the spelling in place", "1,,old;2,1,X;3,,New;4,3,x;5,1,y", "/old -> /NEW", "/New;/New/x;/New;/New/x;/New/y"},
		{"two rules to one path merge", "1,,a;2,,b", "/a -> /c\n/b -> /C", "/c;/c"},
		{"renamed twins stay apart", "1,,a;2,,a;3,2,x", "/a -> /b", "/b;/b-2;/b-2/x"},
		{"twins below a move stay apart", "1,,a;2,1,x;3,1,x;4,,b", "/a -> /b", "/b;/b/x;/b/x-3;/b"},
		{"a rename keeps its own parent", "1,,a;2,,a;3,2,x", "/a/x -> /a/y", "/a;/a-2;/a-2/y"},
		{"a target means the first twin", "1,,a;2,,a;3,2,x;4,1,x;5,,z", "/z -> /a/x/z", "/a;/a-2;/a-2/x;/a/x;/a/x/z"},
		{"a root can be lifted away", "1,,root;2,1,a", "/root -> /", ";/a"},
		{"the whole tree can move", "1,,a;2,1,x;3,,b", "/ -> /legacy\n/b -> /b", "/legacy/a;/legacy/a/x;/b"},
		{"an expression has groups", "1,,Ev;2,1,2019;3,2,x;4,1,20190", `~ /ev/(\d{4}) -> /Years/${1}s`, "/Ev;/Years/2019s;/Years/2019s/x;/Ev/20190"},
		{"a group keeps a slash in its name", "1,,a;2,1,Q1/Q2", "~/a/([^/]+) -> /$1", `/a;/Q1\/Q2`},
		{"a plain rule beats an expression", "1,,a;2,,b", "~/. -> REMOVE\n/a -> /c", "/c;removed"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			nodes := nodesOf(tt.nodes)
			if got := paths(build(t, nodes, tt.rules, nil), nodes); got != tt.want {
				t.Errorf("got %s, want %s", got, tt.want)
			}
		})
	}
}

func TestNamesThatCleaningJoinsStayApart(t *testing.T) {
	clean := func(name string) string {
		name = strings.NewReplacer("/", "-", "#", "").Replace(name)
		return name[:min(len(name), 6)]
	}
	nodes := nodesOf("1,,Q1/Q2;2,,Q1-Q2;3,,#;4,,x")
	tree := build(t, nodes, "/x -> /Q1-Q2#/x", clean)
	if got, want := paths(tree, nodes), "/Q1-Q2;/Q1-Q-2;/-3;/Q1-Q-4/x"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if e, _ := tree.Lookup("1"); e.Titles.String() != `/Q1\/Q2` {
		t.Errorf("the title is %s", e.Titles)
	}
	if _, err := hierarchy.Build(nodes, hierarchy.Options{Clean: func(string) string { return "a" }}); err == nil {
		t.Error("no error when every name is cleaned to one")
	}
}

func TestProblemsNameAllThatHangsBelow(t *testing.T) {
	nodes := nodesOf("4,1,d;2,1,b;1,2,a;3,3,c;5,99,e;6,5,f;7,,g;7,,h;8,7,i;9,, ;10,9,j;,,k;11,,fine")
	tree := build(t, nodes, "", nil)
	var got []string
	for _, p := range tree.Problems() {
		got = append(got, fmt.Sprint(p, " ", p.Nodes, p.Below))
	}
	want := []string{
		`a node has no ID [] []`,
		`"5" has the parent "99", which is not in the table [5] [6]`,
		`several nodes have the ID "7" [7] [8]`,
		`"9" has no name [9] [10]`,
		`the parents form a cycle: "1" -> "2" -> "1" [1 2] [4]`,
		`the parents form a cycle: "3" -> "3" [3] []`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got, want := paths(tree, nodes), strings.Repeat("problem;", 12)+"/fine"; got != want {
		t.Errorf("got %s", got)
	}
}

func chain(length int, firstParent string) []hierarchy.Node {
	nodes := make([]hierarchy.Node, length)
	for i := range nodes {
		nodes[i] = hierarchy.Node{ID: strconv.Itoa(i + 1), Parent: strconv.Itoa(i), Name: "n"}
	}
	nodes[0].Parent = firstParent
	return nodes
}

func TestALongChainOrCycleIsOneShortProblem(t *testing.T) {
	for firstParent, want := range map[string]string{
		"":       `"101" lies deeper than the limit of 100 levels`,
		"100000": `"99992" -> 99990 more -> "1"`,
	} {
		problems := build(t, chain(100_000, firstParent), "", nil).Problems()
		if len(problems) != 1 || !strings.HasSuffix(problems[0].Error(), want) {
			t.Errorf("got %v, want %s", problems, want)
		}
	}
}

func TestUnusedRulesAreListed(t *testing.T) {
	tree := build(t, nodesOf("1,,a"), "/a -> /b\n/b -> /c\n~/z.* -> REMOVE", nil)
	if got := fmt.Sprint(tree.Unused()); got != "[/b -> /c ~/z.* -> REMOVE]" {
		t.Errorf("got %s", got)
	}
}

// The tree must agree with the plain reading of the rules, path by path.
func TestAnyTreeFollowsItsRulesInAnyRowOrder(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "A", "b", "c", "a-2"})
	path := rapid.Map(rapid.SliceOfN(name, 1, 3), func(p []string) string { return "/" + strings.Join(p, "/") })
	rapid.Check(t, func(t *rapid.T) {
		nodes := make([]hierarchy.Node, rapid.IntRange(1, 14).Draw(t, "size"))
		for i := range nodes {
			nodes[i] = hierarchy.Node{ID: strconv.Itoa(i + 1), Name: name.Draw(t, "name")}
			if parent := rapid.IntRange(0, i).Draw(t, "parent"); parent > 0 {
				nodes[i].Parent = strconv.Itoa(parent)
			}
		}
		targets := rapid.MapOfN(rapid.Map(path, strings.ToLower), rapid.OneOf(path, rapid.Just("REMOVE")), 0, 4).Draw(t, "rules")
		var lines []string
		for from, to := range targets {
			lines = append(lines, from+" -> "+to)
		}
		slices.Sort(lines)
		entries := build(t, nodes, strings.Join(lines, "\n"), nil).Entries()
		slices.Reverse(lines)
		shuffled := build(t, rapid.Permutation(nodes).Draw(t, "order"), strings.Join(lines, "\n"), nil).Entries()
		if diff := cmp.Diff(entries, shuffled); diff != "" {
			t.Fatal(diff)
		}
		unmoved := map[string]string{}
		for _, e := range entries {
			want, moved := e.Legacy.String(), false
			for depth := len(e.Legacy); depth > 0 && !moved; depth-- {
				var to string
				if to, moved = targets[strings.ToLower(e.Legacy[:depth].String())]; moved {
					want = to + e.Legacy[depth:].String()
				}
			}
			if e.Removed != strings.HasPrefix(want, "REMOVE") || !e.Removed && !strings.EqualFold(e.Titles.String(), want) {
				t.Fatalf("%s went to %s, want %s", e.Legacy, e.Titles, want)
			}
			if key := strings.ToLower(e.Path.String()); !moved {
				if other, ok := unmoved[key]; ok {
					t.Fatalf("%s and %s were merged by no rule", other, e.ID)
				}
				unmoved[key] = e.ID
			}
		}
	})
}

func BenchmarkBuildAMillionNodes(b *testing.B) {
	nodes := make([]hierarchy.Node, 1_000_000)
	for i := range nodes {
		id := (i*7919)%len(nodes) + 1 // every ID once, out of order
		nodes[i] = hierarchy.Node{ID: strconv.Itoa(id), Name: "Folder " + strconv.Itoa(id%9)}
		if id >= 10 {
			nodes[i].Parent = strconv.Itoa(id / 10)
		}
	}
	for b.Loop() {
		build(b, nodes, "/folder 1 -> /Folder 2/Old", strings.ToLower).Entries()
	}
}
