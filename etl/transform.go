package etl

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/waybill/waybill/internal/dataset"
)

// Transform runs the rules on the extraction, checks each result against its
// target, and swaps the new transformation in whole. It is the dry run of a
// migration: it touches neither the legacy system nor the target.
func (w *Work) Transform(ctx context.Context) error { return w.runJob(ctx, "transform", w.transform) }

// A transformation is one in the making.
type transformation struct {
	*Work
	out     *dataset.Builder
	encoder *encoder
	done    []storedEntity
	places  map[string]*place // by location
}

func (w *Work) transform(ctx context.Context) error {
	if err := w.openExtraction(); err != nil {
		return err
	}
	if w.ext == nil {
		return errNoExtraction
	}
	out, err := w.folder.NewTransformation()
	if err != nil {
		return err
	}
	defer out.Discard()
	t := &transformation{Work: w, out: out, encoder: newEncoder(), places: map[string]*place{}}
	if err := t.build(ctx); err != nil {
		return err
	}
	if err := w.forgetDatasets(); err != nil {
		return err
	}
	return w.folder.SealTransformation(out)
}

func (t *transformation) build(ctx context.Context) error {
	if err := t.out.UseIndexOf(t.ext.Records); err != nil {
		return err
	}
	if err := t.claimExports(); err != nil {
		return err
	}
	sum := sha256.New()
	for _, e := range t.migration.Entities {
		stored, err := t.entity(ctx, e)
		if err != nil {
			return fmt.Errorf("transform %s: %w", e.Name, err)
		}
		t.done = append(t.done, stored)
		hashTexts(sum, e.Name, stored.Digest)
	}
	source := t.ext.Seal()
	return errors.Join(
		t.out.SetLayouts(t.encoder.bodies),
		t.out.SetMeta(metaMigration, t.migration.Name), t.out.SetMeta(metaDigest, hex.EncodeToString(sum.Sum(nil))),
		t.out.SetMeta(metaExtraction, source.File), t.out.SetMeta(metaExtractionSeal, source.SHA256))
}

func (t *transformation) entity(ctx context.Context, e Entity) (storedEntity, error) {
	extracted, ok := t.ext.entity(e.Name)
	if !ok {
		return extracted, fmt.Errorf("%s does not have this entity; extract again", t.ext.Seal().File)
	}
	meter := t.meter("transform", e.Name, extracted.Records)
	defer meter.stop()
	p := &passes{transformation: t, extracted: extracted, input: t.ext}
	defer p.discardScratch()
	for i, rule := range e.Rules {
		s, err := prepareStep(ctx, i, rule, p)
		if err != nil {
			return extracted, err
		}
		p.steps = append(p.steps, s)
	}
	plan := t.newPlanner(e, extracted)
	if err := p.run(ctx, t.out, plan, meter); err != nil {
		return extracted, err
	}
	stored := storedEntity{extracted.Entity, storedSummary{Summary: Summary{Records: extracted.Records, Fields: plan.fields.fields}, Shape: e.shape()}}
	for _, s := range p.steps {
		if err := s.finish(&stored.storedSummary.Summary); err != nil {
			return stored, err
		}
	}
	if err := plan.rejectClashes(); err != nil {
		return stored, err
	}
	if err := plan.orderByRefs(); err != nil {
		return stored, err
	}
	stored.Digest = plan.writer.digest(t.encoder)
	if len(stored.Fields) > 0 {
		warnings, err := checkFields(ctx, e, stored.fieldNames())
		if stored.Warnings = append(stored.Warnings, warnings...); err != nil {
			return stored, err
		}
	}
	err := addEntity(t.out, &stored)
	return stored, err
}
