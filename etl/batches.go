package etl

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/flow"
)

const (
	// fleetBatches is how many batches are out at once.
	fleetBatches = 128
	// maxFleetRecord is the most that one record's fields can have in a batch.
	maxFleetRecord = 32 << 20

	// A batch takes this share of the work that is left. Batches thus start
	// large, which keeps them few, and shrink, so that workers finish together.
	batchShare = 32
	// Work is weighed in bytes of content, and so much more for each record:
	// little for a file or a row of a bulk write, more for a call of its own.
	recordWeight, callWeight       = 1 << 10, 16 << 10
	minBatchWeight, maxBatchWeight = 256 << 10, 256 << 20
	// A batch also ends with the record that brings its payload to this size.
	batchPayloadBytes = 256 << 10
)

// A fleetRun cuts one lane's tasks into batches, and sends them to the fleet.
type fleetRun struct {
	porter
	fleet            Fleet
	identity, entity string
	op               op

	prefix             string // of the batches' IDs
	batches            int
	total, cut, weight int64 // all tasks, those in batches so far, and their weight
}

func (w *Work) newFleetRun(l *lane, p porter, op op, total int64) *fleetRun {
	return &fleetRun{
		porter: p, fleet: w.opts.Fleet, identity: w.migration.identity(), entity: l.Entity, op: op,
		prefix: "waybill-" + strings.ToLower(rand.Text()), total: total,
	}
}

func (f *fleetRun) parcels(tasks []*task) (parcels []*parcel) {
	most, each := groupTasks, int64(recordWeight)
	if _, bulk := f.sink.(BatchSink); !bulk && f.store() == nil {
		each = callWeight
		if f.op == opWrite && !f.repeatable() {
			most = sinkWorkers // a worker's death leaves its whole batch in doubt
		}
	}
	left := max(f.total-f.cut, int64(len(tasks)))
	for _, t := range tasks {
		f.cut, f.weight = f.cut+1, f.weight+each+t.bytes()
	}
	var open *parcel
	var room int64
	var payload int
	for i, t := range tasks {
		if open == nil {
			f.batches++
			open, payload = &parcel{batch: fmt.Sprintf("%s-%d", f.prefix, f.batches)}, 0
			share := float64(f.weight) / float64(f.cut) * float64(left-int64(i)) / batchShare
			room = int64(min(max(share, minBatchWeight), maxBatchWeight))
			parcels = append(parcels, open)
		}
		encoded := t.pack()
		open.tasks, open.encoded = append(open.tasks, t), append(open.encoded, encoded)
		room, payload = room-each-t.bytes(), payload+len(encoded)
		if len(open.tasks) == most || room <= 0 || payload >= batchPayloadBytes {
			open = nil
		}
	}
	return parcels
}

// pack encodes a task for a worker, or returns nil if its record is too large.
func (t task) pack() json.RawMessage {
	if t.record != nil {
		data := encodeAlone(t.record)
		if len(data) > maxFleetRecord {
			return nil
		}
		t.Data = string(data)
	}
	return toJSON(t)
}

var errTooLarge = fmt.Errorf("its fields have over %d MiB, the most that a fleet carries; take this record without the fleet", maxFleetRecord>>20)

// bytes returns how much a task may have to move.
func (t *task) bytes() (n int64) {
	if t.record == nil {
		for _, sl := range t.Slots {
			n += sl.Prior.Size
		}
		return n
	}
	for _, c := range t.record.Contents {
		if c.Size == UnknownSize {
			c.Size = minBatchWeight
		}
		n += c.Size
	}
	return n
}

// run has the fleet do a parcel. Beside an error, the outcomes are nil unless all are known.
func (f *fleetRun) run(ctx context.Context, p *parcel) (outcomes []outcome, err error) {
	r := relay{first: p.batch, outcomes: map[string]outcome{}}
	var encoded []json.RawMessage
	for i, t := range p.tasks {
		if p.encoded[i] == nil {
			r.outcomes[t.ID] = t.ended(context.WithoutCancel(ctx), errTooLarge)
		} else {
			r.outcomes[t.ID] = outcome{ID: t.ID, Digest: t.Digest, InDoubt: t.InDoubt, Stopped: true}
			encoded = append(encoded, p.encoded[i])
		}
	}
	for p.encoded = nil; len(encoded) > 0 && ctx.Err() == nil; encoded = f.rest(p.tasks, r.outcomes) {
		var reply []byte
		if reply, err = f.fleet.Run(ctx, Batch{r.next(), f.identity, toJSON(consignment{f.identity, f.entity, f.op, encoded})}); errors.Is(err, ErrNotBegun) {
			break
		} else if err != nil {
			return nil, err
		}
		if more, err := r.take(reply); err != nil {
			return nil, err
		} else if !more {
			break
		}
	}
	for _, t := range p.tasks {
		o := r.outcomes[t.ID]
		outcomes = append(outcomes, o)
		flow.From(ctx).Bytes.Add(f.bytesRead(t, o))
	}
	return outcomes, err
}

// bytesRead returns what a worker has read for a task, for the progress.
func (f *fleetRun) bytesRead(t *task, o outcome) (n int64) {
	if f.op != opWrite && o.succeeded() && t.record == nil {
		return t.bytes()
	}
	for _, p := range o.Receipt.Objects {
		if p.SHA256 != "" {
			n += p.Size
		}
	}
	return n
}

// rest encodes the tasks that were handed back, as they stand now.
func (f *fleetRun) rest(tasks []*task, outcomes map[string]outcome) (encoded []json.RawMessage) {
	for _, t := range tasks {
		o := outcomes[t.ID]
		if !o.Stopped {
			continue
		}
		again := *t
		if again.Slots = slices.Clone(t.Slots); o.InDoubt {
			f.doubt(&again)
		}
		for i := range min(len(again.Slots), len(o.Receipt.Objects)) {
			if sl, placed := &again.Slots[i], o.Receipt.Objects[i]; sl.Key == placed.Key {
				sl.Prior, sl.Suspect, sl.Found = &placed, false, &Object{Key: sl.Key, Size: placed.Size, Version: placed.Version}
			}
		}
		encoded = append(encoded, again.pack())
	}
	return encoded
}
