package etl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/dataset"
	"github.com/waybill/waybill/internal/flow"
	"github.com/waybill/waybill/internal/redact"
)

// A Job is one run of a stage, or of anything else that changed the work
// folder or a target.
type Job struct {
	Number int64
	// Command is the stage, and Parameters are those of [Options].
	Command, Parameters string
	// Build identifies the program.
	Build string
	// Ended is zero if the process was killed.
	Started, Ended time.Time
	// Error is why the job stopped early, if it did.
	Error string
	// Extraction is the seal of the extraction, and Plan the digest of the
	// transformation, that the job left in use.
	Extraction, Plan string
	// Balances are the counts when it ended.
	Balances []Balance
}

// History returns every job, oldest first.
func (w *Work) History(context.Context) ([]Job, error) {
	stored, err := w.ledger.Jobs()
	jobs := make([]Job, len(stored))
	for i, j := range stored {
		jobs[i] = Job{
			Number: j.Number, Command: j.Command, Parameters: j.Parameters, Build: j.Build, Error: j.Error,
			Started: parseTime(j.Started), Ended: parseTime(j.Ended), Extraction: j.Extraction, Plan: j.Plan,
		}
		if j.Counts != "" {
			err = errors.Join(err, json.Unmarshal([]byte(j.Counts), &jobs[i].Balances))
		}
	}
	return jobs, err
}

// parseTime reads a time of the ledger, where "" stands for none.
func parseTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

// runJob runs a stage under the limits, and records its start and its end.
func (w *Work) runJob(ctx context.Context, command string, stage func(context.Context) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	job := dataset.Job{Command: command, Parameters: w.opts.Parameters, Build: buildName()}
	if job.Number, err = w.ledger.StartJob(job); err != nil {
		return err
	}
	w.job, w.limits = job.Number, w.opts.limits()
	if err = stage(flow.With(ctx, w.limits)); err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%s was interrupted; repeat it to go on: %w", command, ctx.Err())
	}
	if err = redact.Error(err); err != nil {
		job.Error = err.Error()
	}
	// A job that cannot count has still ended, and status will say what is wrong.
	if balances, basis, err := w.balances(context.WithoutCancel(ctx)); err == nil {
		job.Basis, job.Counts = basis, string(toJSON(balances))
	}
	if w.ext != nil {
		job.Extraction = w.ext.Seal().SHA256
	}
	if w.plan != nil {
		job.Plan = w.plan.digest
	}
	if ended := w.ledger.EndJob(job); err == nil {
		return ended
	}
	return err
}

// buildName identifies the running program by what the Go toolchain put in it.
func buildName() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	parts := []string{info.Path, info.Main.Version, info.GoVersion}
	for _, s := range info.Settings {
		if s.Key == "vcs.revision" || s.Key == "vcs.modified" && s.Value == "true" {
			parts = append(parts, s.Key+"="+s.Value)
		}
	}
	for _, dep := range info.Deps {
		if strings.HasSuffix(dep.Path, "/waybill") {
			parts = append(parts, "waybill="+dep.Version)
		}
	}
	return strings.Join(parts, " ")
}
