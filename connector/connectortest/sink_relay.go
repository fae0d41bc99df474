package connectortest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/etl"
)

// A fault is what befalls the first attempt at each write.
type fault int

const (
	noFault     fault = iota
	loseRequest       // the sink is not called, and the engine is left in doubt
	loseReply         // the sink is called, and the engine is left in doubt
	cancelFirst       // the sink is called with a cancelled context, and then again
)

// A relay stands between the engine and a sink. It causes a fault, and notes
// what the sink does.
type relay struct {
	sink  etl.Sink
	fault fault

	mu      sync.Mutex
	tried   map[string]bool      // by Item.IdempotencyKey
	written map[string]*etl.Item // by ID, each with its new receipt as Previous
	broken  error
}

// asSink returns the relay as the kind of sink that the engine must see.
func (r *relay) asSink(batched bool) etl.Sink {
	if objects, ok := r.sink.(etl.ObjectSink); ok {
		return objectRelay{r, objects}
	}
	batcher, batches := r.sink.(etl.BatchSink)
	switch prober, probes := r.sink.(etl.Prober); {
	case batches && batched && probes:
		return struct {
			batchRelay
			etl.Prober
		}{batchRelay{r, batcher}, prober}
	case batches && batched:
		return batchRelay{r, batcher}
	case probes:
		return struct {
			*relay
			etl.Prober
		}{r, prober}
	}
	return r
}

type objectRelay struct {
	*relay
	objects etl.ObjectSink
}

func (r objectRelay) Target() etl.Store                         { return r.objects.Target() }
func (r objectRelay) Files(rec *etl.Record) ([]etl.File, error) { return r.objects.Files(rec) }

type batchRelay struct {
	*relay
	batcher etl.BatchSink
}

func (r batchRelay) WriteBatch(ctx context.Context, items []*etl.Item) ([]etl.Receipt, error) {
	return r.pass(ctx, items, r.batcher.WriteBatch)
}

func (r *relay) Write(ctx context.Context, item *etl.Item) (etl.Receipt, error) {
	receipts, err := r.pass(ctx, []*etl.Item{item}, func(ctx context.Context, _ []*etl.Item) ([]etl.Receipt, error) {
		receipt, err := r.sink.Write(ctx, item)
		return []etl.Receipt{receipt}, err
	})
	if err != nil {
		return etl.Receipt{}, err
	}
	return receipts[0], nil
}

func (r *relay) pass(ctx context.Context, items []*etl.Item, write func(context.Context, []*etl.Item) ([]etl.Receipt, error)) ([]etl.Receipt, error) {
	fault, before := r.begin(items)
	switch fault {
	case loseRequest:
		return nil, etl.Transient(errInjected)
	case cancelFirst:
		if _, err := write(cancelled(ctx), items); err == nil {
			return nil, r.breaks(errors.New("a write with a cancelled context succeeds"))
		}
	}
	receipts, err := write(ctx, items)
	switch {
	case err != nil:
		return nil, err
	case len(receipts) != len(items):
		return nil, r.breaks(fmt.Errorf("a batch of %d items gets %d receipts", len(items), len(receipts)))
	case fault == loseReply:
		return nil, etl.Transient(errInjected)
	}
	for i, item := range items {
		if diff := cmp.Diff(before[i], snap(item.Record, nil)); diff != "" {
			return nil, r.breaks(fmt.Errorf("the write changes its item (-before +after):\n%s", diff))
		}
		kept, receipt := *item, receipts[i]
		kept.Record, kept.Previous, kept.InDoubt = item.Clone(), &receipt, false
		r.mu.Lock()
		r.written[item.ID] = &kept
		r.mu.Unlock()
	}
	return receipts, nil
}

// begin returns the fault for this attempt, and the records as they are.
func (r *relay) begin(items []*etl.Item) (f fault, records []snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, item := range items {
		if !r.tried[item.IdempotencyKey] {
			r.tried[item.IdempotencyKey], f = true, r.fault
		}
		records = append(records, snap(item.Record, nil))
	}
	return f, records
}

// breaks notes a broken promise, and stops the load.
func (r *relay) breaks(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.broken = err
	return etl.Fatal(err)
}

func (r *relay) Location() string { return r.sink.Location() }

func (r *relay) Repeatable() bool { return repeatable(r.sink) }

func repeatable(sink etl.Sink) bool {
	_, objects := sink.(etl.ObjectSink)
	repeater, ok := sink.(etl.Repeater)
	return objects || ok && repeater.Repeatable()
}

func (r *relay) Traits() etl.Traits {
	if d, ok := r.sink.(etl.Describer); ok {
		return d.Traits()
	}
	return etl.Traits{}
}

func (r *relay) Check(record *etl.Record) error {
	if checker, ok := r.sink.(etl.Checker); ok {
		return checker.Check(record)
	}
	return nil
}

func (r *relay) Preflight(ctx context.Context, planned iter.Seq2[*etl.Result, error]) error {
	if preflighter, ok := r.sink.(etl.Preflighter); ok {
		return preflighter.Preflight(ctx, planned)
	}
	return nil
}
