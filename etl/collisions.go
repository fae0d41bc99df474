package etl

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/dataset"
	"github.com/waybill/waybill/internal/names"
)

// A place is a target in which records and exports claim names.
type place struct {
	number  int64
	traits  Traits
	folders map[string]string // the spelling of each folder, if the target folds names
}

func (t *transformation) placeAt(location string, traits Traits) *place {
	if t.places[location] == nil {
		t.places[location] = &place{int64(len(t.places)), traits, map[string]string{}}
	}
	return t.places[location]
}

// fold returns key as a target with these traits compares it.
func fold(traits Traits, key string) string {
	if traits.FoldsNames {
		return names.Fold(key)
	}
	return key
}

func checkKey(traits Traits, key string) error {
	switch {
	case key == "":
		return errors.New("the key is empty")
	case !utf8.ValidString(key):
		return fmt.Errorf("the key %q is not valid UTF-8 text", key)
	case traits.CheckKey != nil:
		return traits.CheckKey(key)
	}
	return nil
}

func (p *place) claim(seq int64, key string) (dataset.Claim, error) {
	claim := dataset.Claim{Seq: seq, Place: p.number, Key: key, Folded: fold(p.traits, key)}
	if err := checkKey(p.traits, key); err != nil || !p.traits.FoldsNames || !p.traits.HasFolders {
		return claim, err
	}
	for end := strings.LastIndexByte(key, '/'); end > 0; end = strings.LastIndexByte(key[:end], '/') {
		folder := key[:end]
		if first, ok := p.folders[names.Fold(folder)]; !ok {
			p.folders[names.Fold(folder)] = folder
		} else if first != folder {
			return claim, fmt.Errorf("the target takes the folder %q for %q; a rule must spell them alike, or keep them apart", folder, first)
		}
	}
	return claim, nil
}

// claimExports reserves the exports' keys, before any record claims one.
func (t *transformation) claimExports() error {
	var claims []dataset.Claim
	owners := map[[2]string]string{}
	for _, e := range t.migration.Entities {
		for _, x := range e.Exports {
			store, key := x.Target()
			claim, err := t.placeAt(store.Location(), traitsOf(store)).claim(0, key)
			if err != nil {
				return fmt.Errorf("the export %q of %s: %w", key, e.Name, err)
			}
			name := [2]string{store.Location(), claim.Folded}
			if owner, ok := owners[name]; ok {
				return fmt.Errorf("two exports, of %s and of %s, write %q in %s", owner, e.Name, key, store.Location())
			}
			owners[name], claims = e.Name, append(claims, claim)
		}
	}
	return t.out.AddClaims(claims)
}

// rejectClashes rejects the records that claim one name. An export or an
// earlier entity keeps its name; within the entity nobody does.
func (p *planner) rejectClashes() error {
	if p.place == nil {
		return nil
	}
	if err := p.out.IndexClaims(); err != nil {
		return err
	}
	for clashes, err := range p.out.Clashes(p.stored.Entity, p.place.traits.HasFolders) {
		if err != nil {
			return err
		}
		rows := make([]dataset.Row, len(clashes))
		for i, c := range clashes {
			other := fmt.Sprintf("record %q", c.OtherID)
			switch c.OtherSeq {
			case 0:
				other = "an export"
			case c.Seq:
				other = "another of its own files"
			}
			if c.OtherKey != c.Key {
				other = fmt.Sprintf("%q of %s", c.OtherKey, other)
			}
			rows[i] = dataset.Row{Seq: c.Seq, Reason: fmt.Sprintf("its name %q clashes with %s in the target; a rule must make the names unique", c.Key, other)}
		}
		if err := p.reject(rows); err != nil {
			return err
		}
	}
	return nil
}
