package etltest

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/waybill/waybill/etl"
)

// Transform extracts and transforms the entities, and returns what became of
// the last. Those before it are there for its rules to look up. Nothing is
// loaded, but a sink and exports reject what they could not hold.
// The test ends if a stage cannot run.
func Transform(t testing.TB, entities ...etl.Entity) Results {
	t.Helper()
	results, err := Try(t.Context(), entities...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// Try is [Transform] for an Example, or for a test that expects a stage to fail.
func Try(ctx context.Context, entities ...etl.Entity) (results Results, err error) {
	dir, err := os.MkdirTemp("", "etltest")
	if err != nil {
		return results, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	w, err := etl.Open(dir, &etl.Migration{Name: "etltest", Entities: entities}, impatient())
	if err != nil {
		return results, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	if err := w.Extract(ctx); err != nil {
		return results, err
	}
	if err := w.Transform(ctx); err != nil {
		return results, err
	}
	return resultsOf(ctx, w, entities[len(entities)-1].Name)
}

// impatient keeps the engine's retries, without their pauses.
func impatient() etl.Options { return etl.Options{Backoff: time.Millisecond} }

func resultsOf(ctx context.Context, w *etl.Work, entity string) (results Results, _ error) {
	for result, err := range w.Transformed(ctx, entity) {
		if err != nil {
			return results, err
		}
		results.Records = append(results.Records, result)
	}
	extracted, transformed, err := w.Summaries(entity)
	results.Warnings = slices.Concat(extracted.Warnings, transformed.Warnings)
	return results, err
}
