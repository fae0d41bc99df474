package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// concludeExtraction tells what the sources gave. The balance would not do, as
// it goes on counting the last transformation until that is rebuilt.
func (s *session) concludeExtraction(ctx context.Context) error {
	s.display.end()
	status, err := s.work.Status(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"entity", "extracted", "excluded", "rejected"}}
	sources := &etl.Status{}
	for _, e := range status.Entities[:len(s.migration.Entities)] {
		summary, _, err := s.work.Summaries(e.Name)
		if err != nil {
			return err
		}
		rows = append(rows, []string{e.Name, human.Number(summary.Records), human.Number(summary.Excluded), human.Number(summary.Rejected)})
		e.Rejected, e.Warnings = summary.Rejected, summary.Warnings
		sources.Entities = append(sources.Entities, e)
	}
	s.out.table("", "lrrr", rows)
	s.printWarnings(sources)
	list := s.listing("Rejected", 2*shownOfEach)
	for _, e := range sources.Entities {
		if err := s.listBadRows(ctx, e, list); err != nil {
			return err
		}
	}
	list.end("the report lists them all")
	s.out.line("")
	s.out.line("Extraction: %s", filepath.Join(s.work.Dir(), status.Extraction))
	s.printVerdict(status)
	if list.shown > 0 {
		return errIncomplete
	}
	return nil
}

// listBadRows lists the rows that a source rejected, but for those with a waiver.
func (s *session) listBadRows(ctx context.Context, e etl.EntityStatus, list *listing) error {
	if e.Rejected == 0 {
		return nil
	}
	waived := map[[2]string]bool{}
	if e.Waived > 0 {
		for p, err := range s.work.Problems(ctx, e.Name) {
			if err != nil {
				return err
			}
			if p.Waiver != nil {
				waived[[2]string{cmp.Or(p.ID, p.Origin.String()), p.Reason}] = true
			}
		}
	}
	left := e.Rejected
	for r, err := range s.work.Extracted(ctx, e.Name) {
		if err != nil {
			return err
		}
		if left == 0 || list.full() && len(waived) == 0 {
			break
		}
		if r.Outcome != etl.Rejected {
			continue
		}
		if left--; !waived[[2]string{cmp.Or(r.ID, r.Origin.String()), r.Reason}] {
			list.add("%s", describeProblem(etl.Problem{Entity: e.Name, ID: r.ID, Origin: r.Origin, Outcome: r.Outcome, Reason: r.Reason}))
		}
	}
	list.skip(left)
	return nil
}
