package hierarchy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/waybill/waybill/etl"
)

// A spot is one node of the target tree.
type spot struct {
	parent, depth int
	title, name   string
	// owner is the node that makes the spot. If the spot is implied, only a
	// rule's target names it, and owner is the node that needed it first.
	owner   int
	implied bool
}

// An address is a path as rules see it, without case and spacing. Equal
// siblings are separate nodes at one address, before the rules and after them.
type address struct {
	parent, depth int
	spelling      string // as a rule's target has it
	rule          *rule  // the plain rule that matches here
	// natives is the legacy address of the nodes that stay apart here. Nodes
	// from anywhere else were sent onto them, and merge with host.
	natives int
	host    int // the spot that this address stands for
}

// top is the address "/".
const top = 0

// A journey is one node's way from its legacy address to its new one.
type journey struct {
	from, to int
	title    string
}

type reshaper struct {
	*Tree
	addresses []address
	children  map[childKey]int
	journeys  []journey
}

type childKey struct {
	parent int
	name   string
}

// reshape applies the rules, and gives each remaining node its spot.
func (t *Tree) reshape(rules *Rules) {
	r := reshaper{
		Tree:      t,
		addresses: append(make([]address, 0, len(t.order)+1), address{parent: none, host: none}),
		children:  make(map[childKey]int, len(t.order)),
		journeys:  make([]journey, len(t.nodes)),
	}
	r.route(cmp.Or(rules, &Rules{}))

	var staying []int
	for i := range t.nodes {
		if n, j := &t.nodes[i], r.journeys[i]; n.problem == nil && n.removal == nil && j.to != top {
			staying = append(staying, i)
			if at := &r.addresses[j.to]; at.natives == none || j.from == j.to {
				at.natives = j.from
			}
		}
	}
	// Level by level, so that every parent has its spot before its children.
	levels := map[int][]int{}
	for _, i := range staying {
		depth := r.addresses[r.journeys[i].to].depth
		levels[depth] = append(levels[depth], i)
	}
	t.spots = make([]spot, 0, len(staying))
	for _, depth := range slices.Sorted(maps.Keys(levels)) {
		r.settleLevel(levels[depth])
	}
}

// route finds each node's journey, or the rule that removes it.
func (r *reshaper) route(rules *Rules) {
	for _, rule := range rules.plain {
		at := r.resolve(rule.from, false)
		r.addresses[at].rule = rule
	}
	used := map[*rule]bool{}
	for _, i := range r.order {
		n, j := &r.nodes[i], &r.journeys[i]
		above := journey{from: top, to: top}
		if n.parent != none {
			above, n.removal = r.journeys[n.parent], r.nodes[n.parent].removal
		}
		j.from, j.title = r.child(above.from, n.Name), n.Name
		switch match, target := r.match(rules, i); {
		case match != nil && match.remove:
			used[match], n.removal = true, match
		case match != nil:
			used[match], n.removal = true, nil
			j.to = r.resolve(target, true)
			if len(target) > 0 {
				j.title = target[len(target)-1]
			}
		case n.removal != nil:
		case above.to == above.from:
			j.to = j.from
		default:
			j.to = r.child(above.to, n.Name)
		}
	}
	for _, rule := range rules.all {
		if !used[rule] {
			r.unused = append(r.unused, rule.Rule)
		}
	}
}

// match returns the rule that names a node itself, if any, and where it sends it.
func (r *reshaper) match(rules *Rules, i int) (*rule, etl.Path) {
	if plain := r.addresses[r.journeys[i].from].rule; plain != nil {
		return plain, plain.to
	}
	if len(rules.patterns) > 0 {
		if pattern, target := rules.matchPattern(r.legacyPath(i)); pattern != nil {
			return pattern, target
		}
	}
	// The rule for "/" has no node of its own, so it names each root.
	if whole := r.addresses[top].rule; whole != nil && r.nodes[i].parent == none {
		return whole, append(slices.Clip(whole.to), r.nodes[i].Name)
	}
	return nil, nil
}

func (r *reshaper) child(parent int, name string) int {
	key := childKey{parent, matchKey(name)}
	at, ok := r.children[key]
	if !ok {
		at = len(r.addresses)
		r.children[key] = at
		r.addresses = append(r.addresses, address{parent: parent, depth: r.addresses[parent].depth + 1, natives: none, host: none})
	}
	return at
}

// resolve returns the address of a path. Where targets spell one name in
// several ways, the first in byte order counts, which prefers capitals.
func (r *reshaper) resolve(path etl.Path, isTarget bool) int {
	at := top
	for _, name := range path {
		at = r.child(at, name)
		if a := &r.addresses[at]; isTarget && (a.spelling == "" || name < a.spelling) {
			a.spelling = name
		}
	}
	return at
}

// settleLevel gives spots to the nodes of one target level, which come by ID.
func (r *reshaper) settleLevel(level []int) {
	for _, i := range level {
		j := r.journeys[i]
		at := &r.addresses[j.to]
		if j.from != at.natives {
			continue
		}
		parent := r.newParent(i)
		r.nodes[i].spot = len(r.spots)
		r.spots = append(r.spots, spot{parent: parent, depth: at.depth, title: j.title, owner: i})
		// "/a/x" means the x in the first a, even if another a has an older x.
		if first := r.addresses[at.parent].host; at.host == none || parent == first && r.spots[at.host].parent != first {
			at.host = r.nodes[i].spot
		}
	}
	for _, i := range level {
		if r.nodes[i].spot == none {
			r.nodes[i].spot = r.addresses[r.journeys[i].to].host
		}
	}
}

// newParent returns the spot above a node. A node that is only renamed keeps
// its own parent, even if that has equal siblings.
func (r *reshaper) newParent(i int) int {
	above := r.addresses[r.journeys[i].to].parent
	if p := r.nodes[i].parent; p != none && r.nodes[p].removal == nil && r.journeys[p].to == above {
		return r.nodes[p].spot
	}
	return r.hostOf(above, i)
}

// hostOf returns the spot of an address, and implies one if no node is there.
func (r *reshaper) hostOf(at, neededBy int) int {
	a := &r.addresses[at]
	if at != top && a.host == none {
		parent := r.hostOf(a.parent, neededBy)
		a.host = len(r.spots)
		r.spots = append(r.spots, spot{parent: parent, depth: a.depth, title: a.spelling, owner: neededBy, implied: true})
	}
	return a.host
}
