package etl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/waybill/waybill/internal/flow"
)

// A Worker does the batches of a [Fleet], with the same code as a local load.
// It needs the migration's sinks and stores, and no work folder.
type Worker struct {
	identity string
	crews    map[string]crew // by entity
	limits   *flow.Limits
}

// A crew does the tasks of one entity. Each holds a seat while it runs.
type crew struct {
	porter
	seats chan struct{}
}

// NewWorker returns a worker. All its batches share the limits in opts.
func NewWorker(m *Migration, opts Options) (*Worker, error) {
	if err := errors.Join(m.validate(), opts.validate()); err != nil {
		return nil, err
	}
	w := &Worker{m.identity(), map[string]crew{}, opts.limits()}
	stores := m.sourceStores()
	for _, e := range m.Entities {
		if p := (porter{e.Sink, stores}); e.Sink != nil {
			w.crews[e.Name] = crew{p, make(chan struct{}, cmp.Or(opts.Workers, p.width(opWrite)))}
		}
	}
	return w, nil
}

// Identity names the worker's migration and targets. It does no other batches.
func (w *Worker) Identity() string { return w.identity }

// Do does a batch's payload, and returns the reply. Repeat must be set if
// another worker may have begun it. Do can be called concurrently.
//
// If ctx ends, Do begins no more records and gives those in flight a moment to
// end. The reply says how far each came, and the rest return in a later batch.
//
// An error without a reply means that nothing was done, and that trying again
// will not help. One beside a reply is [Fatal], and is in the reply too.
func (w *Worker) Do(ctx context.Context, payload []byte, repeat bool) (reply []byte, _ error) {
	var c consignment
	if err := json.Unmarshal(payload, &c); err != nil {
		return nil, fmt.Errorf("the batch cannot be read: %w", err)
	}
	crew, ok := w.crews[c.Entity]
	if c.Identity != w.identity || !ok {
		return nil, fmt.Errorf("this worker is for %q, and the batch is for %q", w.identity, c.Identity)
	}
	tasks := make([]*task, len(c.Tasks))
	for i, encoded := range c.Tasks {
		var err error
		if tasks[i], err = unpack(encoded, crew.sink, c.Op); err != nil {
			return nil, err
		}
		if repeat {
			crew.doubt(tasks[i])
		}
	}
	outcomes := crew.work(flow.With(ctx, w.limits), c.Op, tasks)
	var fatal error
	for i, o := range outcomes {
		if o.Class == classFatal {
			host, _ := os.Hostname()
			fatal, outcomes[i].Error = Fatal(errors.New(o.Error)), fmt.Sprintf("the worker on %s: %s", cmp.Or(host, "another machine"), o.Error)
		}
	}
	return toJSON(outcomes), fatal
}

// doubt notes that another worker may have begun a task.
func (p porter) doubt(t *task) {
	// One consent to repeat a write in doubt is not consent to another.
	t.InDoubt, t.Overwrite = true, t.Overwrite && p.repeatable()
}

// work does tasks, and makes what it wrote durable.
func (c crew) work(ctx context.Context, op op, tasks []*task) (outcomes []outcome) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	calls, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(c.grace(op), abort) })()

	var broken error
	if op == opWrite {
		if broken = sweep(ctx, c.store(), keysInDoubt(tasks)); broken != nil {
			broken = cmp.Or(ctx.Err(), Fatal(broken))
			stop()
		}
	}
	groups := c.group(op, tasks)
	results := make([][]outcome, len(groups))
	var running sync.WaitGroup
	begun := 0
	for ; begun < len(groups) && c.sit(ctx); begun++ {
		i := begun
		running.Go(func() {
			defer func() { <-c.seats }()
			results[i] = c.do(calls, op, groups[i])
			if slices.ContainsFunc(results[i], func(o outcome) bool { return o.Class == classFatal }) {
				stop()
			}
		})
	}
	running.Wait()
	if op == opWrite && begun > 0 {
		broken = Fatal(syncStore(ctx, c.store()))
	}
	for i, group := range groups {
		if i < begun && broken == nil {
			outcomes = append(outcomes, results[i]...)
			continue
		}
		for _, t := range group {
			t.InDoubt = t.InDoubt || i < begun
			outcomes = append(outcomes, t.ended(ctx, cmp.Or(broken, ctx.Err())))
		}
	}
	return outcomes
}

// keysInDoubt returns the keys under which a dead worker may have left half a write.
func keysInDoubt(tasks []*task) (keys []string) {
	for _, t := range tasks {
		for i := 0; i < len(t.Slots) && t.InDoubt; i++ {
			keys = append(keys, t.Slots[i].Key)
		}
	}
	return keys
}

// sit waits for a seat, and reports whether it has one.
func (c crew) sit(ctx context.Context) bool {
	select {
	case c.seats <- struct{}{}:
		if ctx.Err() == nil {
			return true
		}
		<-c.seats
	case <-ctx.Done():
	}
	return false
}

func unpack(encoded []byte, sink Sink, op op) (t *task, err error) {
	t = new(task)
	if err := json.Unmarshal(encoded, t); err != nil {
		return nil, fmt.Errorf("the batch cannot be read: %w", err)
	}
	if t.Data == "" {
		return t, nil
	}
	if t.record, err = decoder(nil).record(t.Data); err != nil {
		return nil, err
	}
	if s, ok := sink.(ObjectSink); ok && op == opWrite {
		files, err := plannedFiles(s, t)
		if err != nil || len(files) != len(t.Slots) {
			return nil, fmt.Errorf("this worker would write the record %q otherwise than the transformation planned; "+
				"run the same program, with the same flags, on every machine", t.ID)
		}
		for i, f := range files {
			t.Slots[i].fill(f)
		}
	}
	return t, nil
}
