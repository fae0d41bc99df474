package cli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// entities returns the names of all entities, or the one that --entity chose.
func (s *session) entities(chosen string) (names []string, _ error) {
	for _, e := range s.migration.Entities {
		names = append(names, e.Name)
	}
	if chosen == "" {
		return names, nil
	}
	if !slices.Contains(names, chosen) {
		return nil, Usagef("there is no entity %q; choose from %s", chosen, strings.Join(names, ", "))
	}
	return []string{chosen}, nil
}

func (s *session) preview() command {
	flags, limit := newFlags(), 3
	entity := flags.String("entity", "", "show only the entity of this `name`")
	flags.Func("limit", "show `n` records of each entity (default 3)", positive(&limit))
	return command{
		usage: "preview", summary: "Show the first records before and after the rules", flags: flags,
		run: func(ctx context.Context, _ []string) error {
			names, err := s.entities(*entity)
			if err != nil {
				return err
			}
			status, err := s.work.Status(ctx)
			if err != nil {
				return err
			}
			transformed := status.Next != etl.StepExtract && status.Next != etl.StepTransform
			for i, name := range names {
				// A table that only serves later entities, and has no rules, is of no interest.
				if status.Entities[i].Reference && len(s.migration.Entities[i].Rules) == 0 && i < len(names)-1 {
					continue
				}
				if err := s.previewEntity(ctx, name, limit, transformed); err != nil {
					return err
				}
			}
			if !transformed {
				s.out.line("These are the records as extracted, since %s.", status.Why)
				s.out.line("Next: %s", s.suggest("transform"))
			}
			return nil
		},
	}
}

func (s *session) previewEntity(ctx context.Context, name string, limit int, transformed bool) error {
	before, err := firstOf(s.work.Extracted(ctx, name), limit)
	after := make([]*etl.Result, len(before))
	if err == nil && transformed {
		after, err = firstOf(s.work.Transformed(ctx, name), limit)
	}
	if err != nil {
		return err
	}
	for i := range min(len(before), len(after)) {
		s.out.line("%s", heading(name, before[i], after[i]))
		rows := [][]string{{"field", "extracted", "transformed"}}
		if after[i] == nil {
			rows[0][2] = ""
		}
		at := map[string]int{}
		for side, r := range []*etl.Result{before[i], after[i]} {
			for _, f := range spell(r) {
				if at[f[0]] == 0 {
					at[f[0]], rows = len(rows), append(rows, []string{f[0], "", ""})
				}
				rows[at[f[0]]][side+1] = human.Clip(f[1], longestValue/2)
			}
		}
		s.out.table("  ", "lll", rows)
		s.out.line("")
	}
	return nil
}

func firstOf(results iter.Seq2[*etl.Result, error], n int) (first []*etl.Result, _ error) {
	for r, err := range results {
		if first = append(first, r); err != nil || len(first) == n {
			return first, err
		}
	}
	return first, nil
}

// heading names a record, its origin and its outcome. After may be nil.
func heading(entity string, before, after *etl.Result) string {
	text := fmt.Sprintf("%s %q", entity, before.ID)
	if origin := before.Origin.String(); origin != "" {
		text += ", from " + origin
	}
	if r := cmp.Or(after, before); r.Outcome != etl.Planned {
		return text + ": " + string(r.Outcome) + byRule(r.Rule) + ": " + r.Reason
	} else if after != nil {
		return text + ": planned"
	}
	return text
}

// spell returns the name and the values of each field of a record, which may
// be nil, and of its path, contents and refs.
func spell(r *etl.Result) (rows [][]string) {
	if r == nil {
		return nil
	}
	for f := range r.Fields() {
		rows = append(rows, []string{f.Name, human.Values("", f.Values())})
	}
	if len(r.Path) > 0 {
		rows = append(rows, []string{etl.PathField, r.Path.String()})
	}
	var contents, refs []string
	for _, c := range r.Contents {
		if contents = append(contents, c.Key); c.Size >= 0 {
			contents[len(contents)-1] += " (" + human.Bytes(c.Size) + ")"
		}
	}
	for _, ref := range r.Refs {
		refs = append(refs, fmt.Sprintf("%s: %s %q", ref.Name, ref.Entity, ref.ID))
	}
	if len(contents) > 0 {
		rows = append(rows, []string{etl.ContentsField, strings.Join(contents, ", ")})
	}
	if len(refs) > 0 {
		rows = append(rows, []string{etl.RefsField, strings.Join(refs, ", ")})
	}
	return rows
}
