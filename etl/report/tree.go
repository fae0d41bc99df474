package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// A tree keeps so many nodes, so deep. The rest count towards an ancestor.
const (
	mostNodes = 100_000
	deepest   = 16
)

// A tree counts records by their paths.
type tree struct {
	root  node
	nodes int
}

type node struct {
	name string
	// records counts those at and below the node, and unlisted those among
	// them whose next node was not kept.
	records, unlisted int64
	children          map[string]*node
}

// add counts a record at its path, or in its folder if it is a file.
func (t *tree) add(path etl.Path, isFile bool) {
	if len(path) == 0 {
		return
	}
	if isFile {
		path = path[:len(path)-1]
	}
	at := &t.root
	at.records++
	for depth, name := range path {
		child := at.children[name]
		if child == nil && (t.nodes >= mostNodes && depth > 1 || t.nodes >= 2*mostNodes || depth == deepest) {
			at.unlisted++
			return
		}
		if child == nil {
			if at.children == nil {
				at.children = map[string]*node{}
			}
			child = &node{name: strings.Clone(name)}
			at.children[child.name] = child
			t.nodes++
		}
		at = child
		at.records++
	}
}

// A branch is a node as the page shows it.
type branch struct {
	Name     string
	Records  int64
	Children []*branch
	// Hidden counts the records below it that no child shows.
	Hidden int64
	Open   bool
}

// outline returns the top of the tree, with at most so many nodes. Of many
// siblings it keeps the largest.
func (t *tree) outline(nodes int) *branch {
	const mostSiblings, openRows = 50, 40
	type visit struct {
		*node
		*branch
	}
	top := &branch{Records: t.root.records}
	queue, rows := []visit{{&t.root, top}}, 0
	for ; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		children := slices.SortedFunc(maps.Values(v.children), func(a, b *node) int {
			return cmp.Or(cmp.Compare(b.records, a.records), cmp.Compare(a.name, b.name))
		})
		shown := children[:min(len(children), mostSiblings, nodes)]
		v.Hidden = v.unlisted
		for _, n := range children[len(shown):] {
			v.Hidden += n.records
		}
		slices.SortFunc(shown, func(a, b *node) int { return cmp.Compare(a.name, b.name) })
		for _, n := range shown {
			b := &branch{Name: human.Clip(n.name, longestText/4), Records: n.records}
			v.Children, queue = append(v.Children, b), append(queue, visit{n, b})
		}
		nodes, rows = nodes-len(shown), rows+len(shown)
		v.Open = rows <= openRows && len(shown) > 0
	}
	return top
}

// trees are an entity's paths before and after its rules.
type trees struct {
	before, after tree
	// FirstRule made the paths of before, if the source gave none.
	FirstRule string
	// Moved counts the planned records whose path differs between the two,
	// and Dropped those that are in the first alone.
	Moved, Dropped int64
}

func (t *trees) add(r *etl.Result, changes []etl.Change) {
	first := r.Path
	if i := slices.IndexFunc(changes, func(c etl.Change) bool { return c.Field == etl.PathField }); i >= 0 {
		if first = human.Path(changes[i].Old); len(first) == 0 {
			first, t.FirstRule = human.Path(changes[i].New), cmp.Or(t.FirstRule, changes[i].Rule)
		}
	}
	isFile := len(r.Contents) > 0
	t.before.add(first, isFile)
	switch {
	case r.Outcome == etl.Planned:
		if t.after.add(r.Path, isFile); !slices.Equal(first, r.Path) {
			t.Moved++
		}
	case len(first) > 0:
		t.Dropped++
	}
}

// Before returns the first tree, or nil if it tells nothing that the second does not.
func (t *trees) Before(nodes int) *branch {
	if t.Moved+t.Dropped == 0 {
		return nil
	}
	return t.before.outline(nodes)
}

// After returns the tree of the planned records.
func (t *trees) After(nodes int) *branch { return t.after.outline(nodes) }

// Branches reports whether there is any tree to show.
func (t *trees) Branches() bool { return t.before.nodes+t.after.nodes > 0 }
