package etl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/waybill/waybill/internal/dataset"
)

const (
	// fleetBatches is how many batches are out at once.
	fleetBatches = 64
	// A load is cut into about this many batches, so that workers finish together.
	batchesPerLoad = 256
	// A batch ends with the record that brings it to one of these sizes.
	batchContentBytes = 256 << 20
	batchPayloadBytes = 256 << 10
)

// A Fleet takes batches to [Worker] programs on other machines. The process
// with the work folder stays the only writer of the datasets.
type Fleet interface {
	// Run has one worker do the batch, and returns the reply. If that worker
	// dies, another must do the batch as a repeat. It is called concurrently.
	Run(ctx context.Context, b Batch) (reply []byte, err error)
	// Collect returns the reply to a batch that an earlier process started,
	// and waits for it if need be. Its error wraps [io/fs.ErrNotExist] if there
	// will be none.
	Collect(ctx context.Context, id string) (reply []byte, err error)
}

// A Batch is some records for one worker. It holds their fields and references
// to their contents, but neither file bytes nor credentials.
type Batch struct {
	// ID is unique among all batches of all work folders.
	ID string
	// Identity is that of the workers which can do it. See [Worker.Identity].
	Identity string
	Payload  []byte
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

// A fleetRun sends one lane's tasks to the fleet.
type fleetRun struct {
	fleet            Fleet
	identity, entity string
	prefix           string // of the batches' IDs
	size, sent       int
}

func (w *Work) newFleetRun(l *lane, total int64) *fleetRun {
	return &fleetRun{
		fleet: w.opts.Fleet, identity: w.migration.identity(), entity: l.Entity,
		prefix: fmt.Sprintf("%s-%d-%s", w.folderID, w.job, digestOf(l.Entity)[:8]),
		size:   int(min(max(total/batchesPerLoad, 1), groupTasks)),
	}
}

func (f *fleetRun) parcels(tasks []*task) (parcels []*parcel) {
	var open *parcel
	var content, payload int64
	for _, t := range tasks {
		if open == nil {
			f.sent++
			open, content, payload = &parcel{batch: fmt.Sprintf("%s-%d", f.prefix, f.sent)}, 0, 0
			parcels = append(parcels, open)
		}
		if t.record != nil {
			t.Data = string(encodeAlone(t.record))
		}
		encoded := toJSON(t)
		open.tasks, open.encoded, t.Data = append(open.tasks, t), append(open.encoded, encoded), ""
		content, payload = content+t.bytes(), payload+int64(len(encoded))
		if len(open.tasks) == f.size || content >= batchContentBytes || payload >= batchPayloadBytes {
			open = nil
		}
	}
	return parcels
}

// bytes returns how much a task may have to move.
func (t *task) bytes() (n int64) {
	if t.record != nil {
		for _, c := range t.record.Contents {
			n += max(c.Size, 0)
		}
		return n
	}
	for _, sl := range t.Slots {
		n += sl.Prior.Size
	}
	return n
}

func (f *fleetRun) run(ctx context.Context, op op, p *parcel) ([]outcome, error) {
	reply, err := f.fleet.Run(ctx, Batch{p.batch, f.identity, toJSON(consignment{f.identity, f.entity, op, p.encoded})})
	if err != nil {
		return nil, err
	}
	outcomes, err := readReply(reply)
	if err == nil && !slices.EqualFunc(outcomes, p.tasks, func(o outcome, t *task) bool { return o.ID == t.ID }) {
		return nil, fmt.Errorf("the reply to batch %s is about other records", p.batch)
	}
	return outcomes, err
}

func readReply(reply []byte) (outcomes []outcome, _ error) {
	if err := json.Unmarshal(reply, &outcomes); err != nil {
		return nil, fmt.Errorf("a worker's reply cannot be read: %w", err)
	}
	return outcomes, nil
}

// collectBatches records the outcomes of batches that an earlier process left
// with the fleet. Without a fleet they stay in doubt, like any killed write.
func (ld *loader) collectBatches(ctx context.Context) error {
	if ld.Work.opts.Fleet == nil || ld.lane.Number == 0 {
		return nil
	}
	waiting := map[string]map[string]state{} // by batch and record
	for s, err := range flatten(ld.unsettled(ld.lane)) {
		if err != nil {
			return err
		}
		if s.Doubt != nil && s.Doubt.Batch != "" {
			if waiting[s.Doubt.Batch] == nil {
				waiting[s.Doubt.Batch] = map[string]state{}
			}
			waiting[s.Doubt.Batch][s.id] = s.state
		}
	}
	for batch, states := range waiting {
		reply, err := ld.Work.opts.Fleet.Collect(ctx, batch)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		outcomes, err := readReply(reply)
		var events []dataset.Event
		for _, o := range outcomes {
			if s, ok := states[o.ID]; ok {
				events = append(events, s.after(o))
			}
		}
		if err := errors.Join(err, ld.record(ld.lane, events)); err != nil {
			return err
		}
	}
	return nil
}
