package etl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/waybill/waybill/internal/dataset"
)

// A listing is worth reading for this many objects, and so many more for each
// record to load. Beyond that, asking for each key is cheaper.
const (
	listedAnyway    = 2000
	listedPerRecord = 50
)

// A loader fills one lane. Intents are durable before the writes start, and
// receipts after they end.
type loader struct {
	*Work
	lane *lane
	all  lanes
	opts LoadOptions

	survey *survey
	held   *dataset.KeySet // keys that records hold and do not want, with a Note of whose
	meter  *meter
}

func (ld *loader) loadRecords(ctx context.Context) error {
	if err := ld.collectBatches(ctx); err != nil {
		return err
	}
	if err := ld.settleRemovals(ctx); err != nil {
		return err
	}
	e, _ := ld.plan.entity(ld.lane.Entity)
	total, err := ld.ledger.Queue(ld.lane.Number, e.Entity, dataset.Selection{Failed: ld.opts.Failed, IDs: ld.opts.IDs, Limit: ld.opts.Limit})
	if err != nil || total == 0 {
		return err
	}
	ld.meter = ld.Work.meter("load", e.Name, total)
	defer ld.meter.stop()
	if ld.lane.store != nil {
		if err := ld.takeStock(ctx); err != nil {
			return err
		}
		if ld.survey, err = ld.Work.survey(ctx, ld.lane.store, listedAnyway+listedPerRecord*total); err != nil {
			return err
		}
	}
	d := ld.dispatch(ctx, ld.lane, opWrite, total, ld.recorder(ctx))
	return d.close(ld.feed(d))
}

// feed sends the queue, and lets each level of parents finish before their children.
func (ld *loader) feed(d *dispatch) error {
	level := 0
	for entries, err := range ld.ledger.Queued(d.pageSize()) {
		if err != nil {
			return err
		}
		for len(entries) > 0 {
			if entries[0].Level != level {
				level = entries[0].Level
				d.drain()
			}
			n := slices.IndexFunc(entries, func(e dataset.Entry) bool { return e.Level != level })
			if n < 0 {
				n = len(entries)
			}
			tasks := make([]*task, n)
			for i, e := range entries[:n] {
				if tasks[i], err = ld.newTask(e); err != nil {
					return err
				}
			}
			if err := ld.start(d, tasks); err != nil {
				return err
			}
			entries = entries[n:]
		}
	}
	return nil
}

func (ld *loader) newTask(e dataset.Entry) (*task, error) {
	s, err := stateOf(e.Last)
	if err != nil {
		return nil, err
	}
	t := ld.taskFor(e.ID, e.Digest, s)
	if t.record, err = ld.plan.decoder.record(e.Data); err != nil {
		return nil, err
	}
	t.state.Parents = nil
	for _, ref := range t.record.Refs {
		if ref.Entity == ld.lane.Entity {
			t.state.Parents = append(t.state.Parents, ref.ID)
		}
	}
	sink, ok := ld.lane.sink.(ObjectSink)
	if !ok {
		return t, nil
	}
	files, err := plannedFiles(sink, t)
	for _, f := range files {
		t.Slots = append(t.Slots, ld.slotFor(s, f))
	}
	return t, err
}

func (ld *loader) taskFor(id, digest string, s state) *task {
	// Only someone who has looked for this very record can rule out a duplicate.
	forReview := s.Doubt != nil && !porter{sink: ld.lane.sink}.repeatable()
	overwrite := ld.opts.Overwrite && (!forReview || len(ld.opts.IDs) > 0)
	return &task{
		ID: id, Digest: digest, Previous: s.Receipt, Overwrite: overwrite, state: s, failedBefore: s.Failed != "",
		Key:     digestOf(ld.folderID, ld.lane.Location, ld.lane.Entity, id, strconv.Itoa(s.Epoch)),
		InDoubt: s.Doubt != nil, Superseded: s.Doubt != nil && s.Doubt.Digest != digest,
		Suspect: s.Suspect && ld.lane.store == nil, HalfRemoved: s.Removing,
	}
}

func (ld *loader) slotFor(s state, f File) slot {
	sl := s.slot(f.Key)
	sl.fill(f)
	sl.InSource = ld.opts.Overwrite && ld.inSource(addressOf(ld.lane.Location, f.Key))
	return sl
}

// plannedFiles returns a task's files, which must be those that were reviewed.
func plannedFiles(sink ObjectSink, t *task) (files []File, err error) {
	err = guard(func() (err error) {
		files, err = sink.Files(t.record)
		return err
	})
	w := jsonWriter{buf: make([]byte, 0, 1024)}
	w.body(t.record)
	if err != nil || recordDigest(w.json(), sumNames(t.record.names), files) != t.Digest {
		return nil, errors.Join(fmt.Errorf("the sink would write the record %q otherwise than the transformation planned; transform again", t.ID), err)
	}
	return files, nil
}

// start announces tasks and sends them. Those that cannot start fail at once.
func (ld *loader) start(d *dispatch, tasks []*task) error {
	if err := context.Cause(d.ctx); err != nil {
		return err
	}
	blocked, err := ld.blockers(tasks)
	if err != nil {
		return err
	}
	var events []dataset.Event
	tasks = slices.DeleteFunc(tasks, func(t *task) bool {
		reason := blocked[t]
		if reason != nil {
			t.state.Failed, t.state.Loaded, t.state.Reason, t.state.Retries = t.Digest, "", reason.Error(), nil
			events = append(events, t.state.event(t.ID, eventFailed))
		}
		return reason != nil
	})
	ld.meter.done.Add(int64(len(events)))
	ld.meter.failed.Add(int64(len(events)))
	if err := ld.findFreeKeys(d, tasks); err != nil {
		return err
	}
	parcels := d.parcels(tasks)
	for _, p := range parcels {
		for _, t := range p.tasks {
			t.state = t.state.intending(t, p.batch)
			events = append(events, t.state.event(t.ID, eventIntent))
		}
	}
	if err := ld.record(ld.lane, events); err != nil {
		return err
	}
	return d.send(parcels)
}

// findFreeKeys notes which of the tasks' keys are free or ours. Only under
// those does a write that is found after a crash count as our own.
func (ld *loader) findFreeKeys(d *dispatch, tasks []*task) error {
	if p, ok := ld.lane.sink.(Prober); ok && len(tasks) > 0 {
		return probe(d.ctx, p, tasks)
	}
	if ld.survey == nil {
		return nil
	}
	err := ld.survey.locate(d.ctx, tasks, d.width)
	for _, t := range tasks {
		for i := range t.Slots {
			if sl := &t.Slots[i]; sl.Found == nil || sl.untouched() && !sl.Prior.Adopted && !sl.upToDate() {
				sl.Intended = append(sl.Intended, sl.want)
			}
		}
	}
	return err
}

// recorder returns the function that makes outcomes durable, after the writes themselves.
func (ld *loader) recorder(ctx context.Context) func([]*parcel) error {
	return func(parcels []*parcel) error {
		var events []dataset.Event
		for _, p := range parcels {
			for i, o := range p.outcomes {
				events = append(events, p.tasks[i].state.after(o))
				ld.meter.count(o)
			}
		}
		if err := syncStore(ctx, ld.lane.store); err != nil {
			return err
		}
		return ld.record(ld.lane, events)
	}
}

func (m *meter) count(o outcome) {
	if !o.Stopped {
		m.done.Add(1)
	}
	if !o.Stopped && o.Error != "" {
		m.failed.Add(1)
	}
}

// syncStore makes a store's writes durable, even when the stage is stopping.
func syncStore(ctx context.Context, store Store) error {
	if s, ok := store.(Syncer); ok {
		return s.Sync(context.WithoutCancel(ctx))
	}
	return nil
}
