package etl

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// maxSamples is how many changed records a [RuleEffect] names.
const maxSamples = 3

// A step is a prepared rule at work. It notes all that the rule does.
type step struct {
	index       int
	transformer Transformer
	ctx         context.Context
	notes       *notes

	watch  watch
	seen   int64
	effect RuleEffect
	feeds  map[string]uint64 // the watch's reads that led to each field
	fed    string
	fedBy  uint64

	// What the record had before the rule, beside its fields.
	path     Path
	contents []Content
	refs     []Ref
}

func prepareStep(ctx context.Context, index int, rule Rule, scope Scope) (*step, error) {
	s := &step{index: index, effect: RuleEffect{Name: rule.name}, feeds: map[string]uint64{}}
	s.ctx, s.notes = withNotes(ctx)
	err := guard(func() (err error) {
		if s.transformer, err = rule.step.Prepare(s.ctx, scope); err == nil && s.transformer == nil {
			return errors.New("its Prepare returned no Transformer")
		}
		return err
	})
	return s, s.blame(err)
}

func (s *step) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("rule %q: %w", s.effect.Name, err)
}

// apply runs the rule on r, and appends what it did to edits.
// The error is the rule's own.
func (s *step) apply(r *Record, edits []edit) ([]edit, error) {
	id, origin, start := r.ID, r.Origin, len(edits)
	s.path, s.contents, s.refs = append(s.path[:0], r.Path...), append(s.contents[:0], r.Contents...), append(s.refs[:0], r.Refs...)
	w := &s.watch
	w.begin()
	r.watch = w
	err := guard(func() error { return s.transformer.Transform(s.ctx, r) })
	switch {
	case r.ID != id:
		err = fmt.Errorf("the rule changed the ID to %q; IDs never change, so put that in a field", r.ID)
	case r.watch != w:
		err = errors.New("the rule replaced the whole record, which hides its changes; edit its fields")
	}
	r.ID, r.Origin, r.watch = id, origin, nil

	note := func(field string, at int, before, after maybeCell, sources uint64) {
		if edits = append(edits, edit{s.index, field, at, before, after}); after.present {
			s.feed(field, sources)
		}
	}
	for i := range w.writes {
		write := &w.writes[i]
		if now := r.exactly(write.name, write.at); !now.equal(write.before) {
			note(write.name, write.at, write.before, now, write.sources)
		}
	}
	if !slices.Equal(s.path, r.Path) {
		note(PathField, -1, cellFor(s.path, describeName), cellFor(r.Path, describeName), w.sources)
	}
	if !slices.Equal(s.contents, r.Contents) {
		note(ContentsField, -1, cellFor(s.contents, describeContent), cellFor(r.Contents, describeContent), w.sources)
	}
	if !slices.Equal(s.refs, r.Refs) {
		note(RefsField, -1, cellFor(s.refs, describeRef), cellFor(r.Refs, describeRef), w.sources)
	}
	s.count(id, len(edits) > start, err)
	return edits, err
}

// feed notes which reads led to a field. That is mostly as in the last record.
func (s *step) feed(field string, sources uint64) {
	if field != s.fed || sources != s.fedBy {
		s.fed, s.fedBy = field, sources
		s.feeds[field] |= sources
	}
}

func (s *step) count(id string, changed bool, err error) {
	s.seen++
	if changed {
		if s.effect.Changed++; len(s.effect.Samples) < maxSamples {
			s.effect.Samples = append(s.effect.Samples, id)
		}
	}
	switch outcome, _ := OutcomeOf(err); outcome {
	case Excluded:
		s.effect.Excluded++
	case Rejected:
		s.effect.Rejected++
	}
}

// finish ends the rule, and adds what it did to an entity's summary.
func (s *step) finish(summary *Summary) error {
	if f, ok := s.transformer.(Finisher); ok {
		if err := guard(func() error { return f.Finish(s.ctx) }); err != nil {
			return s.blame(err)
		}
	}
	for _, read := range s.watch.reads {
		if !read.found {
			Warn(s.ctx, "it reads the field %q, which no record has", read.name)
		}
	}
	_, safeguard := s.transformer.(Safeguard)
	if e := s.effect; s.seen > 0 && !safeguard && e.Changed+e.Excluded+e.Rejected == 0 {
		Warn(s.ctx, "it never fired: no record was changed, excluded or rejected")
	}
	s.effect.Feeds = map[string][]string{}
	for field, sources := range s.feeds {
		names := []string{}
		for i, read := range s.watch.reads {
			if sources&(1<<i) != 0 && read.found {
				names = append(names, read.name)
			}
		}
		s.effect.Feeds[field] = names
	}
	summary.Rules = append(summary.Rules, s.effect)
	summary.Inputs = append(summary.Inputs, s.notes.inputs...)
	summary.Warnings = append(summary.Warnings, s.notes.allWarnings(fmt.Sprintf("rule %q: ", s.effect.Name))...)
	return nil
}
