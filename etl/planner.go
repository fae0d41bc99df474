package etl

import (
	"fmt"
	"hash"
	"slices"

	"github.com/waybill/waybill/internal/dataset"
)

// A planner holds one entity's results against its sink and exports, so that
// what they cannot take is rejected before the first upload.
type planner struct {
	*transformation
	entity   Entity
	stored   storedEntity
	checkers []Checker
	place    *place // where the sink claims names, or nil

	fields  fieldCounter
	sum     hash.Hash // over every record and outcome
	hasRefs bool
}

func (t *transformation) newPlanner(e Entity, stored storedEntity) *planner {
	p := &planner{transformation: t, entity: e, stored: stored}
	if c, ok := e.Sink.(Checker); ok {
		p.checkers = append(p.checkers, c)
	}
	for _, x := range e.Exports {
		if c, ok := x.(Checker); ok {
			p.checkers = append(p.checkers, c)
		}
	}
	switch s := e.Sink.(type) {
	case ObjectSink:
		p.place = t.placeAt(s.Location(), traitsOf(s.Target()))
	case Claimer:
		p.place = t.placeAt(e.Sink.Location(), Traits{})
	}
	return p
}

// add checks the result that was just written, with this body, and may reject it.
func (p *planner) add(w *writer, r *Result, body []byte) error {
	var files []File
	if r.Outcome == Planned {
		claims, refs := len(w.Claims), len(w.Refs)
		err := guard(func() (err error) {
			files, err = p.check(w.seq, r.Record, body, w.Block)
			return err
		})
		if IsFatal(err) {
			return err
		}
		if err != nil {
			w.Claims, w.Refs = w.Claims[:claims], w.Refs[:refs]
			r.Outcome, r.Rule, r.Reason = Rejected, byTarget, err.Error()
		} else if err := p.fields.add(r.Record, p.encoder.last); err != nil {
			return err
		}
	}
	if p.entity.Sink != nil {
		w.IDs, w.Digests = append(w.IDs, r.ID), append(w.Digests, recordDigest(body, p.encoder.last.namesSum, files))
	}
	return nil
}

// check returns the record's files, and adds its claims and refs to out.
func (p *planner) check(seq int64, r *Record, body []byte, out *dataset.Block) (files []File, err error) {
	if err := checkText(r, body); err != nil {
		return nil, err
	}
	for _, c := range p.checkers {
		if err := c.Check(r); err != nil {
			return nil, err
		}
	}
	var keys []string
	switch s := p.entity.Sink.(type) {
	case ObjectSink:
		files, err = s.Files(r)
		for _, f := range files {
			keys = append(keys, f.Key)
		}
	case Claimer:
		keys = make([]string, 1)
		keys[0], err = s.Claim(r)
	}
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		claim, err := p.place.claim(seq, key)
		if err != nil {
			return nil, err
		}
		out.Claims = append(out.Claims, claim)
	}
	return files, p.addRefs(seq, r, out)
}

func (p *planner) addRefs(seq int64, r *Record, out *dataset.Block) error {
	for _, ref := range r.Refs {
		i := slices.IndexFunc(p.migration.Entities, func(e Entity) bool { return e.Name == ref.Entity })
		if i < 0 || i > len(p.done) {
			return Fatal(fmt.Errorf("record %q refers to the entity %q, which is neither this one nor an earlier one", r.ID, ref.Entity))
		}
		other, _ := p.ext.entity(ref.Entity)
		out.Refs, p.hasRefs = append(out.Refs, dataset.Ref{Seq: seq, Entity: other.Number, ID: ref.ID, Name: ref.Name}), true
	}
	return nil
}

// reject rejects records that were stored as planned.
func (p *planner) reject(rows []dataset.Row) error {
	for i := range rows {
		rows[i].Outcome, rows[i].Rule = string(Rejected), byTarget
	}
	hashOutcomes(p.sum, p.stored.Entity, rows)
	return p.out.Drop(rows)
}
