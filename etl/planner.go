package etl

import (
	"context"
	"fmt"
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
	writer  *writer // of the last pass
	hasRefs bool
}

func (t *transformation) newPlanner(e Entity, stored storedEntity) *planner {
	p := &planner{transformation: t, entity: e, stored: stored, checkers: outletsAs[Checker](e)}
	switch s := e.Sink.(type) {
	case ObjectSink:
		p.place = t.placeAt(s.Location(), traitsOf(s.Target()))
	case Claimer:
		p.place = t.placeAt(e.Sink.Location(), Traits{})
	}
	return p
}

// addAll gives the records of a block their outcomes. A pass that is not the
// last has no planner, and checks nothing.
func (p *planner) addAll(b *block, batch []passing) error {
	for i, r := range batch {
		if p != nil {
			if err := p.add(b, i, r); err != nil {
				return err
			}
		}
		b.drop(i, r.Outcome, r.Rule, r.Reason)
	}
	return nil
}

// add checks the i'th record of a block, and may reject it.
func (p *planner) add(b *block, i int, r passing) error {
	var files []File
	if r.Outcome == Planned {
		claims, refs := len(b.Claims), len(b.Refs)
		err := guard(func() (err error) {
			files, err = p.check(b.First+int64(i), r.Record, b.body(i), &b.Block)
			return err
		})
		if IsFatal(err) {
			return err
		}
		if err != nil {
			b.Claims, b.Refs = b.Claims[:claims], b.Refs[:refs]
			r.Outcome, r.Rule, r.Reason = Rejected, byTarget, err.Error()
		} else if err := p.fields.add(r.Record, r.layout); err != nil {
			return err
		}
	}
	if p.entity.Sink != nil {
		b.scratch.buf = append(b.scratch.buf[:0], b.body(i)...)
		b.IDs, b.Digests = append(b.IDs, r.ID), append(b.Digests, recordDigest(b.scratch.buf, r.layout.namesSum, files))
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
	hashOutcomes(p.writer.outcomes, p.stored.Entity, rows)
	return p.out.Drop(rows)
}

// outletsAs returns those of an entity's sink and exports that have an ability.
func outletsAs[T any](e Entity) (able []T) {
	if outlet, ok := e.Sink.(T); ok {
		able = append(able, outlet)
	}
	for _, x := range e.Exports {
		if outlet, ok := x.(T); ok {
			able = append(able, outlet)
		}
	}
	return able
}

// checkFields returns the warnings of an entity's field checkers, or their error.
func checkFields(ctx context.Context, e Entity, fields []string) ([]string, error) {
	ctx, notes := withNotes(ctx)
	for _, c := range outletsAs[FieldChecker](e) {
		if err := guard(func() error { return c.CheckFields(ctx, fields) }); err != nil {
			return nil, err
		}
	}
	return notes.allWarnings(""), nil
}
