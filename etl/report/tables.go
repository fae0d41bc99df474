package report

import (
	"context"
	"errors"
	"strconv"

	"github.com/waybill/waybill/etl"
)

type problemRow struct {
	Entity   string `csv:"entity"`
	ID       string `csv:"id"`
	File     string `csv:"file"`
	Line     string `csv:"line"`
	Rule     string `csv:"rule"`
	Cause    string `csv:"cause"`
	Approver string `csv:"waived by"`
	Waiver   string `csv:"waived because"`
}

type exclusionRow struct {
	Entity string `csv:"entity"`
	ID     string `csv:"id"`
	File   string `csv:"file"`
	Line   string `csv:"line"`
	Rule   string `csv:"rule"`
	Cause  string `csv:"cause"`
}

type findingRow struct {
	Kind   string `csv:"finding"`
	Entity string `csv:"entity"`
	ID     string `csv:"id"`
	Place  string `csv:"place"`
	Detail string `csv:"detail"`
}

type receiptRow struct {
	Entity   string `csv:"entity"`
	ID       string `csv:"id"`
	Location string `csv:"location"`
	Key      string `csv:"key"`
	TargetID string `csv:"target id"`
	Size     string `csv:"size"`
	SHA256   string `csv:"sha256"`
	Version  string `csv:"version"`
	Evidence string `csv:"evidence at load"`
	Note     string `csv:"note"`
}

func (r *writer) startTables() {
	f := r.folder
	r.waivers = &table[waiverRow]{sheet: f.sheet("waivers", "The records that need a waiver, for an owner to complete")}
	r.rejections = &table[problemRow]{sheet: f.sheet("rejections", "Records that cannot be loaded as they are")}
	r.failures = &table[problemRow]{sheet: f.sheet("failures", "Records whose load went wrong")}
	if r.page.Whole {
		r.exclusions = &table[exclusionRow]{sheet: f.sheet("exclusions", "Records left out on purpose")}
		r.receipts = &table[receiptRow]{sheet: f.sheet("receipts", "Each legacy ID with its place in the target, and its hash")}
		r.changes = f.sheet("changes", "Every change, with its rule, old value and new value")
		_ = r.changes.Write([]string{"entity", "id", "rule", "field", "change", "old", "new"}) // the sheet keeps its error
	}
}

// finishTables closes every sheet. An empty list is written, as it too is
// evidence, but an empty waiver sheet would ask for nothing.
func (r *writer) finishTables() error {
	err := errors.Join(r.rejections.flush(), r.failures.flush())
	if len(r.waivers.waiting) > 0 {
		err = errors.Join(err, r.waivers.flush())
	}
	if r.page.Whole {
		err = errors.Join(err, r.exclusions.flush(), r.receipts.flush())
	}
	for _, s := range r.folder.sheets {
		if err == nil {
			err = s.close()
		}
	}
	return err
}

func lineOf(o etl.Origin) string {
	if o.Line == 0 {
		return ""
	}
	return strconv.Itoa(o.Line)
}

// listProblems writes an entity's rejections and failures, and groups them for the page.
func (r *writer) listProblems(ctx context.Context, e *entity) error {
	if e.Rejected+e.Failed == 0 {
		return nil
	}
	for p, err := range r.work.Problems(ctx, e.Name) {
		if err != nil {
			return err
		}
		row := problemRow{Entity: e.Name, ID: p.ID, File: p.Origin.File, Line: lineOf(p.Origin), Rule: p.Rule, Cause: p.Reason}
		if p.Waiver != nil {
			row.Approver, row.Waiver = p.Waiver.Approver, p.Waiver.Reason
			e.Exceptions.add(cause{Author: p.Waiver.Approver, Pattern: p.Waiver.Reason}, example{p.ID, p.Origin, p.Reason}, true)
		} else if err := r.waivers.add(waiverRow{p.Token, e.Name, p.ID, row.File, row.Line, string(p.Outcome), p.Rule, p.Reason, "", ""}); err != nil {
			return err
		}
		e.Problems.add(cause{p.Outcome, p.Rule, pattern(p.Reason)}, example{p.ID, p.Origin, p.Reason}, p.Waiver != nil)
		list := r.rejections
		if p.Outcome == etl.Failed {
			list = r.failures
		}
		if err := list.add(row); err != nil {
			return err
		}
	}
	return nil
}

// listFindings writes what the last verification noticed, if it noticed anything.
func (r *writer) listFindings(ctx context.Context) error {
	const shownOfKind = 10
	list := table[findingRow]{sheet: r.folder.sheet("findings", "What the last verification noticed in the target")}
	shown := map[etl.FindingKind]int{}
	for f, err := range r.work.Findings(ctx) {
		row := findingRow{string(f.Kind), f.Entity, f.ID, r.place(f.Location, f.Key), f.Detail}
		if err == nil {
			err = list.add(row)
		}
		if err != nil {
			return err
		}
		if shown[f.Kind]++; shown[f.Kind] <= shownOfKind {
			r.page.Findings = append(r.page.Findings, row)
		}
	}
	if len(shown) == 0 {
		return nil
	}
	return list.flush()
}

// listReceipts writes a row for each object, or for each record without any.
func (r *writer) listReceipts(e *entity, loaded results) error {
	for result, err := range loaded {
		if err != nil {
			return err
		}
		receipt := result.Receipt
		if receipt == nil {
			continue
		}
		row := receiptRow{Entity: e.Name, ID: result.ID, Location: e.Target, TargetID: receipt.ID, Version: receipt.Version, Note: noteOn(receipt.Adopted, false)}
		if len(receipt.Objects) == 0 {
			err = r.receipts.add(row)
		}
		for _, o := range receipt.Objects {
			row.Key, row.Size, row.SHA256, row.Version = o.Key, strconv.FormatInt(o.Size, 10), o.SHA256, o.Version
			row.Evidence, row.Note = string(o.Evidence), noteOn(o.Adopted, o.Replaced)
			err = errors.Join(err, r.receipts.add(row))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func noteOn(adopted, replaced bool) string {
	switch {
	case adopted:
		return "was there already"
	case replaced:
		return "overwrote another object"
	}
	return ""
}
