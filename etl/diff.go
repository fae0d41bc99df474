package etl

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/dataset"
)

// A DiffKind is how a record differs between two transformations.
type DiffKind string

// The kinds of difference.
const (
	DiffNew     DiffKind = "new"     // it is planned, and was not
	DiffChanged DiffKind = "changed" // its fields or contents differ
	DiffMoved   DiffKind = "moved"   // its path or its keys in the target differ, and maybe more
	DiffGone    DiffKind = "gone"    // it was planned, and is not
)

// A Difference is one record that the last rebuild changed.
type Difference struct {
	Entity, ID string
	Kind       DiffKind
	// Old and New are nil if that transformation lacks the record.
	Old, New *Result
}

// Fields names what differs between Old and New, as a [Change] would.
func (d Difference) Fields() []string {
	if d.Old == nil || d.New == nil {
		return nil
	}
	var fields []string
	for i, name := range d.New.names {
		if at := slices.Index(d.Old.names, name); at < 0 || !d.Old.cells[at].equal(d.New.cells[i]) {
			fields = append(fields, name)
		}
	}
	for _, name := range d.Old.names {
		if !slices.Contains(d.New.names, name) {
			fields = append(fields, name)
		}
	}
	for i, same := range []bool{slices.Equal(d.Old.Path, d.New.Path), slices.Equal(d.Old.Contents, d.New.Contents), slices.Equal(d.Old.Refs, d.New.Refs)} {
		if !same {
			fields = append(fields, [...]string{PathField, ContentsField, RefsField}[i])
		}
	}
	return fields
}

// Diff yields how the transformation differs from the one that it replaced.
// After the first, every planned record is new.
func (w *Work) Diff(ctx context.Context) iter.Seq2[Difference, error] {
	return func(yield func(Difference, error) bool) {
		stopped := errors.New("stopped")
		err := w.diff(ctx, func(d Difference) error {
			if !yield(d, nil) {
				return stopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(Difference{}, err)
		}
	}
}

// A side is a transformation with the extraction that indexes it.
type side struct{ plan, index *volume }

func (w *Work) diff(ctx context.Context, emit func(Difference) error) error {
	if err := w.openDatasets(); err != nil {
		return err
	}
	if w.base == nil {
		return w.stale()
	}
	previous, err := readVolume(w.folder.Previous())
	if err != nil {
		return err
	}
	if previous == nil {
		return w.allNew(ctx, emit)
	}
	defer previous.Close()
	now, then := side{w.plan, w.base}, side{plan: previous}
	if then.index, err = w.extractionOf(previous); then.index == nil {
		return errors.Join(err, fmt.Errorf("the last transformation was built from %s, which is gone", previous.source.File))
	} else if then.index != w.ext {
		defer then.index.Close()
	}
	if err := now.against(ctx, then, false, emit); err != nil {
		return err
	}
	return then.against(ctx, now, true, emit)
}

func (w *Work) allNew(ctx context.Context, emit func(Difference) error) error {
	for _, e := range w.plan.entities {
		for r, err := range w.planned(ctx, e.Name) {
			if err == nil {
				err = emit(Difference{Entity: e.Name, ID: r.ID, Kind: DiffNew, New: r})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// against emits s's planned records that differ in other. If s is the earlier
// side, those are the ones that are gone.
func (s side) against(ctx context.Context, other side, earlier bool, emit func(Difference) error) error {
	for _, e := range s.plan.entities {
		theirs, planned := other.plan.entity(e.Name)
		index := other.index.Records
		if planned && s.plan.source == other.plan.source {
			index = nil
		}
		for m, err := range flatten(ahead(ctx, s.plan.Mismatches(e.Entity, other.plan.Records, theirs.Entity, index, earlier))) {
			var d Difference
			if err == nil {
				d, err = s.describe(e.Name, m, other, earlier)
			}
			if err == nil {
				err = emit(d)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s side) describe(entity string, m dataset.Mismatch, other side, earlier bool) (d Difference, err error) {
	d = Difference{Entity: entity, ID: m.ID}
	if d.New, err = s.plan.decoder.result(m.Row); err == nil && m.Other.Seq > 0 {
		m.Other.ID = m.ID
		d.Old, err = other.plan.decoder.result(m.Other)
	}
	switch {
	case err != nil:
	case earlier:
		d.Kind, d.Old, d.New = DiffGone, d.New, d.Old
	case d.Old == nil || d.Old.Outcome != Planned:
		d.Kind = DiffNew
	case !m.SameClaims || !slices.Equal(d.Old.Path, d.New.Path):
		d.Kind = DiffMoved
	default:
		d.Kind = DiffChanged
	}
	return d, err
}
