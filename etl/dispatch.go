package etl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

const (
	// At most these many removals, intents and outcomes are made durable together.
	groupTasks    = 512
	groupIntents  = 8 * batchItems
	groupOutcomes = 8192
	// After a stop, calls in flight get this long to end, so that few are left
	// in doubt. Those that cannot be repeated get longer.
	stopGrace        = 2 * time.Second
	stopGraceOneShot = 30 * time.Second
)

// A parcel is the tasks that one worker, here or in a fleet, does at once.
type parcel struct {
	// In a fleet it is a batch, with an ID and its tasks encoded.
	batch   string
	encoded []json.RawMessage
	tasks   []*task

	began    time.Time
	outcomes []outcome // nil if nothing is known
}

// A dispatch runs parcels concurrently, and hands them to one recorder in groups.
type dispatch struct {
	porter
	op    op
	fleet *fleetRun // nil for work on this machine
	width int

	// ctx ends when no more is to be started.
	ctx  context.Context
	stop context.CancelCauseFunc

	waiting, finished chan *parcel
	open              sync.WaitGroup // parcels that are not yet recorded
	close             func(error) error
}

// dispatch starts the workers for a lane. The caller sends it parcels, and
// must close it with its own error, if any.
func (w *Work) dispatch(ctx context.Context, l *lane, op op, total int64, record func([]*parcel) error) *dispatch {
	d := &dispatch{porter: porter{l.sink, w.stores}, op: op, finished: make(chan *parcel, groupOutcomes)}
	d.width = cmp.Or(w.opts.Workers, d.porter.width(op))
	if w.opts.Fleet != nil && l.Role == roleSink && (op == opWrite || op == opVerifyDeep) {
		d.fleet, d.width = w.newFleetRun(l, d.porter, op, total), fleetBatches
	}
	d.ctx, d.stop = context.WithCancelCause(ctx)
	linger, backlog := 25*time.Millisecond, groupIntents
	if _, ok := l.store.(Syncer); ok {
		linger = time.Second
	}
	if op == opWrite && !d.repeatable() {
		linger, backlog = 0, 0
	}
	if _, batches := l.sink.(BatchSink); batches || d.fleet != nil {
		backlog = 0
	}
	d.waiting = make(chan *parcel, backlog)

	calls, abort := context.WithCancel(context.WithoutCancel(ctx))
	var workers, others sync.WaitGroup
	for range d.width {
		workers.Go(func() { d.work(calls) })
	}
	var recordErr error
	others.Go(func() { recordErr = d.gather(linger, record) })
	others.Go(func() {
		<-d.ctx.Done()
		select {
		case <-time.After(d.grace(op)):
			abort()
		case <-calls.Done():
		}
	})
	d.close = func(err error) error {
		if err != nil {
			d.stop(err)
		}
		close(d.waiting)
		workers.Wait()
		close(d.finished)
		d.open.Wait()
		err = context.Cause(d.ctx)
		abort()
		d.stop(nil)
		others.Wait()
		return cmp.Or(recordErr, err)
	}
	return d
}

// grace returns how long calls in flight get to end after a stop.
func (p porter) grace(op op) time.Duration {
	if op == opWrite && !p.repeatable() {
		return stopGraceOneShot
	}
	return stopGrace
}

// pageSize returns how many tasks to announce at once: few at first, so that work
// starts soon, and then many, as each commit rewrites much of the ledger's index.
// After a crash they are all in doubt, which a sink that cannot repeat them pays for.
func (d *dispatch) pageSize() (first, most int) {
	_, batches := d.sink.(BatchSink)
	switch {
	case d.repeatable():
		return batchItems, groupIntents
	case batches:
		return batchItems, batchItems
	}
	return d.width, d.width
}

func (d *dispatch) parcels(tasks []*task) []*parcel {
	if d.fleet != nil {
		return d.fleet.parcels(tasks)
	}
	groups := d.group(d.op, tasks)
	parcels := make([]*parcel, len(groups))
	for i, group := range groups {
		parcels[i] = &parcel{tasks: group}
	}
	return parcels
}

// send queues parcels. Each gets an outcome, even after a stop, of which the error tells.
func (d *dispatch) send(parcels []*parcel) error {
	d.open.Add(len(parcels))
	for _, p := range parcels {
		d.waiting <- p
	}
	return context.Cause(d.ctx)
}

// drain waits until all that was sent is recorded.
func (d *dispatch) drain() { d.open.Wait() }

func (d *dispatch) work(calls context.Context) {
	for p := range d.waiting {
		p.began = time.Now()
		switch {
		case d.ctx.Err() != nil:
			for _, t := range p.tasks {
				p.outcomes = append(p.outcomes, t.ended(d.ctx, d.ctx.Err()))
			}
		case d.fleet != nil:
			var err error
			if p.outcomes, err = d.fleet.run(d.ctx, p); err != nil {
				d.stop(err)
			}
		default:
			p.outcomes = d.do(calls, d.op, p.tasks)
		}
		for _, o := range p.outcomes {
			if o.Class == classFatal {
				d.stop(Fatal(errors.New(o.Error)))
			}
		}
		d.finished <- p
	}
}

// gather passes finished parcels to record, those of up to linger together.
func (d *dispatch) gather(linger time.Duration, record func([]*parcel) error) (err error) {
	var health breaker
	for p := range d.finished {
		var group []*parcel
		for size, timeout := 0, time.After(linger); p != nil; p = d.next(timeout) {
			if trip := health.observe(p); trip != nil {
				d.stop(trip)
			}
			if group, size = append(group, p), size+len(p.tasks); size >= groupOutcomes {
				break
			}
		}
		if err == nil {
			if err = record(group); err != nil {
				d.stop(err)
			}
		}
		d.open.Add(-len(group))
	}
	return err
}

// next returns a parcel that is finished or will be before the timeout, or nil.
func (d *dispatch) next(timeout <-chan time.Time) *parcel {
	select {
	case p := <-d.finished:
		return p
	default:
	}
	select {
	case p := <-d.finished:
		return p
	case <-timeout:
		return nil
	}
}
