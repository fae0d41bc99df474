package etl

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/waybill/waybill/internal/dataset"
)

// passes take one entity through its rules. One pass is usual. A rule that
// looks at its whole entity makes the rules before it run first, into a scratch
// dataset, so that every rule still sees each record exactly once.
//
// It is the rules' [Scope].
type passes struct {
	*transformation
	extracted storedEntity
	steps     []*step
	ran       int     // how many steps have run
	input     *volume // the records as those steps left them
	scratch   []*dataset.Builder
}

func (p *passes) Entity() string { return p.extracted.Name }

func (p *passes) Records(ctx context.Context, entity string) iter.Seq2[*Result, error] {
	if entity == p.Entity() {
		if err := p.catchUp(ctx); err != nil {
			return failing[*Result](err)
		}
		return p.input.results(ctx, p.extracted, 0)
	}
	written := &volume{Records: &p.out.Records, decoder: p.encoder.decoder(), entities: p.done}
	for _, v := range []*volume{written, p.ext} {
		if e, ok := v.entity(entity); ok {
			return v.results(ctx, e, 0)
		}
	}
	var names []string
	for _, e := range p.ext.entities {
		names = append(names, e.Name)
	}
	return failing[*Result](fmt.Errorf("there is no entity %q, only %s", entity, strings.Join(names, ", ")))
}

// catchUp runs the steps that are prepared and have not run.
func (p *passes) catchUp(ctx context.Context) error {
	if p.ran == len(p.steps) {
		return nil
	}
	out, err := p.folder.NewTransformation()
	if err != nil {
		return err
	}
	p.scratch = append(p.scratch, out)
	return p.run(ctx, out, nil, new(meter))
}

func (p *passes) discardScratch() {
	for _, b := range p.scratch {
		b.Discard()
	}
}

// run takes the input through the remaining steps into out. The last pass has a planner.
func (p *passes) run(ctx context.Context, out *dataset.Builder, plan *planner, meter *meter) error {
	steps := p.steps[p.ran:]
	p.ran = len(p.steps)
	w := newWriter(ctx, out, p.encoder, p.extracted.Entity)
	var edits []edit
	for r, err := range p.input.results(ctx, p.extracted, dataset.WithChanges) {
		if err == nil {
			edits, err = applySteps(steps, r, r.edits(edits[:0]))
		}
		if err != nil {
			return w.close(err)
		}
		body := w.begin(r.Record, edits)
		if plan != nil {
			err = plan.add(w, r, body)
		}
		if err == nil {
			err = w.end(r.Outcome, r.Rule, r.Reason)
		}
		if err != nil {
			return w.close(err)
		}
		meter.done.Add(1)
	}
	if p.input = (&volume{Records: &out.Records, decoder: p.encoder.decoder()}); plan != nil {
		plan.sum = w.sum
	}
	return w.close(nil)
}

// applySteps runs steps until one drops r, and appends what they did to edits.
func applySteps(steps []*step, r *Result, edits []edit) ([]edit, error) {
	for i := 0; i < len(steps) && r.Outcome == Planned; i++ {
		var err error
		if edits, err = steps[i].apply(r.Record, edits); err == nil {
			continue
		}
		if IsFatal(err) || steps[i].ctx.Err() != nil {
			return nil, steps[i].blame(err)
		}
		r.Outcome, _ = OutcomeOf(err)
		r.Rule, r.Reason = steps[i].effect.Name, err.Error()
	}
	return edits, nil
}
