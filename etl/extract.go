package etl

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"strings"

	"github.com/waybill/waybill/internal/dataset"
)

// maxNamed is how many places or records one message names.
const maxNamed = 10

// Extract reads every source into a new extraction and seals it. If nothing
// has changed, the last extraction stays in use. If a source ends in an error,
// nothing is sealed.
func (w *Work) Extract(ctx context.Context) error {
	return w.runJob(ctx, "extract", func(ctx context.Context) error { return w.extract(ctx, false) })
}

// An extraction is one in the making.
type extraction struct {
	*Work
	out      *dataset.Builder
	encoder  *encoder
	entities []storedEntity
	last     int64           // the last record's seq
	repeats  map[string]bool // the entities that may have an ID twice
}

// extract refuses a changed source if frozen is set.
func (w *Work) extract(ctx context.Context, frozen bool) error {
	if err := w.openExtraction(); err != nil {
		return err
	}
	out, err := w.folder.NewExtraction()
	if err != nil {
		return err
	}
	defer out.Discard()
	x := &extraction{Work: w, out: out, encoder: newEncoder(), repeats: map[string]bool{}}
	sum := sha256.New()
	for _, e := range w.migration.Entities {
		stored, err := x.read(ctx, e)
		if err != nil {
			return fmt.Errorf("extract %s: %w", e.Name, err)
		}
		x.entities = append(x.entities, stored)
		hashTexts(sum, e.Name, stored.Digest)
	}
	digest := hex.EncodeToString(sum.Sum(nil))
	switch {
	case w.ext != nil && w.ext.digest == digest:
		err = w.ext.CheckSeal()
	case w.ext != nil && frozen:
		err = fmt.Errorf("%w (%s); use load to finish what was reviewed, or run --refresh to take the change", ErrSourceChanged, x.changedEntities())
	default:
		err = x.seal(digest)
	}
	if err == nil || errors.Is(err, ErrSourceChanged) {
		return errors.Join(err, w.folder.ForgetPages())
	}
	return err
}

func (x *extraction) changedEntities() string {
	var names []string
	for _, e := range x.entities {
		if old, _ := x.ext.entity(e.Name); old.Digest != e.Digest {
			names = append(names, e.Name)
		}
	}
	if len(names) == 0 {
		return "the list of entities differs"
	}
	return "changed: " + strings.Join(names, ", ")
}

// read stores one entity's records.
func (x *extraction) read(ctx context.Context, e Entity) (storedEntity, error) {
	stored := storedEntity{Entity: dataset.Entity{Number: int64(len(x.entities) + 1), Name: e.Name, First: x.last + 1}}
	ctx, notes := withNotes(ctx)
	meter := x.meter("extract", e.Name, 0)
	defer meter.stop()
	records := e.Source.Records
	if paged, ok := e.Source.(PagedSource); ok {
		records = func(ctx context.Context) iter.Seq2[*Record, error] { return x.resumed(e.Name, paged).Records(ctx) }
	}
	own := x.ownPlaces()
	in := intake{writer: newWriter(ctx, x.out, stored.Entity), encoder: x.encoder, ids: sieve{seed: maphash.MakeSeed()}}
	err := in.close(guard(func() error {
		for r, err := range records(ctx) {
			if own.leavesOut(ctx, r) {
				continue
			}
			if err := in.add(r, err); err != nil {
				return err
			}
			meter.done.Add(1)
		}
		return cmp.Or(ctx.Err(), in.flush()) // a source may take cancellation for its end
	}))
	x.last += in.count
	x.repeats[e.Name] = in.ids.mayRepeat()
	stored.Last, stored.Digest = x.last, in.digest(x.encoder)
	if stored.Records = stored.Last - stored.First + 1; stored.Records == 0 {
		Warn(ctx, "the source has no records")
	}
	stored.Fields, stored.Inputs, stored.Warnings = in.fields.fields, notes.inputs, notes.allWarnings("")
	return stored, err
}

// An intake takes in one entity's records.
type intake struct {
	*writer
	encoder *encoder
	block   *block // nil until it has a record
	count   int64
	fields  fieldCounter
	ids     sieve
}

// add stores one record, with the error that the source gave beside it.
func (in *intake) add(r *Record, problem error) error {
	outcome, ok := OutcomeOf(problem)
	switch {
	case !ok:
		return problem
	case r == nil && problem == nil:
		return errors.New("the source yielded neither a record nor an error")
	case r == nil:
		r = new(Record)
	}
	if in.block == nil {
		in.block = in.newBlock(in.entity.First + in.count)
	}
	if in.count++; r.Origin == (Origin{}) && (r.ID == "" || problem != nil) {
		r.Origin.Line = int(in.count)
	}
	b, i, l := in.block, len(in.block.IDs), in.encoder.layoutOf(r)
	b.add(r, l, nil)
	b.IDs = append(b.IDs, r.ID)
	in.ids.add(r.ID)
	if problem == nil {
		if outcome, problem = Rejected, checkText(r, b.body(i)); strings.TrimSpace(r.ID) == "" {
			problem = errors.New("the record has no ID")
		}
	}
	if problem != nil {
		b.drop(i, outcome, bySource, problem.Error())
	} else if err := in.fields.add(r, l); err != nil {
		return err
	}
	if b.Full() {
		return in.flush()
	}
	return nil
}

func (in *intake) flush() error {
	b := in.block
	if in.block = nil; b == nil {
		return nil
	}
	done := func() error { return nil }
	return in.write(b, done, done)
}

func (x *extraction) seal(digest string) error {
	if err := x.out.IndexIDs(); err != nil {
		return err
	}
	for _, e := range x.entities {
		if err := x.rejectDuplicates(e); err != nil {
			return err
		}
		if err := addEntity(x.out, &e); err != nil {
			return err
		}
	}
	err := errors.Join(x.out.SetLayouts(x.encoder.bodies), x.out.SetMeta(metaMigration, x.migration.Name), x.out.SetMeta(metaDigest, digest))
	if err != nil {
		return err
	}
	if err := x.forgetDatasets(); err != nil {
		return err
	}
	return x.folder.SealExtraction(x.out)
}

// addEntity counts an entity's outcomes, and records it with its summary.
func addEntity(out *dataset.Builder, e *storedEntity) (err error) {
	if e.Excluded, err = out.Count(e.Entity, string(Excluded)); err != nil {
		return err
	}
	if e.Rejected, err = out.Count(e.Entity, string(Rejected)); err != nil {
		return err
	}
	e.Entity.Summary = string(toJSON(e.storedSummary))
	return out.AddEntity(e.Entity)
}
