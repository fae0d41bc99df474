package etl

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/big"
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
	then := side{plan: previous}
	if previous != nil {
		defer previous.Close()
		if then.index, err = w.extractionOf(previous); then.index == nil {
			return errors.Join(err, fmt.Errorf("the last transformation was built from %s, which is gone", previous.source.File))
		} else if then.index != w.ext {
			defer then.index.Close()
		}
	}
	now := side{w.plan, w.base}
	met := new(big.Int) // a bit for each earlier record that a planned one has met
	err = now.against(ctx, then, nil, func(entity string, r, old *version) error {
		d := Difference{Entity: entity, ID: r.ID, Kind: DiffNew, New: r.Result}
		if old != nil {
			d.Old = old.Result
			met.SetBit(met, int(old.Seq), 1)
		}
		switch {
		case old == nil || old.Outcome != Planned:
		case old.Keys != r.Keys || !slices.Equal(old.Path, r.Path):
			d.Kind = DiffMoved
		case old.Digest != r.Digest || !sameRecord(old.Record, r.Record):
			d.Kind = DiffChanged
		default:
			return nil
		}
		return emit(d)
	})
	if err != nil || previous == nil {
		return err
	}
	return then.against(ctx, now, met, func(entity string, old, r *version) error {
		d := Difference{Entity: entity, ID: old.ID, Kind: DiffGone, Old: old.Result}
		if r != nil {
			d.New = r.Result
		}
		return emit(d)
	})
}

// A version is a record of one transformation.
type version struct {
	*Result
	Seq          int64
	Digest, Keys string
}

func (s side) version(row dataset.Row) (*version, error) {
	r, err := s.plan.decoder.result(row)
	return &version{r, row.Seq, row.Digest, row.Keys}, err
}

// against passes each planned record of s, unless its bit in skip is set, to
// compare, beside the one of the same ID in other, or nil.
func (s side) against(ctx context.Context, other side, skip *big.Int, compare func(entity string, r, theirs *version) error) error {
	for _, e := range s.plan.entities {
		find := other.finder(e.Name)
		for row, err := range flatten(ahead(ctx, s.plan.Scan(e.Entity, dataset.WithKeys))) {
			if err == nil && (row.Outcome != "" || skip != nil && skip.Bit(int(row.Seq)) == 1) {
				continue
			}
			var r, theirs *version
			if err == nil {
				r, err = s.version(row)
			}
			if err == nil {
				theirs, err = find(r)
			}
			if err == nil {
				err = compare(e.Name, r, theirs)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// finder returns a function that finds an entity's records by ID. Exports mostly
// keep their order, so it looks as far on as the caller has gone before it asks the index.
func (s side) finder(entity string) func(like *version) (*version, error) {
	e, ok := s.plan.entity(entity)
	if !ok {
		return func(*version) (*version, error) { return nil, nil }
	}
	cursor, shift := s.plan.Cursor(dataset.WithKeys), int64(0)
	at := func(seq int64) (*version, error) {
		row, err := cursor.At(seq)
		if err != nil {
			return nil, err
		}
		return s.version(row)
	}
	return func(like *version) (*version, error) {
		if guess := like.Seq + shift; e.First <= guess && guess <= e.Last {
			if v, err := at(guess); err != nil || v.ID == like.ID {
				return v, err
			}
		}
		seqs, err := s.index.findID(entity, like.ID)
		if len(seqs) == 0 {
			return nil, err
		}
		shift = seqs[0] - like.Seq
		return at(seqs[0])
	}
}
