package etl

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/dataset"
)

// takeStock notes the keys that records still hold at the lane's location and
// no longer want, and clears away what killed writes of the lane left behind.
func (ld *loader) takeStock(ctx context.Context) (err error) {
	if ld.held, err = ld.ledger.NewKeySet("held"); err != nil {
		return err
	}
	traits := traitsOf(ld.lane.store)
	var inDoubt []string
	for _, l := range ld.all {
		if l.Location != ld.lane.Location || l.Number == 0 {
			continue
		}
		for s, err := range flatten(ld.unsettled(l)) {
			for i := 0; i < len(s.unclaimed) && err == nil; i++ {
				err = ld.held.Add(dataset.Key{Folded: fold(traits, s.unclaimed[i]), Key: s.unclaimed[i], Note: s.holder(l)})
			}
			if err != nil {
				return err
			}
			if l == ld.lane && s.Doubt != nil {
				inDoubt = append(inDoubt, s.keys()...)
			}
		}
	}
	return sweep(ctx, ld.lane.store, inDoubt)
}

// holder says whose a key is, and how it becomes free.
func (s standing) holder(l *lane) string {
	if s.rejected {
		return fmt.Sprintf("the rejected record %q of %s, which keeps it; mend or exclude that one", s.id, l.Entity)
	}
	return fmt.Sprintf("%q of %s; prune frees it for the next load", s.id, l.Entity)
}

func sweep(ctx context.Context, store Store, keys []string) error {
	s, ok := store.(Sweeper)
	if !ok || len(keys) == 0 {
		return nil
	}
	return Retry(ctx, func(ctx context.Context) error { return s.Sweep(ctx, keys) })
}

// settleRemovals drops the receipts of half-removed records that are gone. It
// comes before any write, since the target may give their IDs to other records.
func (ld *loader) settleRemovals(ctx context.Context) error {
	if _, ok := ld.lane.sink.(Verifier); !ok || ld.lane.store != nil {
		return nil
	}
	d := ld.dispatch(ctx, ld.lane, opVerify, 0, func(parcels []*parcel) error {
		var events []dataset.Event
		for _, p := range parcels {
			for i, o := range p.outcomes {
				if s := p.tasks[i].state; len(o.Checks) > 0 && o.Checks[0].Finding == FindingMissing {
					s.Receipt, s.Removing, s.Suspect, s.Kept = nil, false, false, ""
					events = append(events, s.event(o.ID, eventRemoved))
				}
			}
		}
		return ld.record(ld.lane, events)
	})
	e, _ := ld.plan.entity(ld.lane.Entity)
	for s, err := range flatten(ld.unsettled(ld.lane)) {
		if err != nil {
			return d.close(err)
		}
		if !s.Removing || s.Receipt == nil || s.digest == "" {
			continue
		}
		r, err := ld.plan.at(e, s.seq)
		if err == nil {
			err = d.send(d.parcels([]*task{{ID: s.id, Previous: s.Receipt, record: r.Record, state: s.state}}))
		}
		if err != nil {
			return d.close(err)
		}
	}
	return d.close(nil)
}

// giveRefs gives tasks the receipts of their refs, and returns why some lack one.
func (w *Work) giveRefs(ls lanes, tasks []*task) (map[*task]error, error) {
	lacking := map[*task]error{}
	parents := map[Ref]state{}
	for _, t := range tasks {
		for _, ref := range t.record.Refs {
			l := ls.sinkOf(ref.Entity)
			if l == nil {
				continue
			}
			parent, ok := parents[ref]
			if !ok {
				var err error
				if parent, err = w.stateIn(l, ref.ID); err != nil {
					return nil, err
				}
				parents[ref] = parent
			}
			if parent.Receipt == nil || parent.Removing {
				lacking[t] = fmt.Errorf("its %s, %q of %s, is not loaded", ref.Name, ref.ID, ref.Entity)
				continue
			}
			if t.Refs == nil {
				t.Refs = map[string]Receipt{}
			}
			t.Refs[ref.Name] = *parent.Receipt
		}
	}
	return lacking, nil
}

// blockers readies tasks, and returns why some cannot start.
func (ld *loader) blockers(tasks []*task) (map[*task]error, error) {
	blocked, err := ld.giveRefs(ld.all, tasks)
	if err != nil || ld.lane.store == nil {
		return blocked, err
	}
	traits := traitsOf(ld.lane.store)
	held, err := ld.held.Find(foldedKeys(traits, tasks))
	for _, t := range tasks {
		for _, sl := range slices.Backward(t.Slots) {
			if k, ok := held[fold(traits, sl.Key)]; ok {
				blocked[t] = fmt.Errorf("%w: %q is still held by %s", ErrConflict, k.Key, k.Note)
			} else if err := checkKey(traits, sl.Key); err != nil { // this target may be of another kind
				blocked[t] = err
			}
		}
	}
	return blocked, err
}
