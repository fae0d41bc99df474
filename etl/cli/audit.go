package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
	"github.com/waybill/waybill/etl/report"
)

func (s *session) history() command {
	return command{
		usage: "history", summary: "List every job with its parameters and outcome",
		run: func(ctx context.Context, _ []string) error {
			jobs, err := s.work.History(ctx)
			if err != nil {
				return err
			}
			var last etl.Job
			for _, j := range jobs {
				took := when(!j.Ended.IsZero(), " after "+human.Duration(j.Ended.Sub(j.Started)))
				ending, cause, _ := strings.Cut(human.Ending(j), ": ")
				s.out.line("job %d  %s  %s, %s%s", j.Number, human.Time(j.Started), j.Command, ending, took)
				s.out.table("  ", "ll", slices.DeleteFunc([][]string{
					{"error", cause},
					{"command", j.Parameters},
					{"counts", human.Counts(j.Balances)},
					{"plan", when(j.Plan != last.Plan, j.Plan)},
					{"build", when(j.Build != last.Build, j.Build)},
				}, func(row []string) bool { return row[1] == "" }))
				last = j
			}
			return nil
		},
	}
}

func (s *session) diff() command {
	flags := newFlags()
	most := allFlag(flags, shownOfList)
	return command{
		usage: "diff", summary: "List what the last transformation changed", flags: flags,
		run: func(ctx context.Context, _ []string) error {
			list, counts := s.listing("", most()), map[etl.DiffKind]int64{}
			for d, err := range s.work.Diff(ctx) {
				if err != nil {
					return err
				}
				if counts[d.Kind]++; list.full() {
					list.skip(1)
				} else {
					list.add("%-7s  %s %q%s", d.Kind, d.Entity, d.ID, describeDifference(d))
				}
			}
			list.end("--all lists them")
			s.out.line("%s new, %s changed, %s moved, %s gone.", human.Number(counts[etl.DiffNew]),
				human.Number(counts[etl.DiffChanged]), human.Number(counts[etl.DiffMoved]), human.Number(counts[etl.DiffGone]))
			return nil
		},
	}
}

func describeDifference(d etl.Difference) string {
	switch {
	case d.Kind == etl.DiffNew:
		return ""
	case d.Kind == etl.DiffGone && d.New == nil:
		return ": no longer in the extraction"
	case d.Kind == etl.DiffGone:
		return ": " + string(d.New.Outcome) + byRule(d.New.Rule) + ": " + d.New.Reason
	}
	values := func(r *etl.Result, field string) string {
		for _, f := range spell(r) {
			if f[0] == field {
				return human.Clip(f[1], longestValue)
			}
		}
		return "(absent)"
	}
	var parts []string
	for _, field := range d.Fields() {
		if before, after := values(d.Old, field), values(d.New, field); before != after {
			field += " " + before + " -> " + after
		}
		parts = append(parts, field)
	}
	return when(len(parts) > 0, ": "+strings.Join(parts, "; "))
}

func (s *session) writeReport() command {
	return command{
		usage: "report", summary: "Write the page to sign, and complete CSV files",
		run: func(ctx context.Context, _ []string) (err error) {
			if s.report, err = report.Write(ctx, s.work); err != nil {
				return err
			}
			status, err := s.work.Status(ctx)
			if err != nil {
				return err
			}
			s.out.line("%s", s.report.Page)
			for _, path := range slices.DeleteFunc(append(s.report.Tables, s.report.Waivers), func(path string) bool { return path == "" }) {
				s.out.line("%s", path)
			}
			s.out.line("")
			s.printVerdict(status)
			return nil
		},
	}
}

func (s *session) waive() command {
	flags := newFlags()
	encoding := flags.String("encoding", "", "the `name` of the sheet's Encoding if it is not UTF-8, such as windows-1252")
	return command{
		usage: "waive FILE", summary: "Record the waivers in a completed waiver sheet", flags: flags,
		run: func(ctx context.Context, args []string) error {
			rows, err := report.ReadWaivers(ctx, args[0], *encoding)
			if err != nil {
				return err
			}
			waivers, origins := make([]etl.Waiver, len(rows)), map[string]etl.Origin{}
			for i, row := range rows {
				waivers[i], origins[row.Value.Token] = row.Value, row.Origin
			}
			lapsed, err := s.work.Waive(ctx, waivers)
			if err != nil {
				return err
			}
			s.out.line("Recorded %s.%s", human.Count(int64(len(waivers)-len(lapsed)), "waiver"),
				when(len(waivers) == 0, fmt.Sprintf(" No row of %s has an approver and a reason.", args[0])))
			list := s.listing("Lapsed, as the record is mended or its cause has changed", everything)
			for _, w := range lapsed {
				list.add("%s: %s, approved by %s", origins[w.Token], w.Token, w.Approver)
			}
			s.out.line("")
			if s.report, err = report.WritePage(ctx, s.work); err != nil {
				return err
			}
			return s.conclude(ctx, nil, noneUnwaived)
		},
	}
}
