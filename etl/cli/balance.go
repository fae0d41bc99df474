package cli

import (
	"context"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

func (s *session) printBalance(ctx context.Context, status *etl.Status) error {
	rows := [][]string{{"entity", "extracted", "excluded", "rejected", "planned", "loaded", "failed", "pending", "orphaned", "waived"}}
	for _, e := range status.Entities {
		row := []string{e.Name}
		for _, n := range []int64{e.Extracted, e.Excluded, e.Rejected, e.Planned, e.Loaded, e.Failed, e.Pending, e.Orphaned, e.Waived} {
			row = append(row, human.Number(n))
		}
		rows = append(rows, row)
	}
	s.out.table("", "lrrrrrrrrr", rows)
	for _, e := range status.Entities {
		for _, warning := range e.Warnings {
			s.out.line("warning: %s: %s", e.Name, warning)
		}
		shown := 0
		for p, err := range s.work.Problems(ctx, e.Name) {
			if err != nil {
				return err
			}
			if shown++; shown > 5 {
				break
			}
			s.out.line("%s: %s %s: %s", p.Origin, p.Outcome, p.ID, p.Reason)
		}
		if e.Location != "" {
			s.out.line("%s: %s", e.Name, s.place(e.Location, ""))
		}
	}
	s.printVerdict(status)
	return nil
}

func (s *session) printVerdict(status *etl.Status) {
	s.out.line("%s is %s. %s", status.Migration, status.Verdict, status.Why)
}
