package connectortest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"
	"time"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
)

// trialSize is how many records one trial loads.
const trialSize = 8

// firstID returns a number that fits 32 bits, and that an earlier run against
// the same system is unlikely to have used.
func firstID() int { return (100_000 + rand.N(900_000)) * 1000 }

type sinkSuite struct {
	Target
	sink   etl.Sink
	dir    string
	nextID int
}

// records returns n samples, and the store of their contents. The same IDs in
// another edition are an update.
func (s *sinkSuite) records(first, n int, edition string) ([]*etl.Record, etl.Store) {
	files := fstest.MapFS{}
	store := connector.FS("connectortest", files)
	records := make([]*etl.Record, n)
	for i := range records {
		id := strconv.Itoa(first + i)
		title, key := fmt.Sprintf(`%s %s: R&D's <é> "100%%"`, edition, id), edition+"/"+id+".txt"
		files[key] = &fstest.MapFile{Data: []byte(title)}
		r := etltest.Record(id, "title", title)
		r.Path = etl.Path{"connectortest", id + ".txt"}
		r.Contents = []etl.Content{{Store: store.Location(), Key: key, Size: int64(len(title)), MediaType: "text/plain"}}
		if s.Adapt != nil {
			s.Adapt(r)
		}
		records[i] = r
	}
	return records, store
}

// A trial is a migration of a few records that the system has not seen.
type trial struct {
	*sinkSuite
	work    string
	firstID int
	batched bool
	spoiled bool // one record cannot be written

	before  int                  // what the system held at the start
	each    int                  // what one record adds to that
	written map[string]*etl.Item // by ID, each with its newest receipt as Previous
}

// trial returns a check that runs in a trial of its own and, if the sink can
// write batches, in another with those.
func (s *sinkSuite) trial(check func(context.Context, *trial) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := s.runTrial(ctx, false, check); err != nil {
			return err
		}
		if _, ok := s.sink.(etl.BatchSink); ok {
			if err := s.runTrial(ctx, true, check); err != nil {
				return fmt.Errorf("with WriteBatch: %w", err)
			}
		}
		return nil
	}
}

func (s *sinkSuite) runTrial(ctx context.Context, batched bool, check func(context.Context, *trial) error) (err error) {
	tr := &trial{sinkSuite: s, firstID: s.nextID, batched: batched, each: 1, written: map[string]*etl.Item{}}
	s.nextID += trialSize
	if tr.work, err = os.MkdirTemp(s.dir, "work"); err != nil {
		return err
	}
	if objects, ok := s.sink.(etl.ObjectSink); ok && s.Count == nil {
		sample, _ := s.records(tr.firstID, 1, "first")
		files, _ := objects.Files(sample[0]) // the load reports an error
		tr.each = len(files)
	}
	if tr.before, err = tr.count(ctx); err != nil {
		return err
	}
	defer tr.clear(ctx)
	return check(ctx, tr)
}

func (tr *trial) count(ctx context.Context) (int, error) {
	if tr.Count != nil {
		return tr.Count()
	}
	objects, err := list(ctx, tr.sink.(etl.ObjectSink).Target(), "")
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	return len(objects), err
}

func (tr *trial) checkCount(ctx context.Context, records int) error {
	n, err := tr.count(ctx)
	if err == nil && n-tr.before != records*tr.each {
		err = fmt.Errorf("with %d records loaded, the system's count has risen by %d; want %d", records, n-tr.before, records*tr.each)
	}
	return err
}

// clear removes what it can. The promise "undo" is the one to report failures.
func (tr *trial) clear(ctx context.Context) {
	_ = each(slices.Collect(maps.Keys(tr.written)), func(id string) (err error) {
		receipt := *tr.written[id].Previous
		if undoer, ok := tr.sink.(etl.Undoer); ok {
			return undoer.Undo(ctx, receipt)
		}
		if objects, ok := tr.sink.(etl.ObjectSink); ok {
			for _, placed := range receipt.Objects {
				err = errors.Join(err, objects.Target().(etl.WritableStore).Delete(ctx, placed.Key))
			}
		}
		return err
	})
}

// loadAll loads an edition, of which the system must then hold each record once.
func (tr *trial) loadAll(ctx context.Context, edition string, f fault) error {
	failures, err := tr.load(ctx, edition, f)
	if err != nil {
		return err
	}
	if len(failures) > 0 {
		return fmt.Errorf("%d of %d records are not loaded, such as %s", len(failures), trialSize, failures[0])
	}
	return tr.checkCount(ctx, trialSize)
}

// load takes an edition through the engine, and describes the records that fail.
func (tr *trial) load(ctx context.Context, edition string, f fault) (failures []string, err error) {
	records, store := tr.records(tr.firstID, trialSize, edition)
	if bad := records[trialSize/2]; tr.spoiled && tr.Spoil != nil {
		tr.Spoil(bad)
	} else if tr.spoiled && len(bad.Contents) > 0 {
		bad.Contents[0].SHA256 = strings.Repeat("0", 64)
	}
	relay := &relay{sink: tr.sink, fault: f, tried: map[string]bool{}, written: tr.written}
	entity := etl.Entity{Name: "samples", Source: etl.WithStores(etltest.Source(records...), store), Sink: relay.asSink(tr.batched)}
	w, err := etl.Open(tr.work, &etl.Migration{Name: "connectortest", Entities: []etl.Entity{entity}}, etl.Options{Backoff: time.Millisecond})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	if err = w.Extract(ctx); err == nil {
		err = w.Transform(ctx)
	}
	if err == nil {
		err = w.Load(ctx, etl.LoadOptions{})
	}
	if err := cmp.Or(relay.broken, err); err != nil {
		return nil, err
	}
	for problem, err := range w.Problems(ctx, entity.Name) {
		if err != nil {
			return nil, err
		}
		failures = append(failures, fmt.Sprintf("record %s: %s", problem.ID, problem.Reason))
	}
	return failures, nil
}
