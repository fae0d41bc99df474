package etl

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/dataset"
)

// LoadOptions are the choices for [Work.Load]. The zero value loads every
// planned record that the target does not hold as it is.
type LoadOptions struct {
	// Failed takes only the records whose last load failed.
	Failed bool
	// IDs, if any, takes only the records with these IDs, in any entity.
	IDs []string
	// Limit, if positive, takes only so many records of each entity, pending
	// ones before failed ones.
	Limit int
	// Plan, if set, must be the transformation's digest (see [Status]), or at
	// least its first 12 characters.
	Plan string
	// Overwrite replaces what is in conflict. With IDs, it also repeats a write
	// in doubt that the sink cannot look up.
	Overwrite bool
}

const minPlanPrefix = 12

// Load writes the stored transformation to the target, and then rebuilds the
// exports from the loaded records. It runs no rule. It can be killed at any
// moment and repeated, and ends with the same target.
func (w *Work) Load(ctx context.Context, opts LoadOptions) error {
	return w.runJob(ctx, "load", func(ctx context.Context) error { return w.load(ctx, opts) })
}

func (w *Work) load(ctx context.Context, opts LoadOptions) error {
	if err := w.needPlan(); err != nil {
		return err
	}
	if err := w.checkLoad(opts); err != nil {
		return err
	}
	ls, err := w.lanes()
	if err != nil {
		return err
	}
	balances, _, err := w.balances(ctx)
	if err != nil {
		return err
	}
	busy := map[*lane]bool{}
	for i, e := range w.migration.Entities {
		if l := ls.sinkOf(e.Name); l != nil && balances[i].Loaded < balances[i].Planned {
			if busy[l], err = true, w.preflight(ctx, l); err != nil {
				return fmt.Errorf("load %s: %w", e.Name, err)
			}
		}
	}
	if len(busy) > 0 { // an export can be made again, and a sink's write may be for good
		if err := w.plan.CheckSeal(); err != nil {
			return err
		}
	}
	for _, l := range ls {
		ld := &loader{Work: w, lane: l, all: ls, opts: opts}
		if busy[l] {
			err = ld.loadRecords(ctx)
		} else if len(l.exports) > 0 {
			err = ld.publish(ctx)
		}
		if err != nil {
			return fmt.Errorf("load %s: %w", l.Entity, err)
		}
	}
	return nil
}

func (w *Work) checkLoad(opts LoadOptions) error {
	switch plan := strings.ToLower(strings.TrimSpace(opts.Plan)); {
	case opts.Limit < 0:
		return errors.New("the limit is negative")
	case opts.Plan != "" && len(plan) < minPlanPrefix:
		return fmt.Errorf("the plan digest %q is too short; give at least %d characters", opts.Plan, minPlanPrefix)
	case !strings.HasPrefix(w.plan.digest, plan):
		return fmt.Errorf("the transformation has the digest %s, not %s, so it is not the one that was signed; nothing was loaded", w.plan.digest, opts.Plan)
	}
	for _, id := range opts.IDs {
		if err := w.checkPlanned(id); err != nil {
			return err
		}
	}
	return nil
}

// checkPlanned returns why no entity has a planned record with an ID.
func (w *Work) checkPlanned(id string) error {
	why := fmt.Errorf("no record has the ID %q", id)
	for _, e := range w.plan.entities {
		seqs, err := w.base.findID(e.Name, id)
		if err != nil {
			return err
		}
		for _, seq := range seqs {
			r, err := w.plan.at(e, seq)
			if err != nil || r.Outcome == Planned {
				return err
			}
			why = fmt.Errorf("the record %q of %s is %s: %s", id, e.Name, r.Outcome, r.Reason)
		}
	}
	return why
}

func (v *volume) findID(entity, id string) ([]int64, error) {
	e, _ := v.entity(entity)
	return v.Find(e.Entity, id)
}

// checkSeals hashes datasets whole, side by side.
func checkSeals(volumes ...*volume) error {
	var g errgroup.Group
	for _, v := range volumes {
		g.Go(v.CheckSeal)
	}
	return g.Wait()
}

func (w *Work) preflight(ctx context.Context, l *lane) error {
	p, ok := l.sink.(Preflighter)
	if !ok {
		return nil
	}
	// There is no stall timer, since it may read every record.
	return retry(ctx, func() error { return guard(func() error { return p.Preflight(ctx, w.planned(ctx, l.Entity)) }) })
}

func (w *Work) planned(ctx context.Context, entity string) iter.Seq2[*Result, error] {
	e, _ := w.plan.entity(entity)
	return func(yield func(*Result, error) bool) {
		for r, err := range w.plan.results(ctx, e, 0) {
			if (err != nil || r.Outcome == Planned) && !yield(r, err) {
				return
			}
		}
	}
}

// Loaded yields the records of an entity that the present target holds as
// planned, with their receipts. For an entity without a sink, it yields the
// planned records.
func (w *Work) Loaded(ctx context.Context, entity string) iter.Seq2[*Result, error] {
	if err := w.needPlan(); err != nil {
		return failing[*Result](err)
	}
	ls, err := w.lanes()
	if err != nil {
		return failing[*Result](err)
	}
	e, ok := w.plan.entity(entity)
	l := ls.sinkOf(entity)
	switch {
	case !ok:
		return readEntity(ctx, w.plan, entity, errNoPlan)
	case l == nil:
		return w.planned(ctx, entity)
	}
	return flatten(ahead(ctx, mapPages(w.ledger.Loaded(l.Number, e.Entity, true), func(e dataset.Entry) (*Result, error) {
		s, err := stateOf(e.Last)
		if err != nil {
			return nil, err
		}
		r, err := w.plan.decoder.result(e.Row)
		if err == nil {
			r.Receipt = s.Receipt
		}
		return r, err
	})))
}
