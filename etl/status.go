package etl

import (
	"context"
	"fmt"
	"slices"
)

// Status is where a migration stands, for the targets that the program now names.
type Status struct {
	Migration string `json:"migration"`
	// Complete is set only if nothing is pending or orphaned, every rejected or
	// failed record has a waiver, and a verify of these targets and this
	// transformation has checked everything since the last write.
	Complete bool `json:"complete"`
	// Verdict is "complete", "complete, with 3 exceptions", "loaded, unverified"
	// or "incomplete".
	Verdict string `json:"verdict"`
	// Next is the step that is due, and Why says what calls for it. Both are
	// empty if the migration is complete. Next is also empty if no step helps.
	Next Step   `json:"next,omitempty"`
	Why  string `json:"why,omitempty"`
	// Extraction names the file of the newest extraction.
	Extraction string `json:"extraction,omitempty"`
	// Plan is the digest of the transformation's records and outcomes, which an
	// owner signs. See [LoadOptions].
	Plan     string         `json:"plan,omitempty"`
	Entities []EntityStatus `json:"entities"`
	// Verification is nil unless the last verify of these targets ran to its end.
	Verification *Verification `json:"verification,omitempty"`
}

// EntityStatus is an entity's balance, with the warnings of its source and rules.
type EntityStatus struct {
	Balance
	Warnings []string `json:"warnings,omitempty"`
}

// A Step is something that an operator does to get a migration further.
type Step string

// The steps. All but StepMend are named as their commands are.
const (
	StepExtract   Step = "extract"
	StepTransform Step = "transform"
	StepLoad      Step = "load"
	StepPrune     Step = "prune"
	StepVerify    Step = "verify"
	// StepMend is to mend what is rejected or failed, or to waive it.
	StepMend Step = "mend"
)

// Status returns the balance and the verdict. It does not touch the target.
func (w *Work) Status(ctx context.Context) (*Status, error) {
	balances, _, err := w.balances(ctx)
	if err != nil {
		return nil, err
	}
	s := &Status{Migration: w.migration.Name}
	if s.Verification, err = w.lastVerification(); err != nil {
		return nil, err
	}
	for _, b := range balances {
		extracted, _ := w.ext.entity(b.Name)
		transformed, _ := w.plan.entity(b.Name)
		s.Entities = append(s.Entities, EntityStatus{b, slices.Concat(extracted.Warnings, transformed.Warnings)})
	}
	if w.ext != nil {
		s.Extraction = w.ext.Seal().File
	}
	if w.plan != nil {
		s.Plan = w.plan.digest
	}
	s.judge(w.stale())
	return s, nil
}

// judge gives the verdict. It is the one place that can say "complete".
func (s *Status) judge(stale error) {
	var pending, orphaned, unwaived, waived, unpublished, broken int64
	for _, e := range s.Entities {
		pending, orphaned, unwaived, waived = pending+e.Pending, orphaned+e.Orphaned, unwaived+e.Unwaived(), waived+e.Waived
		for _, x := range e.Exports {
			if x.Error != "" {
				broken++
			} else if !x.Published {
				unpublished++
			}
		}
	}
	s.Verdict = "incomplete"
	switch v := s.Verification; {
	case s.Extraction == "":
		s.Next, s.Why = StepExtract, "nothing has been extracted"
	case s.Plan == "":
		s.Next, s.Why = StepTransform, "nothing has been transformed"
	case stale != nil:
		s.Next, s.Why = StepTransform, "the transformation is out of date"
	case pending > 0:
		s.Next, s.Why = StepLoad, plural(pending, "record is", "records are")+" pending"
	case unpublished > 0:
		s.Next, s.Why = StepLoad, plural(unpublished, "export is", "exports are")+" not published"
	case orphaned > 0:
		s.Next, s.Why = StepPrune, plural(orphaned, "record has", "records have")+" orphans in the target"
	case broken > 0:
		s.Next, s.Why = StepMend, plural(broken, "export has", "exports have")+" failed"
	case unwaived > 0:
		s.Next, s.Why = StepMend, plural(unwaived, "record is", "records are")+" rejected or failed without a waiver"
	case v == nil || !v.Current:
		s.Verdict, s.Next, s.Why = "loaded, unverified", StepVerify, "the target has not been verified since the last change"
	case v.Findings[FindingUnreadable] > 0:
		s.Verdict, s.Next, s.Why = "loaded, unverified", StepVerify, plural(v.Findings[FindingUnreadable], "record", "records")+" could not be read back"
	case v.Unverified > 0:
		s.Verdict, s.Why = "loaded, unverified", "the sink of "+plural(v.Unverified, "record", "records")+" cannot verify"
	case waived > 0:
		s.Complete, s.Verdict = true, "complete, with "+plural(waived, "exception", "exceptions")
	default:
		s.Complete, s.Verdict = true, "complete"
	}
}

func plural(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
