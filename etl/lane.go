package etl

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/dataset"
)

const (
	roleSink   = "sink"
	roleExport = "export"
)

// A lane is one entity's records, or its exports, at one location. Receipts
// belong to a lane. Its Number is 0 until its first event.
type lane struct {
	dataset.Lane
	sink  Sink  // for exports, an exportSink
	store Store // nil unless the sink is an ObjectSink
	// exports are those that the program now has in this lane.
	exports []Exporter
	// retired is set if the program no longer fills the lane, though it still
	// uses the location. All that the lane holds is then orphaned.
	retired bool
}

func newLane(entity, role string, sink Sink) *lane {
	l := &lane{Lane: dataset.Lane{Entity: entity, Location: sink.Location(), Role: role}, sink: sink}
	if s, ok := sink.(ObjectSink); ok {
		l.store = s.Target()
	}
	return l
}

type lanes []*lane

func (ls lanes) find(entity, role, location string) *lane {
	for _, l := range ls {
		if l.Entity == entity && l.Role == role && (location == "" || l.Location == location) {
			return l
		}
	}
	return nil
}

// sinkOf returns the lane of an entity's present sink, or nil.
func (ls lanes) sinkOf(entity string) *lane {
	if l := ls.find(entity, roleSink, ""); l != nil && !l.retired {
		return l
	}
	return nil
}

// lanes returns the program's lanes in the order of loading, then the retired ones.
func (w *Work) lanes() (lanes, error) {
	var ls lanes
	for _, e := range w.migration.Entities {
		if e.Sink != nil {
			ls = append(ls, newLane(e.Name, roleSink, e.Sink))
		}
		for _, x := range e.Exports {
			store, _ := x.Target()
			l := ls.find(e.Name, roleExport, store.Location())
			if l == nil {
				l = newLane(e.Name, roleExport, exportSink{store})
				ls = append(ls, l)
			}
			l.exports = append(l.exports, x)
		}
	}
	stored, err := w.ledger.Lanes()
	for _, s := range stored {
		if l := ls.find(s.Entity, s.Role, s.Location); l != nil {
			l.Number = s.Number
		} else if i := slices.IndexFunc(ls, func(l *lane) bool { return l.Location == s.Location }); i >= 0 {
			ls = append(ls, &lane{Lane: s, sink: ls[i].sink, store: ls[i].store, retired: true})
		}
	}
	return ls, err
}

func (l *lane) exportKeys() []string {
	keys := make([]string, len(l.exports))
	for i, x := range l.exports {
		_, keys[i] = x.Target()
	}
	return keys
}

// record appends events to a lane's history, durably.
func (w *Work) record(l *lane, events []dataset.Event) (err error) {
	if len(events) > 0 && l.Number == 0 {
		if l.Number, err = w.ledger.AddLane(l.Lane); err != nil {
			return err
		}
	}
	return w.ledger.Append(w.job, l.Number, events)
}

func (w *Work) stateIn(l *lane, id string) (state, error) {
	last, err := w.ledger.Last(l.Number, id)
	if err != nil {
		return state{}, err
	}
	return stateOf(last)
}

// heads returns what changes whenever anything happens in one of the lanes.
func (w *Work) heads(ls lanes) ([]string, error) {
	var heads []string
	for _, l := range ls {
		head, err := w.ledger.Head(l.Number)
		if err != nil {
			return nil, err
		}
		heads = append(heads, fmt.Sprint(head))
	}
	return heads, nil
}

// identity tells apart the sets of targets that a work folder has been pointed at.
func (ls lanes) identity() string {
	var texts []string
	for _, l := range ls {
		if !l.retired {
			texts = append(append(texts, l.Entity, l.Role, l.Location), l.exportKeys()...)
		}
	}
	return digestOf(texts...)
}

// A standing is a record's state in a lane, held against the transformation.
type standing struct {
	state
	id  string
	seq int64 // 0 if the transformation has no such record
	// digest is that of the planned version, or "" if none is planned.
	digest string
	// unwanted is set if the record is gone or excluded.
	unwanted bool
	// unclaimed are the keys that it holds and that its planned version does not want.
	unclaimed []string
	rejected  bool
}

// orphaned reports whether the record holds something that prune would remove.
// A rejected record keeps what it has, since its fault may be mended.
func (s standing) orphaned() bool {
	return !s.rejected && s.Kept == "" && (s.unwanted && s.holds() || len(s.unclaimed) > 0)
}

func (s standing) failed() bool { return s.digest != "" && s.Failed == s.digest }

// unsettled yields a lane's records, except those of a present sink that are
// loaded as planned and hold nothing else.
func (w *Work) unsettled(l *lane) iter.Seq2[[]standing, error] {
	if l.Role == roleExport || l.retired {
		return standings(w.ledger.States(l.Number), func(s *standing, _ dataset.Entry) error {
			if s.unwanted = !slices.Contains(l.exportKeys(), s.id); s.unwanted {
				s.unclaimed = s.keys()
			}
			return nil
		})
	}
	e, _ := w.plan.entity(l.Entity)
	return standings(w.ledger.Unsettled(l.Number, e.Entity), func(s *standing, e dataset.Entry) error {
		s.seq, s.rejected = e.Seq, e.Outcome == string(Rejected)
		s.unwanted = e.Seq == 0 || e.Outcome == string(Excluded)
		s.unclaimed = s.keys()
		if s.unwanted || s.rejected {
			return nil
		}
		var claims []string
		err := json.Unmarshal([]byte(e.Claims), &claims)
		s.digest, s.unclaimed = e.Digest, slices.DeleteFunc(s.unclaimed, func(key string) bool { return slices.Contains(claims, key) })
		return err
	})
}

func standings(entries iter.Seq2[[]dataset.Entry, error], complete func(*standing, dataset.Entry) error) iter.Seq2[[]standing, error] {
	return mapPages(entries, func(e dataset.Entry) (s standing, err error) {
		s.id = e.ID
		if s.state, err = stateOf(e.Last); err == nil {
			err = complete(&s, e)
		}
		return s, err
	})
}
