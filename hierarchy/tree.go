package hierarchy

import (
	"slices"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// MaxDepth is how many levels a legacy tree can have. Deeper nodes have a [Problem].
const MaxDepth = 100

// A Node is one row of a legacy table. An empty Parent marks a root.
type Node struct{ ID, Parent, Name string }

// Options say how [Build] reshapes a tree. The zero value leaves it as it is.
type Options struct {
	// Rules move and remove nodes.
	Rules *Rules
	// Clean, if set, makes a name fit for the target. Siblings whose names then
	// clash, in any letter case, get their ID added, all but the lowest. If it
	// cuts long names, room is made for the ID.
	Clean func(name string) string
}

// An Entry is what became of one node.
type Entry struct {
	ID string
	// Legacy holds the legacy names from the root down.
	Legacy etl.Path
	// Path is the node's place in the target. It is shared only by nodes that
	// a rule merged, and empty for one that a rule sent to "/".
	Path etl.Path
	// Titles is Path as people know it, before names were cleaned or suffixed.
	Titles etl.Path
	// Removed is set if a rule removed the node, which then has no Path.
	Removed bool
	// Problem is set if the node has no path at all, not even a legacy one.
	Problem *Problem
}

// A Tree holds the legacy path and the target path of each node.
// It is immutable, and safe for concurrent use.
type Tree struct {
	// nodes are sorted by ID, so the lower index is the lower ID.
	nodes    []node
	index    map[string]int
	order    []int // the nodes that have a path, parents first
	spots    []spot
	problems []*Problem
	unused   []Rule
}

// none stands for an absent index: no parent, no rule, the top of the tree.
const none = -1

type node struct {
	Node
	dropped *etl.Result // the record, if an earlier rule excluded or rejected it
	parent  int
	depth   int
	problem *Problem
	removal *rule
	spot    int
}

// Build works out the path of every node. The nodes can come in any order.
// Those that have no way to a root do not stop it: see [Tree.Problems].
// It fails only if opts.Clean leaves no way to tell two siblings apart.
func Build(nodes []Node, opts Options) (*Tree, error) {
	all := make([]node, len(nodes))
	for i, n := range nodes {
		all[i].Node = n
	}
	return build(all, opts)
}

func build(nodes []node, opts Options) (*Tree, error) {
	for i := range nodes {
		nodes[i].Name = names.Trim(nodes[i].Name)
	}
	slices.SortFunc(nodes, func(a, b node) int { return names.Compare(a.ID, b.ID) })
	t := &Tree{nodes: nodes}
	t.link()
	t.reshape(opts.Rules)
	if err := t.name(opts.Clean); err != nil {
		return nil, err
	}
	return t, nil
}

// Lookup returns the entry of the node with this ID.
func (t *Tree) Lookup(id string) (Entry, bool) {
	i, ok := t.index[id]
	if !ok {
		return Entry{}, false
	}
	return t.entry(i), true
}

// Entries returns one entry for each node, sorted by legacy path and then ID.
func (t *Tree) Entries() []Entry {
	entries := make([]Entry, len(t.nodes))
	for i := range entries {
		entries[i] = t.entry(i)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return byLegacyPath(&a, &b) })
	return entries
}

// Problems returns each reason why nodes have no path.
func (t *Tree) Problems() []*Problem { return slices.Clone(t.problems) }

// Unused returns the rules that decided the place of no node.
func (t *Tree) Unused() []Rule { return slices.Clone(t.unused) }

func byLegacyPath(a, b *Entry) int {
	if c := slices.Compare(a.Legacy, b.Legacy); c != 0 {
		return c
	}
	return names.Compare(a.ID, b.ID)
}

func (t *Tree) entry(i int) Entry {
	n := &t.nodes[i]
	e := Entry{ID: n.ID, Problem: n.problem, Removed: n.removal != nil}
	if n.problem != nil {
		return e
	}
	e.Legacy = t.legacyPath(i)
	if e.Removed || n.spot == none {
		return e
	}
	depth := t.spots[n.spot].depth
	e.Path, e.Titles = make(etl.Path, depth), make(etl.Path, depth)
	for s := n.spot; s != none; s = t.spots[s].parent {
		depth--
		e.Path[depth], e.Titles[depth] = t.spots[s].name, t.spots[s].title
	}
	return e
}

func (t *Tree) legacyPath(i int) etl.Path {
	path := make(etl.Path, t.nodes[i].depth)
	for ; i != none; i = t.nodes[i].parent {
		path[t.nodes[i].depth-1] = t.nodes[i].Name
	}
	return path
}
