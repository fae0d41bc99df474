package etl

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
)

// rejectDuplicates rejects every record that shares its ID, since nothing tells which is right.
func (x *extraction) rejectDuplicates(e storedEntity) error {
	if !x.repeats[e.Name] {
		return nil
	}
	written := volume{Records: &x.out.Records, decoder: x.encoder.decoder()}
	for dup, err := range flatten(x.out.Duplicates(e.Entity)) {
		if err != nil {
			return err
		}
		seqs, err := x.out.Find(e.Entity, dup.ID)
		if err != nil {
			return err
		}
		var places []string
		for _, seq := range seqs[:min(len(seqs), maxNamed)] {
			r, err := written.at(e, seq)
			if err != nil {
				return err
			}
			if r.Origin == (Origin{}) {
				r.Origin.Line = int(seq - e.First + 1)
			}
			places = append(places, r.Origin.String())
		}
		if dup.Count > maxNamed {
			places = append(places, "and more")
		}
		reason := fmt.Sprintf("%d records have the ID %q: %s", dup.Count, dup.ID, strings.Join(places, ", "))
		if err := x.out.RejectID(e.Entity, dup.ID, bySource, reason); err != nil {
			return err
		}
	}
	return nil
}

// A sieve shows that IDs are all distinct, which spares a look through the index.
// It keeps a hash of each, until it has no more room.
type sieve struct {
	seed   maphash.Seed
	hashes []uint64
}

const sieveRoom = 2 << 20

func (s *sieve) add(id string) {
	if len(s.hashes) < sieveRoom {
		s.hashes = append(s.hashes, maphash.String(s.seed, id))
	}
}

func (s *sieve) mayRepeat() bool {
	n := len(s.hashes)
	slices.Sort(s.hashes)
	return n == sieveRoom || len(slices.Compact(s.hashes)) < n
}
