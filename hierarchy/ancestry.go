package hierarchy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/etl"
)

// A Problem leaves some nodes, and all that hangs below them, without a path:
// a cycle, an unknown parent, a repeated or empty ID, an empty name, or a depth
// over [MaxDepth].
type Problem struct {
	// Nodes are the IDs at fault, such as the members of a cycle.
	Nodes []string
	// Below are the IDs of all their descendants.
	Below []string

	reason   string
	excluded bool // the node at fault was left out on purpose
}

// Error says what is wrong, and with which nodes.
func (p *Problem) Error() string { return p.reason }

// climbing is the depth of a node while link follows its parents.
// The members of a cycle keep it.
const climbing = -1

// link finds each node's parent and depth, or its problem.
func (t *Tree) link() {
	t.index = make(map[string]int, len(t.nodes))
	for i := range t.nodes {
		t.nodes[i].parent, t.nodes[i].spot = none, none
		t.index[t.nodes[i].ID] = i
	}
	for i := range t.nodes {
		t.examine(i)
	}
	t.order = make([]int, 0, len(t.nodes))
	var trail []int
	for i := range t.nodes {
		at := i
		for ; at != none && t.nodes[at].depth == 0 && t.nodes[at].problem == nil; at = t.nodes[at].parent {
			t.nodes[at].depth = climbing
			trail = append(trail, at)
		}
		if at != none && t.nodes[at].depth == climbing && t.nodes[at].problem == nil {
			start := slices.Index(trail, at)
			t.blameCycle(trail[start:])
			trail = trail[:start]
		}
		for _, n := range slices.Backward(trail) {
			t.settle(n)
		}
		trail = trail[:0]
	}
}

// examine finds what is wrong with a node by itself, or else its parent.
func (t *Tree) examine(i int) {
	n := &t.nodes[i]
	parent, known := find(t.index, n.Parent)
	switch {
	case i > 0 && t.nodes[i-1].ID == n.ID:
		n.problem = t.nodes[i-1].problem
	case strings.TrimSpace(n.ID) == "":
		t.blame("a node has no ID", i)
	case t.index[n.ID] != i:
		t.blame(fmt.Sprintf("several nodes have the ID %q", n.ID), i)
	case n.dropped != nil:
		t.blame(fmt.Sprintf("%q is %s: %s", n.ID, n.dropped.Outcome, n.dropped.Reason), i)
		n.problem.excluded = n.dropped.Outcome == etl.Excluded
	case n.Name == "":
		t.blame(fmt.Sprintf("%q has no name", n.ID), i)
	case strings.TrimSpace(n.Parent) == "":
	case !known:
		advice := nearMiss(t.index, n.Parent)
		if looksLikeNoParent(n.Parent) {
			advice = "; if that marks a root, empty it or set Flatten.Root"
		}
		t.blame(fmt.Sprintf("%q has the parent %q, which is not in the table%s", n.ID, n.Parent, advice), i)
	default:
		n.parent = parent
	}
}

// settle gives a node its depth, or the problem of its settled parent.
func (t *Tree) settle(i int) {
	n := &t.nodes[i]
	n.depth = 1
	if n.parent != none {
		parent := &t.nodes[n.parent]
		n.depth, n.problem = parent.depth+1, parent.problem
	}
	switch {
	case n.problem != nil:
		n.problem.Below = append(n.problem.Below, n.ID)
	case n.depth > MaxDepth:
		t.blame(fmt.Sprintf("%q lies deeper than the limit of %d levels", n.ID, MaxDepth), i)
	default:
		t.order = append(t.order, i)
	}
}

func (t *Tree) blame(reason string, nodes ...int) {
	p := &Problem{reason: reason}
	for _, i := range nodes {
		t.nodes[i].problem = p
		p.Nodes = append(p.Nodes, t.nodes[i].ID)
	}
	t.problems = append(t.problems, p)
}

// blameCycle reports a cycle from its lowest ID on. Each member is followed by its parent.
func (t *Tree) blameCycle(members []int) {
	const shown = 10
	first := slices.Index(members, slices.Min(members))
	members = slices.Concat(members[first:], members[:first])
	var steps []string
	for _, i := range members[:min(shown, len(members))] {
		steps = append(steps, strconv.Quote(t.nodes[i].ID))
	}
	if len(members) > shown {
		steps = append(steps, fmt.Sprintf("%d more", len(members)-shown))
	}
	t.blame("the parents form a cycle: "+strings.Join(append(steps, steps[0]), " -> "), members...)
}
