package etl

import (
	"context"
	"errors"
)

// RunOptions are the choices for [Work.Run].
type RunOptions struct {
	// Refresh takes a source that has changed since loading began.
	Refresh bool
}

// ErrSourceChanged is why [Work.Run] stops when loading has begun and the
// source no longer matches the sealed extraction.
var ErrSourceChanged = errors.New("the source no longer matches the sealed extraction, and loading has begun")

// Run extracts, transforms, loads and verifies. It is safe to repeat.
func (w *Work) Run(ctx context.Context, opts RunOptions) error {
	lanes, err := w.ledger.Lanes()
	if err != nil {
		return err
	}
	frozen := len(lanes) > 0 && !opts.Refresh
	if err := w.runJob(ctx, "extract", func(ctx context.Context) error { return w.extract(ctx, frozen) }); err != nil {
		return err
	}
	if err := w.Transform(ctx); err != nil {
		return err
	}
	if err := w.Load(ctx, LoadOptions{}); err != nil {
		return err
	}
	return w.Verify(ctx, VerifyOptions{planIsNew: true})
}
