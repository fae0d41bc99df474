package etl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"mime"
	"path"

	"github.com/waybill/waybill/internal/dataset"
)

// An exportSink lets exports be written like the files of any record.
type exportSink struct{ store Store }

func (s exportSink) Location() string { return s.store.Location() }

func (s exportSink) Target() Store { return s.store }

func (exportSink) Files(*Record) ([]File, error) { return nil, errors.ErrUnsupported }

func (s exportSink) Write(ctx context.Context, item *Item) (Receipt, error) {
	return WriteObjects(ctx, s, item)
}

// exportStamp is the version of an entity's exports. It changes with the
// entity's transformation, and with which of its records are loaded. A removal
// does not count: prune leaves those alone, and rollback takes the exports first.
func (w *Work) exportStamp(ls lanes, entity string) (stamp string, err error) {
	e, _ := w.plan.entity(entity)
	var head int64
	if l := ls.sinkOf(entity); l != nil {
		head, err = w.ledger.Head(l.Number, eventLoaded, eventMissing, eventChanged)
	}
	return digestOf(e.Digest, fmt.Sprint(head)), err
}

// publish makes the lane's exports anew, and writes those that differ.
func (ld *loader) publish(ctx context.Context) error {
	stamp, err := ld.exportStamp(ld.all, ld.lane.Entity)
	if err != nil {
		return err
	}
	if err := ld.takeStock(ctx); err != nil {
		return err
	}
	ld.survey, ld.meter = askingSurvey(ld.lane.store), new(meter)
	for _, x := range ld.lane.exports {
		if err := ld.publishOne(ctx, x, stamp); err != nil {
			_, key := x.Target()
			return fmt.Errorf("export %q: %w", key, err)
		}
	}
	return nil
}

func (ld *loader) publishOne(ctx context.Context, x Exporter, stamp string) error {
	_, key := x.Target()
	s, err := ld.stateIn(ld.lane, key)
	if err != nil {
		return err
	}
	t := ld.taskFor(key, stamp, s)
	t.record = &Record{ID: key}
	t.Slots = []slot{ld.slotFor(s, File{Key: key, MediaType: mediaTypeOf(key), export: &export{
		render: func(ctx context.Context, w io.Writer) error { return ld.render(ctx, x, w) },
		announce: func(p Placed) error {
			t.Slots[0].Intended = append(t.Slots[0].Intended, p)
			t.state = t.state.intending(t, "")
			return Fatal(ld.record(ld.lane, []dataset.Event{t.state.event(key, eventIntent)}))
		},
	}})}
	// Only the program can have changed it, and mostly has not. An error will come again below.
	if sl := &t.Slots[0]; s.Loaded == stamp && sl.measure(ctx) == nil {
		if err := ld.survey.locate(ctx, []*task{t}, 1); err != nil || sl.upToDate() {
			return err
		}
	}
	d := ld.dispatch(ctx, ld.lane, opWrite, 1, ld.recorder(ctx))
	return d.close(ld.start(d, []*task{t}))
}

func mediaTypeOf(key string) string {
	if path.Ext(key) == ".csv" { // the commonest export, and not in every system's table
		return "text/csv; charset=utf-8"
	}
	return mime.TypeByExtension(path.Ext(key))
}

// render runs an exporter.
func (ld *loader) render(ctx context.Context, x Exporter, w io.Writer) error {
	e, _ := ld.plan.entity(ld.lane.Entity)
	_, key := x.Target()
	meter := ld.Work.meter("export", key, 0)
	defer meter.stop()
	// An exporter that overlooks an error of its rows must not publish half a file.
	var broken error
	watched := func(rows iter.Seq2[*Result, error]) iter.Seq2[*Result, error] {
		return func(yield func(*Result, error) bool) {
			meter.done.Store(0)
			for r, err := range rows {
				if meter.done.Add(1); err != nil {
					broken = err
				}
				if !yield(r, err) {
					return
				}
			}
		}
	}
	rows := Rows{Fields: e.fieldNames(), Loaded: watched(ld.Loaded(ctx, e.Name)), All: watched(ld.plan.results(ctx, e, 0))}

	err := guard(func() error { return x.Export(ctx, w, rows) })
	return cmp.Or(err, broken)
}
