package etl

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/waybill/waybill/internal/dataset"
)

// RemoveOptions are the choices for [Work.Prune] and [Work.Rollback].
type RemoveOptions struct {
	// Apply removes. Without it, nothing changes and the target is not asked,
	// so an object that someone has changed is still listed as removed.
	Apply bool
	// Confirm is the number of records that are gone from the export.
	// Prune needs it when that is over a tenth of an entity.
	Confirm int64
	// Each, if set, is told of every object or record, never concurrently.
	Each func(Removal)
}

// A Removal is the fate of one object, or of one record of a sink without objects.
type Removal struct {
	Entity, ID    string
	Location, Key string
	// Removed is set if it is gone, and Failed if an error was in the way.
	// Otherwise it is kept.
	Removed, Failed bool
	// Note says why it is kept or failed, or what its removal cannot undo.
	Note string
}

// Removals count the fates in one prune or rollback.
type Removals struct {
	Removed, Kept, Failed int64
	// Confirm is the number that prune needs in [RemoveOptions], or 0.
	Confirm int64
}

// Prune removes the orphans: what we loaded and is now gone from the export,
// excluded or moved. A record that is rejected keeps its objects.
// Like [Work.Rollback], it removes only what is ours and unchanged. What it
// must keep, or the sink cannot remove, it reports and gives up: verify lists
// that as foreign from then on.
func (w *Work) Prune(ctx context.Context, opts RemoveOptions) (Removals, error) {
	r := &remover{Work: w, opts: opts, pruning: true}
	return r.run(ctx, "prune", func(ls lanes) (err error) {
		if err := w.needPlan(); err != nil {
			return err
		}
		if r.Confirm, err = w.shrinkage(ls); err == nil && opts.Apply && r.Confirm > 0 && opts.Confirm != r.Confirm {
			return fmt.Errorf("%s gone from the export, over a tenth of an entity; "+
				"a delta needs a full export, and if this is one, repeat with --confirm %d", plural(r.Confirm, "loaded record is", "loaded records are"), r.Confirm)
		}
		if err == nil && opts.Apply {
			return checkSeals(w.ext, w.plan)
		}
		return err
	}, func(l *lane) iter.Seq2[[]standing, error] { return w.unsettled(l) })
}

// Rollback removes all that we put in the present targets, and keeps the
// history. It spares what was adopted, and what someone has changed since.
func (w *Work) Rollback(ctx context.Context, opts RemoveOptions) (Removals, error) {
	r := &remover{Work: w, opts: opts}
	return r.run(ctx, "rollback", func(lanes) error { return nil }, func(l *lane) iter.Seq2[[]standing, error] {
		return standings(w.ledger.States(l.Number), func(s *standing, _ dataset.Entry) error {
			s.unwanted, s.unclaimed, s.Kept = true, s.keys(), ""
			return nil
		})
	})
}

// shrinkage returns how many loaded records are gone, over the entities that
// have lost more than a tenth.
func (w *Work) shrinkage(ls lanes) (total int64, _ error) {
	for _, l := range ls {
		if l.Role != roleSink {
			continue
		}
		t, err := w.tally(l, nil)
		if err != nil {
			return 0, err
		}
		if t.gone*10 > t.holding {
			total += t.gone
		}
	}
	return total, nil
}

// A remover is one prune or rollback.
type remover struct {
	*Work
	opts    RemoveOptions
	pruning bool

	mu sync.Mutex
	Removals
}

// run removes the orphans among the standings of each lane, the last lane first.
func (r *remover) run(ctx context.Context, command string, check func(lanes) error, standings func(*lane) iter.Seq2[[]standing, error]) (Removals, error) {
	stage := func(ctx context.Context) error {
		ls, err := r.lanes()
		if err == nil {
			err = check(ls)
		}
		for i := len(ls) - 1; i >= 0 && err == nil; i-- {
			err = r.lane(ctx, command, ls[i], standings(ls[i]))
		}
		return err
	}
	var err error
	if r.opts.Apply {
		err = r.runJob(ctx, command, stage)
	} else {
		err = stage(ctx)
	}
	return r.Removals, err
}

func (r *remover) lane(ctx context.Context, command string, l *lane, pages iter.Seq2[[]standing, error]) error {
	meter := new(meter)
	if r.opts.Apply && l.Role == roleSink {
		if err := r.outlastBatches(ctx, l, pages); err != nil {
			return err
		}
		meter = r.meter(command, l.Entity, 0)
		defer meter.stop()
	}
	d := r.dispatch(ctx, l, opRemove, 0, func(parcels []*parcel) error { return r.settle(ctx, l, parcels, meter) })
	// Children go before their parents. Only trees are held in memory for that.
	var children []standing
	for page, err := range pages {
		if err != nil {
			return d.close(err)
		}
		children = append(children, slices.DeleteFunc(page, func(s standing) bool { return len(s.Parents) == 0 })...)
	}
	for _, generation := range slices.Backward(generations(children)) {
		for page := range slices.Chunk(generation, groupTasks) {
			if err := r.start(d, l, page); err != nil {
				return d.close(err)
			}
		}
		d.drain()
	}
	for page, err := range pages {
		if err == nil {
			err = r.start(d, l, slices.DeleteFunc(page, func(s standing) bool { return len(s.Parents) > 0 }))
		}
		if err != nil {
			return d.close(err)
		}
	}
	return d.close(nil)
}

// start announces the removal of the orphans in a page, and sends it.
func (r *remover) start(d *dispatch, l *lane, page []standing) error {
	var tasks []*task
	var events []dataset.Event
	var inDoubt []string
	for _, s := range page {
		if !s.orphaned() {
			continue
		}
		t, obstacle := removalOf(l, s), r.obstacle(l, s.state)
		switch {
		case obstacle != "":
			r.report(l, t, outcome{Checks: []check{{Detail: obstacle}}})
			if t.state.Kept = obstacle; r.pruning && r.opts.Apply {
				events = append(events, t.state.event(t.ID, eventRemoved))
			}
		case r.opts.Apply:
			if s.Doubt != nil {
				inDoubt = append(inDoubt, s.unclaimed...)
			}
			tasks, events = append(tasks, t), append(events, t.state.event(t.ID, eventRemoving))
		default:
			r.report(l, t, outcome{Checks: foresee(l, t)})
		}
	}
	if err := r.record(l, events); err != nil {
		return err
	}
	if err := sweep(d.ctx, l.store, inDoubt); err != nil {
		return err
	}
	return d.send(d.parcels(tasks))
}

// removalOf returns the task that removes a standing's orphans, in the state
// in which it starts.
func removalOf(l *lane, s standing) *task {
	t := &task{ID: s.id, Previous: s.Receipt, state: s.state, failedBefore: s.Removing}
	for _, key := range s.unclaimed {
		t.Slots = append(t.Slots, s.slot(key))
	}
	if s.Loaded != s.digest {
		t.state.Loaded = "" // that version loses its objects, even if a later plan wants it back
	}
	if s.unwanted {
		t.state.Failed, t.state.Reason, t.state.Found = "", "", ""
	}
	t.state.Removing = l.store == nil
	return t
}

// obstacle returns why the sink cannot be asked to remove a record, or "".
func (r *remover) obstacle(l *lane, s state) string {
	switch _, undoes := l.sink.(Undoer); {
	case l.store != nil:
		return ""
	case s.Doubt != nil && r.pruning:
		return keptUnknown
	case s.Doubt != nil:
		return keptInDoubt
	case !undoes && !s.Receipt.Adopted:
		return keptNoUndo
	}
	return ""
}

// foresee returns what a removal would report, as far as the receipts tell.
func foresee(l *lane, t *task) (checks []check) {
	add := func(key string, adopted bool) {
		if checks = append(checks, check{Key: key}); adopted {
			checks[len(checks)-1].Detail = keptAdopted
		}
	}
	if l.store == nil {
		add("", t.Previous.Adopted)
	}
	for _, sl := range t.Slots {
		add(sl.Key, sl.Prior != nil && sl.Prior.Adopted)
	}
	return checks
}

// settle records removals. What is kept is given up, and is foreign from now on.
func (r *remover) settle(ctx context.Context, l *lane, parcels []*parcel, meter *meter) error {
	var events []dataset.Event
	for _, p := range parcels {
		for i, o := range p.outcomes {
			t := p.tasks[i]
			r.report(l, t, o)
			meter.count(o)
			s := t.state
			for _, c := range o.Checks {
				s = s.without(c.Key)
			}
			switch {
			case !o.succeeded():
			case l.store == nil && o.Checks[0].Detail == keptChanged:
				s.Kept, s.Suspect = keptChanged, true
			case s.Loaded == "" && len(s.keys()) == 0:
				s.Receipt, s.Doubt, s.Suspect, s.Removing = nil, nil, false, false
			}
			if o.succeeded() || len(o.Checks) > 0 {
				events = append(events, s.event(t.ID, eventRemoved))
			}
		}
	}
	if len(events) == 0 {
		return nil
	}
	if err := syncStore(ctx, l.store); err != nil {
		return err
	}
	return r.record(l, events)
}

func (r *remover) report(l *lane, t *task, o outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	tell := func(count *int64, fate Removal) {
		fate.Entity, fate.ID, fate.Location = l.Entity, t.ID, l.Location
		if *count++; r.opts.Each != nil {
			r.opts.Each(fate)
		}
	}
	for _, c := range o.Checks {
		prior := t.state.slot(c.Key).Prior
		switch {
		case c.Finding == FindingMissing && prior == nil: // announced, and never written
		case c.Detail != "":
			tell(&r.Kept, Removal{Key: c.Key, Note: c.Detail})
		case prior != nil && prior.Replaced:
			tell(&r.Removed, Removal{Key: c.Key, Removed: true, Note: "the object that it overwrote cannot be brought back"})
		default:
			tell(&r.Removed, Removal{Key: c.Key, Removed: true})
		}
	}
	if o.Error != "" && !o.Stopped {
		tell(&r.Failed, Removal{Failed: true, Note: o.Error})
	}
}
