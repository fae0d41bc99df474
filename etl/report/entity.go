package report

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// How many of an entity's records [WritePage] reads for its trees, and for
// nothing but the causes of its exclusions.
const (
	quickTrees      = 100_000
	quickExclusions = 20_000
)

type results = iter.Seq2[*etl.Result, error]

// An entity is all that the page says of one.
type entity struct {
	etl.EntityStatus
	Number int
	// Target is where its sink writes, and Outputs are its exports.
	Target        string
	Outputs       []etl.ExportStatus
	Before, After etl.Summary

	Problems, Exceptions, Exclusions groups
	Rules                            []rule
	Sources                          []sourceField
	Targets                          []feed
	Trees                            trees
	// Inputs are the first files that its source and its rules read.
	Inputs      []etl.Input
	OtherInputs int64
	// Read counts the records behind Trees and Exclusions, if that is not all.
	Read int64
}

func (r *writer) describeEntity(ctx context.Context, e *entity) (err error) {
	if e.Before, e.After, err = r.work.Summaries(e.Name); err != nil {
		return err
	}
	e.Target = r.place(e.Location, "")
	for _, x := range e.Exports {
		x.Location = r.place(x.Location, x.Key)
		e.Outputs = append(e.Outputs, x)
	}
	for _, inputs := range [][]etl.Input{e.Before.Inputs, e.After.Inputs} {
		const shown = 10
		e.Inputs = append(e.Inputs, inputs[:min(len(inputs), shown)]...)
		e.OtherInputs += int64(max(len(inputs)-shown, 0))
	}
	e.Sources, e.Targets = lineage(e.Before, e.After)
	if err := r.listProblems(ctx, e); err != nil {
		return err
	}
	if err := r.describeRules(ctx, e); err != nil {
		return err
	}
	if r.page.Whole {
		return r.readAll(ctx, e)
	}
	return r.readFirst(ctx, e)
}

// latest returns an entity's records as far as the stages have come.
func (r *writer) latest(ctx context.Context, e *entity) results {
	switch {
	case e.After.Records > 0:
		return r.work.Transformed(ctx, e.Name)
	case e.Before.Records > 0:
		return r.work.Extracted(ctx, e.Name)
	}
	return func(func(*etl.Result, error) bool) {}
}

// mayHaveTrees reports whether rules wrote the entity's paths, or a sink may use the source's.
func (e *entity) mayHaveTrees() bool { return e.writesPaths() || e.Location != "" }

func (e *entity) writesPaths() bool {
	return slices.ContainsFunc(e.After.Rules, func(effect etl.RuleEffect) bool {
		_, ok := effect.Feeds[etl.PathField]
		return ok
	})
}

// readFirst reads no more of an entity than the page needs, within bounds.
func (r *writer) readFirst(ctx context.Context, e *entity) error {
	const glance = 100 // records that tell whether the source gives paths
	wantsTrees := e.mayHaveTrees()
	if !wantsTrees && e.Excluded == 0 {
		return nil
	}
	var read, excluded int64
	for result, err := range r.latest(ctx, e) {
		if err != nil {
			return err
		}
		if read == glance && !e.writesPaths() && e.Trees.before.root.records == 0 {
			wantsTrees = false
		}
		if !wantsTrees && excluded == e.Excluded {
			break
		}
		if read == quickTrees || !wantsTrees && read == quickExclusions {
			e.Read = read
			break
		}
		if read++; wantsTrees {
			e.Trees.add(result, result.Changes())
		}
		if result.Outcome == etl.Excluded {
			e.noteExclusion(result)
			excluded++
		}
	}
	return nil
}

func (e *entity) noteExclusion(r *etl.Result) {
	e.Exclusions.add(cause{r.Outcome, r.Rule, pattern(r.Reason)}, example{r.ID, r.Origin, r.Reason}, false)
}

// readAll reads an entity's extraction, transformation and receipts side by side.
func (r *writer) readAll(ctx context.Context, e *entity) error {
	g, ctx := errgroup.WithContext(ctx)
	name := r.fileName(e)
	var jobs []func() error
	if e.Before.Records > 0 {
		d, extracted := newDump(r.folder.sheet("extracted-"+name, e.Name+", as extracted"), e.Before.Fields), r.work.Extracted(ctx, e.Name)
		jobs = append(jobs, func() error { return d.addAll(extracted) })
	}
	var transformed *dump
	if e.After.Records > 0 {
		transformed = newDump(r.folder.sheet("transformed-"+name, e.Name+", as the rules left them"), e.After.Fields)
	}
	latest := r.latest(ctx, e)
	jobs = append(jobs, func() error { return r.readLatest(e, latest, transformed) })
	// Receipts are matched against a transformation, which must be current.
	if e.Location != "" && e.Loaded > 0 && r.page.Next != etl.StepTransform {
		loaded := r.work.Loaded(ctx, e.Name)
		jobs = append(jobs, func() error { return r.listReceipts(e, loaded) })
	}
	for _, job := range jobs { // only now, as Work's methods must not run beside them
		g.Go(job)
	}
	return g.Wait()
}

func (r *writer) readLatest(e *entity, latest results, transformed *dump) error {
	wantsTrees := e.mayHaveTrees()
	for result, err := range latest {
		if err == nil && transformed != nil {
			err = transformed.add(result, result.Outcome)
		}
		if err == nil && result.Outcome == etl.Excluded {
			e.noteExclusion(result)
			err = r.exclusions.add(exclusionRow{e.Name, result.ID, result.Origin.File, lineOf(result.Origin), result.Rule, result.Reason})
		}
		if err != nil {
			return err
		}
		changes := result.Changes()
		if wantsTrees {
			e.Trees.add(result, changes)
		}
		if err := listChanges(r.changes, e.Name, result.ID, changes); err != nil {
			return err
		}
	}
	return nil
}

// fileName returns a name for the entity's files that no other entity has,
// whatever a file system makes of letter case.
func (r *writer) fileName(e *entity) string {
	name := human.FileName(e.Name)
	for _, other := range r.page.Entities[:e.Number-1] {
		if strings.EqualFold(human.FileName(other.Name), name) {
			return fmt.Sprintf("%s.%d", name, e.Number)
		}
	}
	return name
}
