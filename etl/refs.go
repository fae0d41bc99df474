package etl

import (
	"fmt"
	"maps"
	"slices"

	"github.com/waybill/waybill/internal/dataset"
)

// orderByRefs gives each record a level below those that it refers to, in which
// order they are loaded. It rejects a record whose ref leads nowhere, with all
// that hangs below it.
func (p *planner) orderByRefs() error {
	if !p.hasRefs {
		return nil
	}
	g := refGraph{waits: map[int64]int{}, children: map[int64][]dataset.Ref{}, levels: map[int64]int{}, reasons: map[int64]string{}}
	for ref, err := range flatten(p.out.Refs(p.stored.Entity)) {
		if err != nil {
			return err
		}
		g.add(ref, p.ext.entities[ref.Entity-1].Name)
	}
	g.descend()
	var rows []dataset.Row
	for _, seq := range slices.Sorted(maps.Keys(g.reasons)) {
		rows = append(rows, dataset.Row{Seq: seq, Reason: g.reasons[seq]})
	}
	if err := p.reject(rows); err != nil {
		return err
	}
	return p.out.SetLevels(maps.All(g.levels))
}

// A refGraph holds the refs within one entity, by seq.
type refGraph struct {
	waits    map[int64]int // how many of a record's refs have no level yet
	children map[int64][]dataset.Ref
	levels   map[int64]int
	reasons  map[int64]string // why a record is rejected
}

func (g *refGraph) add(ref dataset.Ref, entity string) {
	switch {
	case ref.To == 0:
		g.reasons[ref.Seq] = fmt.Sprintf("its %s %q is not among the %s", ref.Name, ref.ID, entity)
	case ref.Outcome != "":
		g.reasons[ref.Seq] = fmt.Sprintf("its %s %q is %s", ref.Name, ref.ID, ref.Outcome)
	default:
		g.waits[ref.Seq]++
		g.children[ref.To] = append(g.children[ref.To], ref)
	}
}

// descend goes down from the records that wait for none. Those that it never
// reaches are in a cycle, or below one.
func (g *refGraph) descend() {
	var ready []int64
	for _, seq := range slices.Sorted(maps.Keys(g.children)) {
		if g.waits[seq] == 0 {
			ready = append(ready, seq)
		}
	}
	for ; len(ready) > 0; ready = ready[1:] {
		parent := ready[0]
		for _, ref := range g.children[parent] {
			g.levels[ref.Seq] = max(g.levels[ref.Seq], g.levels[parent]+1)
			if g.reasons[parent] != "" && g.reasons[ref.Seq] == "" {
				g.reasons[ref.Seq] = fmt.Sprintf("its %s %q is %s", ref.Name, ref.ID, Rejected)
			}
			if g.waits[ref.Seq]--; g.waits[ref.Seq] == 0 {
				ready = append(ready, ref.Seq)
			}
		}
	}
	for seq, waits := range g.waits {
		if waits > 0 && g.reasons[seq] == "" {
			g.reasons[seq] = "its refs lead into a cycle, so nothing can be loaded first"
		}
	}
}

// generations groups loaded records by their depth among each other, parents first.
func generations(records []standing) (groups [][]standing) {
	parents, depths := map[string][]string{}, map[string]int{}
	for _, s := range records {
		parents[s.id] = s.Parents
	}
	var depth func(id string) int
	depth = func(id string) int {
		if _, seen := depths[id]; !seen {
			depths[id] = 0 // ends a cycle, which a half-loaded change can make
			for _, parent := range parents[id] {
				depths[id] = max(depth(parent)+1, depths[id])
			}
		}
		return depths[id]
	}
	for _, s := range records {
		n := depth(s.id)
		for len(groups) <= n {
			groups = append(groups, nil)
		}
		groups[n] = append(groups[n], s)
	}
	return groups
}
