package etl

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// An address spells a store's object, or with the key "" the store, so that one
// store can be seen to lie inside another.
type address struct{ path, query string }

func addressOf(location, key string) (a address) {
	if a.path = filepath.ToSlash(location); strings.Contains(location, "://") {
		a.path, a.query, _ = strings.Cut(location, "?")
	}
	a.path = strings.TrimSuffix(a.path, "/") + "/" + key
	return a
}

// holds reports whether b is a, or lies inside the store a.
func (a address) holds(b address) bool {
	return a == b || a.query == b.query && strings.HasSuffix(a.path, "/") && strings.HasPrefix(b.path, a.path)
}

// inSource reports whether an object lies where the migration reads.
func (w *Work) inSource(object address) bool {
	for location := range w.stores {
		if addressOf(location, "").holds(object) {
			return true
		}
	}
	return slices.ContainsFunc(slices.Concat(w.base.entities, w.plan.entities), func(e storedEntity) bool {
		return slices.ContainsFunc(e.Inputs, func(in Input) bool { return addressOf(in.Store, in.Key) == object })
	})
}

// ownPlaces are where the migration writes, inside a store that it reads.
type ownPlaces []address

func (w *Work) ownPlaces() (own ownPlaces) {
	dir, _ := filepath.EvalSymlinks(w.Dir()) // it is open, so it is there
	written := []address{addressOf(dir, "")}
	for _, e := range w.migration.Entities {
		if s, ok := e.Sink.(ObjectSink); ok {
			written = append(written, addressOf(s.Location(), ""))
		}
		for _, x := range e.Exports {
			store, key := x.Target()
			written = append(written, addressOf(store.Location(), key))
		}
	}
	for location := range w.stores {
		for _, place := range written {
			if source := addressOf(location, ""); source != place && source.holds(place) {
				own = append(own, place)
			}
		}
	}
	return own
}

// leavesOut reports whether r is one of the migration's own files, come up in a
// listing. Those are no legacy data, and each run would migrate the last one's.
func (own ownPlaces) leavesOut(ctx context.Context, r *Record) bool {
	if len(own) == 0 || r == nil || len(r.Contents) != 1 || !strings.HasSuffix(r.Contents[0].Key, r.ID) {
		return false
	}
	file := addressOf(r.Contents[0].Store, r.Contents[0].Key)
	i := slices.IndexFunc(own, func(place address) bool { return place.holds(file) })
	if i >= 0 {
		Warn(ctx, "left out %s, which this migration writes itself", own[i].path)
	}
	return i >= 0
}
