package transform_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/etl"
)

// record makes a record from its ID and "name=text" pairs. A name that comes
// again adds a value, and a name alone is a field without values.
func record(id string, fields ...string) *etl.Record {
	r := &etl.Record{ID: id}
	for _, f := range fields {
		if name, text, ok := strings.Cut(f, "="); ok {
			r.Add(name, etl.Text(text))
		} else {
			r.Add(name)
		}
	}
	return r
}

// entity makes an entity of literal records.
func entity(name string, records []*etl.Record, rules ...etl.Preparer) etl.Entity {
	e := etl.Entity{Name: name, Source: etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) error {
		for _, r := range records {
			if err := emit(r.Clone()); err != nil {
				return err
			}
		}
		return nil
	})}
	for i, rule := range rules {
		e.Rules = append(e.Rules, etl.Named(fmt.Sprint("rule ", i+1), rule))
	}
	return e
}

// An outcome is what the engine made of each entity.
type outcome struct {
	results  map[string][]*etl.Result
	warnings []string
	feeds    map[string][]string // of the last entity's last rule
	err      error               // of the transform stage
}

// transformed extracts and transforms the entities with the real engine.
func transformed(t *testing.T, entities ...etl.Entity) outcome {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	w, err := etl.Open(t.TempDir(), &etl.Migration{Name: "test", Entities: entities}, etl.Options{})
	must(err)
	defer w.Close()
	must(w.Extract(t.Context()))
	o := outcome{results: map[string][]*etl.Result{}, err: w.Transform(t.Context())}
	if o.err != nil {
		return o
	}
	status, err := w.Status(t.Context())
	must(err)
	for _, e := range status.Entities {
		o.warnings = append(o.warnings, e.Warnings...)
		_, summary, err := w.Summaries(e.Name)
		must(err)
		for _, rule := range summary.Rules {
			o.feeds = rule.Feeds
		}
		for res, err := range w.Transformed(t.Context(), e.Name) {
			must(err)
			o.results[e.Name] = append(o.results[e.Name], res)
		}
	}
	return o
}

// expect compares an entity's records, each as [spell] has it.
func (o outcome) expect(t *testing.T, entity string, want ...string) {
	t.Helper()
	if o.err != nil {
		t.Fatal(o.err)
	}
	var got []string
	for _, res := range o.results[entity] {
		got = append(got, spell(res))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", entity, diff)
	}
}

func (o outcome) expectWarning(t *testing.T, want string) {
	t.Helper()
	if len(o.warnings) != 1 || !strings.Contains(o.warnings[0], want) {
		t.Errorf("warnings are %q, want one with %q", o.warnings, want)
	}
}

func (o outcome) expectStop(t *testing.T, want string) {
	t.Helper()
	if o.err == nil || !strings.Contains(o.err.Error(), want) {
		t.Errorf("transform gave %v, want an error with %q", o.err, want)
	}
}

// spell gives a planned record's path, contents and fields, or another's reason.
func spell(res *etl.Result) string {
	if res.Outcome != etl.Planned {
		return fmt.Sprintf("%s: %s", res.Outcome, res.Reason)
	}
	var parts []string
	if len(res.Path) > 0 {
		parts = append(parts, res.Path.String())
	}
	for _, c := range res.Contents {
		parts = append(parts, "<"+c.Key+">")
	}
	for f := range res.Fields() {
		switch {
		case f.Len() != 1:
			parts = append(parts, fmt.Sprintf("%s=%v", f.Name, f.Values()))
		case f.Value(0).Kind() != etl.KindText:
			parts = append(parts, fmt.Sprintf("%s=%v(%v)", f.Name, f.Value(0).Kind(), f.Value(0)))
		default:
			parts = append(parts, fmt.Sprintf("%s=%v", f.Name, f.Value(0)))
		}
	}
	return strings.Join(parts, " ")
}
