package hierarchy

import (
	"cmp"
	"slices"

	"github.com/waybill/waybill/internal/names"
)

// name gives each spot a name that none of its siblings has.
func (t *Tree) name(clean func(string) string) error {
	taken := make(map[childKey]struct{}, len(t.spots))
	claim := func(parent int, key string) bool {
		before := len(taken)
		taken[childKey{parent, key}] = struct{}{}
		return len(taken) > before
	}
	// Spots are in order of ID among their siblings, but a node keeps its name
	// against a spot that is only implied.
	var waiting []*spot
	for _, implied := range []bool{false, true} {
		for i := range t.spots {
			s := &t.spots[i]
			if s.implied != implied {
				continue
			}
			if s.name = s.title; clean != nil {
				s.name = clean(s.title)
			}
			if s.name == "" || !claim(s.parent, names.Fold(s.name)) {
				waiting = append(waiting, s)
			}
		}
	}
	slices.SortStableFunc(waiting, func(a, b *spot) int { return cmp.Compare(a.owner, b.owner) })
	for _, s := range waiting {
		var err error
		s.name, err = names.Suffix(s.name, "", t.nodes[s.owner].ID, clean, func(key string) bool { return claim(s.parent, key) })
		if err != nil {
			return err
		}
	}
	return nil
}
