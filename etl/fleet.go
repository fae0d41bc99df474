package etl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"time"

	"github.com/waybill/waybill/internal/dataset"
)

// fleetLapse is how long the batches of a killed process can go on writing.
const fleetLapse = 15 * time.Second

// ErrNotBegun marks an error of [Fleet.Run] after which no worker has begun
// the batch, and none will. Any other error leaves its records in doubt.
var ErrNotBegun = errors.New("no worker began the batch")

// A Fleet takes batches to [Worker] programs on other machines. The process
// with the work folder stays the only writer of the datasets.
//
// If that process dies, the fleet must within 12 seconds stop the batches that
// are running, begin no other, and keep their replies for Collect.
type Fleet interface {
	// Run has one worker do the batch, and returns the reply. If that worker
	// dies, another must do the batch as a repeat. If ctx ends, Run stops the
	// worker's call and still returns its reply. It is called concurrently.
	Run(ctx context.Context, b Batch) (reply []byte, err error)
	// Collect returns the reply to a batch that an earlier process started,
	// and waits for it if need be. The batch has no payload. The reply is nil
	// if the batch ended without one, and the error wraps [io/fs.ErrNotExist]
	// if the fleet does not know the batch.
	Collect(ctx context.Context, b Batch) (reply []byte, err error)
}

// A Batch is some records for one worker. It holds their fields and references
// to their contents, but neither file bytes nor credentials.
type Batch struct {
	// ID is unique among all batches of all work folders.
	ID string
	// Identity is that of the workers which can do it. See [Worker.Identity].
	Identity string
	// Payload is for [Worker.Do]. It is below 256 KiB but for its last record,
	// whose fields can have up to 32 MiB.
	Payload []byte
}

// A consignment is a batch's payload.
type consignment struct {
	Identity string            `json:"identity"`
	Entity   string            `json:"entity"`
	Op       op                `json:"op"`
	Tasks    []json.RawMessage `json:"tasks"`
}

// identity names a migration together with its sinks' targets.
func (m *Migration) identity() string {
	identity := m.Name
	for _, e := range m.Entities {
		if e.Sink != nil {
			identity += fmt.Sprintf("; %s to %s", e.Name, e.Sink.Location())
		}
	}
	return identity
}

// A relay is a batch and its sequels. A worker that is stopped hands back the
// records that it has not finished, and those make the next batch. Its ID
// follows from the first, so that a later process can find it.
type relay struct {
	first    string
	legs     int
	outcomes map[string]outcome // the latest of each record
}

// next returns the ID of the next batch.
func (r *relay) next() string {
	if r.legs == 0 {
		return r.first
	}
	return fmt.Sprintf("%s+%d", r.first, r.legs)
}

// take notes a reply, and reports whether it calls for a sequel.
func (r *relay) take(reply []byte) (more bool, _ error) {
	var outcomes []outcome
	if err := json.Unmarshal(reply, &outcomes); err != nil {
		return false, fmt.Errorf("the reply to batch %s cannot be read: %w", r.next(), err)
	}
	if r.legs++; r.outcomes == nil {
		r.outcomes = make(map[string]outcome, len(outcomes))
	}
	fatal := false
	for _, o := range outcomes {
		if earlier := r.outcomes[o.ID].Receipt; !o.succeeded() && len(earlier.Objects) > len(o.Receipt.Objects) {
			o.Receipt = earlier
		}
		r.outcomes[o.ID], more, fatal = o, more || o.Stopped, fatal || o.Class == classFatal
	}
	return more && !fatal, nil
}

// collect reads the replies that a fleet has kept.
func (r *relay) collect(ctx context.Context, fleet Fleet, identity string) error {
	for more := true; more; {
		reply, err := fleet.Collect(ctx, Batch{ID: r.next(), Identity: identity})
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case reply == nil:
			for id, o := range r.outcomes {
				o.InDoubt = o.InDoubt || o.Stopped
				r.outcomes[id] = o
			}
			return nil
		}
		if more, err = r.take(reply); err != nil {
			return err
		}
	}
	return nil
}

// batchesOut returns the states of the records that an earlier process left
// with a fleet, by batch and ID.
func batchesOut(l *lane, pages iter.Seq2[[]standing, error]) (map[string]map[string]state, error) {
	out := map[string]map[string]state{}
	if l.Number == 0 || l.Role != roleSink {
		return out, nil
	}
	for s, err := range flatten(pages) {
		if err != nil {
			return nil, err
		}
		if s.Doubt != nil && s.Doubt.Batch != "" {
			if out[s.Doubt.Batch] == nil {
				out[s.Doubt.Batch] = map[string]state{}
			}
			out[s.Doubt.Batch][s.id] = s.state
		}
	}
	return out, nil
}

// collectBatches records the outcomes of batches that an earlier process left
// with the fleet. Without a fleet they stay in doubt, like any killed write.
func (ld *loader) collectBatches(ctx context.Context) error {
	if ld.Work.opts.Fleet == nil {
		return ld.outlastBatches(ctx, ld.lane, ld.unsettled(ld.lane))
	}
	out, err := batchesOut(ld.lane, ld.unsettled(ld.lane))
	if err != nil {
		return err
	}
	for batch, states := range out {
		r := relay{first: batch}
		if err := r.collect(ctx, ld.Work.opts.Fleet, ld.migration.identity()); err != nil {
			return err
		}
		var events []dataset.Event
		for id, s := range states {
			if o, ok := r.outcomes[id]; ok {
				events = append(events, s.after(o))
			}
		}
		if err := ld.record(ld.lane, events); err != nil {
			return err
		}
	}
	return nil
}

// outlastBatches waits until no batch that an earlier process left with a
// fleet can write any more, as it might otherwise do after a rollback.
func (w *Work) outlastBatches(ctx context.Context, l *lane, pages iter.Seq2[[]standing, error]) error {
	out, err := batchesOut(l, pages)
	if len(out) == 0 {
		return err
	}
	var records int64
	for _, states := range out {
		records += int64(len(states))
	}
	meter := w.meter("wait for the fleet to drop", l.Entity, records)
	defer meter.stop()
	select {
	case <-time.After(fleetLapse):
		meter.done.Add(records)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
