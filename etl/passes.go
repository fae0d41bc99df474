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
	w, input := newWriter(ctx, out, p.extracted.Entity), p.input
	if plan != nil {
		plan.writer = w
	}
	var rules rota
	for rows, err := range input.Scan(p.extracted.Entity, dataset.WithChanges) {
		if err != nil {
			return w.close(err)
		}
		b, turn, batch := w.newBlock(rows[0].Seq), rules.next(), make([]passing, len(rows))
		err = w.write(b, func() error {
			if err := input.decoder.readBatch(rows, batch); err != nil {
				return err
			}
			if err := turn.take(w.ctx, func() error { return p.applyAll(steps, batch) }); err != nil {
				return err
			}
			for _, r := range batch {
				b.add(r.Record, r.layout, r.edits)
			}
			return nil
		}, func() error {
			meter.done.Add(int64(len(batch)))
			return plan.addAll(b, batch)
		})
		if err != nil {
			return w.close(err)
		}
	}
	err := w.close(nil)
	p.input = &volume{Records: &out.Records, decoder: p.encoder.decoder()}
	return err
}

// A passing is a record on its way through a pass.
type passing struct {
	*Result
	layout *layout
	edits  []edit
}

func (d decoder) readBatch(rows []dataset.Row, batch []passing) (err error) {
	var slab slab
	for i := 0; i < len(rows) && err == nil; i++ {
		batch[i].Result, err = d.resultIn(&slab, rows[i])
	}
	return err
}

func (p *passes) applyAll(steps []*step, batch []passing) (err error) {
	var edits []edit
	for i := 0; i < len(batch) && err == nil; i++ {
		r := &batch[i]
		if cap(edits)-len(edits) < 2*len(steps) { // room for many records at once
			edits = make([]edit, 0, 64*len(steps))
		}
		edits, err = applySteps(steps, r.Result, r.Result.edits(edits[len(edits):]))
		r.edits, r.layout = edits, p.encoder.layoutOf(r.Record)
	}
	return err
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
