package etl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/flow"
)

// A Worker does the batches of a [Fleet], with the same code as a local load.
// It needs the migration's sinks and stores, and no work folder.
type Worker struct {
	migration *Migration
	stores    sourceStores
	workers   int
	limits    *flow.Limits
}

// NewWorker returns a worker. All its batches share the limits in opts, but
// for Workers, which holds for each.
func NewWorker(m *Migration, opts Options) (*Worker, error) {
	if err := errors.Join(m.validate(), opts.validate()); err != nil {
		return nil, err
	}
	return &Worker{m, m.sourceStores(), opts.Workers, opts.limits()}, nil
}

// Identity names the worker's migration and targets. It does no other batches.
func (w *Worker) Identity() string { return w.migration.identity() }

// Do does a batch's payload, and returns the reply. Repeat must be set if
// another worker may have begun it. Do can be called concurrently.
//
// An error means that nothing was done, and that trying again will not help.
// If ctx ends first, the reply says how far each record came.
func (w *Worker) Do(ctx context.Context, payload []byte, repeat bool) (reply []byte, _ error) {
	var c consignment
	if err := json.Unmarshal(payload, &c); err != nil {
		return nil, fmt.Errorf("the batch cannot be read: %w", err)
	}
	i := slices.IndexFunc(w.migration.Entities, func(e Entity) bool { return e.Name == c.Entity })
	if c.Identity != w.Identity() || i < 0 {
		return nil, fmt.Errorf("this worker is for %q, and the batch is for %q", w.Identity(), c.Identity)
	}
	p := porter{w.migration.Entities[i].Sink, w.stores}
	tasks, position := make([]*task, len(c.Tasks)), map[string]int{}
	for i, encoded := range c.Tasks {
		var err error
		if tasks[i], err = unpack(encoded, p.sink, c.Op); err != nil {
			return nil, err
		}
		tasks[i].InDoubt, position[tasks[i].ID] = tasks[i].InDoubt || repeat, i
		// One consent to repeat a write in doubt is not consent to another.
		tasks[i].Overwrite = tasks[i].Overwrite && (!repeat || p.repeatable())
	}

	ctx, stop := context.WithCancel(flow.With(ctx, w.limits))
	defer stop()
	outcomes := make([]outcome, len(tasks))
	var g errgroup.Group
	g.SetLimit(cmp.Or(w.workers, p.width(c.Op)))
	for _, group := range p.group(c.Op, tasks) {
		g.Go(func() error {
			for _, o := range p.do(ctx, c.Op, group) {
				if outcomes[position[o.ID]] = o; o.Class == classFatal {
					stop()
				}
			}
			return nil
		})
	}
	_ = g.Wait() // every error is in an outcome
	if c.Op == opWrite {
		if err := syncStore(ctx, p.store()); err != nil {
			for i, t := range tasks {
				t.InDoubt = true
				outcomes[i] = t.ended(ctx, Fatal(err))
			}
		}
	}
	return toJSON(outcomes), nil
}

func unpack(encoded []byte, sink Sink, op op) (t *task, err error) {
	if err := json.Unmarshal(encoded, &t); err != nil {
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
		if err != nil {
			return nil, fmt.Errorf("this worker is built otherwise than the coordinator: %w", err)
		}
		for i, f := range files {
			t.Slots[i].fill(f)
		}
	}
	return t, nil
}
