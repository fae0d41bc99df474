package cli

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// shownOfEach is how many warnings, problems or findings a closing balance names.
const shownOfEach = 5

// printBalance prints where the migration stands, and what to do next.
func (s *session) printBalance(ctx context.Context, status *etl.Status) error {
	s.printCounts(status)
	s.printWarnings(status)
	if err := s.printProblems(ctx, status); err != nil {
		return err
	}
	if err := s.printVerification(ctx, status.Verification); err != nil {
		return err
	}
	s.printResults(status)
	s.out.line("")
	s.printVerdict(status)
	return nil
}

func (s *session) printCounts(status *etl.Status) {
	rows := [][]string{{"entity", "extracted", "excluded", "rejected", "loaded", "failed", "pending", "orphaned", "waived", ""}}
	for _, e := range status.Entities {
		row := []string{e.Name}
		for _, n := range []int64{e.Extracted, e.Excluded, e.Rejected, e.Loaded, e.Failed, e.Pending, e.Orphaned, e.Waived} {
			row = append(row, human.Number(n))
		}
		if row = append(row, ""); e.Reference {
			row[4], row[5], row[6], row[9] = "-", "-", "-", "reference table"
		}
		rows = append(rows, row)
	}
	// The rare columns are left out while they are all zero, to fit a narrow terminal.
	for _, column := range []int{8, 7} {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "0" }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	s.out.table("", "l"+strings.Repeat("r", len(rows[0])-2)+"l", rows)
}

func (s *session) printWarnings(status *etl.Status) {
	list := s.listing("Warnings", shownOfEach*len(status.Entities))
	for _, e := range status.Entities {
		for i, warning := range e.Warnings {
			if i < shownOfEach {
				list.add("%s: %s", e.Name, warning)
			} else {
				list.skip(1)
			}
		}
	}
	list.end("status --json has them all")
}

func (s *session) printProblems(ctx context.Context, status *etl.Status) error {
	// Status must stay quick, so it looks past only so many waived problems.
	const mostRead = 5000
	list := s.listing("Rejected or failed", everything)
	var reasons []string
	for _, e := range status.Entities {
		for _, x := range e.Exports {
			if x.Error != "" {
				list.add("%s: the export %s failed: %s", e.Name, s.place(x.Location, x.Key), x.Error)
			}
		}
		left := e.Unwaived()
		if e.Location == "" { // without a sink, records fail only with their export
			left -= e.Failed
		}
		if left <= 0 {
			continue
		}
		read, shown := 0, int64(0)
		for p, err := range s.work.Problems(ctx, e.Name) {
			if err != nil {
				return err
			}
			if p.Waiver == nil {
				list.add("%s", describeProblem(p))
				reasons, shown = append(reasons, p.Reason), shown+1
			}
			if read++; shown == min(left, shownOfEach) || read == mostRead {
				break
			}
		}
		list.skip(left - shown)
	}
	list.end("the report lists them all")
	for _, hint := range s.hints(strings.Join(reasons, "\n")) {
		s.out.line("Hint: %s", hint)
	}
	return nil
}

func describeProblem(p etl.Problem) string {
	text := fmt.Sprintf("%s %q %s", p.Entity, human.Clip(p.ID, longestValue), p.Outcome)
	if origin := p.Origin.String(); origin != "" {
		text = origin + ": " + text
	}
	return text + byRule(p.Rule) + ": " + p.Reason
}

// byRule names the author of an outcome. The engine's own are in brackets.
func byRule(rule string) string {
	switch {
	case rule == "":
		return ""
	case strings.HasPrefix(rule, "("):
		return " by the " + strings.Trim(rule, "()")
	}
	return fmt.Sprintf(" by the rule %q", rule)
}

func (s *session) printVerification(ctx context.Context, v *etl.Verification) error {
	if v == nil {
		return nil
	}
	var counts []string
	var findings int64
	note := func(n int64, what string) {
		if n > 0 {
			counts = append(counts, human.Number(n)+" "+what)
		}
	}
	note(v.Evidence[etl.EvidenceReadback], "read back")
	note(v.Evidence[etl.EvidenceService], "confirmed by the service")
	note(v.Evidence[etl.EvidenceSize], "of the right size")
	note(v.Unverified, "unverified")
	for _, kind := range slices.Sorted(maps.Keys(v.Findings)) {
		note(v.Findings[kind], string(kind))
		findings += v.Findings[kind]
	}
	// An old verification is worth a word only to the command that made it.
	if len(counts) == 0 || !v.Current && !s.verified {
		return nil
	}
	s.out.line("")
	s.out.line("Verified: %s", strings.Join(counts, ", "))
	list := s.listing("", shownOfEach)
	for f, err := range s.work.Findings(ctx) {
		if err != nil {
			return err
		}
		if list.full() {
			break
		}
		list.add("%s", strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", f.Kind, s.subject(f.Location, f.Key, f.Entity, f.ID), f.Detail), ": "))
	}
	list.skip(findings - int64(list.shown))
	list.end("the report lists them")
	return nil
}

// subject names an object, or a record of a target that has no objects.
func (s *session) subject(location, key, entity, id string) string {
	if key == "" {
		return fmt.Sprintf("%s %q in %s", entity, id, s.place(location, ""))
	}
	return s.place(location, key)
}

func (s *session) printResults(status *etl.Status) {
	var rows [][]string
	for _, e := range status.Entities {
		if e.Location != "" && e.Loaded > 0 {
			rows = append(rows, []string{e.Name, s.place(e.Location, "")})
		}
		for _, x := range e.Exports {
			if x.Published {
				rows = append(rows, []string{e.Name, s.place(x.Location, x.Key)})
			}
		}
	}
	if s.report.Page != "" {
		rows = append(rows, []string{"report", s.report.Page})
	}
	if len(rows) > 0 {
		s.out.section("Results")
		s.out.table("  ", "ll", rows)
	}
}

func (s *session) printVerdict(status *etl.Status) {
	if status.Plan != "" && status.Next != etl.StepTransform {
		s.out.line("Plan digest: %s", status.Plan)
	}
	s.out.line("%s.", strings.TrimSuffix(fmt.Sprintf("%s is %s: %s", status.Migration, status.Verdict, status.Why), ": "))
	switch status.Next {
	case "":
	case etl.StepMend:
		s.printMending(status)
	default:
		s.out.line("Next: %s", s.suggest(string(status.Next)))
	}
}

func (s *session) printMending(status *etl.Status) {
	again := "load --failed"
	if slices.ContainsFunc(status.Entities, func(e etl.EntityStatus) bool { return e.Rejected > 0 && e.Unwaived() > 0 }) {
		again = "run --refresh"
	}
	s.out.line("Next: mend the causes, then: %s", s.suggest(again))
	switch {
	case s.report.Waivers != "":
		sheet := filepath.Join(s.dir, "report", filepath.Base(s.report.Waivers))
		s.out.line("  or have an owner complete the waiver sheet, then: %s", s.suggest("waive "+shellWord(sheet)))
	case s.report.Page == "" && noExportFailed(status):
		s.out.line("  or write a waiver sheet for an owner to complete: %s", s.suggest("report"))
	}
}
