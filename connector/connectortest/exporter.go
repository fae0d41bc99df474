package connectortest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/etl"
)

// Exporter tests an exporter with records that it can hold, as the rules would
// leave them. Without any, it uses three with a path and the field "title".
// It writes nothing to the exporter's store.
func Exporter(t testing.TB, exporter etl.Exporter, records ...*etl.Record) {
	t.Helper()
	s := &exporterSuite{exporter: exporter, records: orSample(records)}
	hold(t, exporter, []promise{
		{"export", s.checkExport, "Write the records of rows.Loaded or rows.All to w, and flush before returning."},
		{"target", s.checkTarget, "Target must return a writable store, and a key that it can hold."},
		{"same bytes", s.checkStable, "A resumed load must end in the same file. Write no clock time or random ID, sort what comes from a map, and keep no state between calls."},
		{"write error", s.checkWriteError, "Return the errors of w, also those of a last Flush or Close, or a cut file is published."},
		{"row error", s.checkRowError, "Return the error that the rows yield, or a file without some records is published."},
		checkerPromise(exporter, s.records),
	}, nil)
}

// orSample returns records or, if there are none, some with awkward text.
func orSample(records []*etl.Record) []*etl.Record {
	if len(records) > 0 {
		return records
	}
	for i, title := range []string{"Plain", `R&D's <b>"best"</b>, 100%`, "Größe 日本語"} {
		id := fmt.Sprintf("%03d", i+1)
		r := etl.Row(id, []string{"title"}, []string{title})
		r.Path = etl.Path{"sample", id + ".txt"}
		records = append(records, r)
	}
	return records
}

// checkerPromise is that of a sink or an exporter that may be an [etl.Checker].
func checkerPromise(subject any, records []*etl.Record) promise {
	return promise{"check", func(context.Context) error {
		checker, ok := subject.(etl.Checker)
		if !ok {
			return nil
		}
		for _, r := range records {
			checked := r.Clone()
			if err := checker.Check(checked); err != nil {
				return fmt.Errorf("the check refuses record %q: %w", r.ID, err)
			}
			if diff := cmp.Diff(snap(r, nil), snap(checked, nil)); diff != "" {
				return fmt.Errorf("the check changes record %q (-before +after):\n%s", r.ID, diff)
			}
		}
		return nil
	}, "Check must accept what can be written, and change nothing: only a named rule may."}
}

type exporterSuite struct {
	exporter etl.Exporter
	records  []*etl.Record
	first    bytes.Buffer
}

// export exports records, and then has the rows yield end, if that is not nil.
func (s *exporterSuite) export(ctx context.Context, w io.Writer, records []*etl.Record, end error) error {
	var rows etl.Rows
	for _, r := range s.records {
		for field := range r.Fields() {
			if !slices.Contains(rows.Fields, field.Name) {
				rows.Fields = append(rows.Fields, field.Name)
			}
		}
	}
	results := func(loaded bool) iter.Seq2[*etl.Result, error] {
		return func(yield func(*etl.Result, error) bool) {
			for _, r := range records {
				result := &etl.Result{Record: r.Clone(), Outcome: etl.Planned}
				if loaded {
					result.Receipt = &etl.Receipt{ID: "target-" + r.ID}
				}
				if !yield(result, nil) {
					return
				}
			}
			if end != nil {
				yield(nil, end)
			}
		}
	}
	rows.Loaded, rows.All = results(true), results(false)
	return s.exporter.Export(ctx, w, rows)
}

func (s *exporterSuite) checkExport(ctx context.Context) error {
	if err := s.export(ctx, &s.first, s.records, nil); err != nil {
		return err
	}
	var empty bytes.Buffer
	if err := s.export(ctx, &empty, nil, nil); err != nil {
		return fmt.Errorf("without records, as when all have failed: %w", err)
	}
	if bytes.Equal(s.first.Bytes(), empty.Bytes()) {
		return errors.New("the file is the same with the records as without them")
	}
	return nil
}

func (s *exporterSuite) checkTarget(context.Context) error {
	store, key := s.exporter.Target()
	if _, ok := store.(etl.WritableStore); !ok {
		return fmt.Errorf("the store, a %T, is no etl.WritableStore", store)
	}
	if key == "" {
		return errors.New("the key is empty")
	}
	if d, ok := store.(etl.Describer); ok && d.Traits().CheckKey != nil {
		return d.Traits().CheckKey(key)
	}
	return nil
}

func (s *exporterSuite) checkStable(ctx context.Context) error {
	const rounds = 12 // enough to shuffle a small map
	for i := range rounds {
		if i == rounds-1 && !testing.Short() {
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) // for a clock time to show
		}
		var again bytes.Buffer
		if err := s.export(ctx, &again, s.records, nil); err != nil {
			return err
		}
		if diff := cmp.Diff(s.first.String(), again.String()); diff != "" {
			return fmt.Errorf("the same rows give other bytes (-first +now):\n%s", diff)
		}
	}
	return nil
}

// A fullWriter fails once it has taken room bytes.
type fullWriter struct{ room int }

func (w *fullWriter) Write(p []byte) (int, error) {
	n := min(len(p), w.room)
	if w.room -= n; n < len(p) {
		return n, errInjected
	}
	return n, nil
}

func (s *exporterSuite) checkWriteError(ctx context.Context) error {
	for _, room := range []int{0, s.first.Len() - 1} {
		if s.export(ctx, &fullWriter{room}, s.records, nil) == nil {
			return fmt.Errorf("the export succeeds though w failed after %d of %d bytes", room, s.first.Len())
		}
	}
	return nil
}

func (s *exporterSuite) checkRowError(ctx context.Context) error {
	if err := s.export(ctx, io.Discard, s.records, errInjected); !errors.Is(err, errInjected) {
		return wrongError("an export whose rows end in an error", err, "that error")
	}
	return nil
}
