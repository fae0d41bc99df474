package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/waybill/waybill/etl/internal/human"
	"github.com/waybill/waybill/etl/profile"
)

func (s *session) profile() command {
	flags := newFlags()
	entity := flags.String("entity", "", "profile only the entity of this `name`")
	transformed := flags.Bool("transformed", false, "profile the records as the rules left them")
	return command{
		usage: "profile", summary: "Tell how each extracted field is used", flags: flags,
		run: func(ctx context.Context, _ []string) error {
			names, err := s.entities(*entity)
			if err != nil {
				return err
			}
			records := s.work.Extracted
			if *transformed {
				records = s.work.Transformed
			}
			for i, name := range names {
				p, err := profile.Of(records(ctx, name))
				if err != nil {
					return fmt.Errorf("profile %s: %w", name, err)
				}
				if i > 0 {
					s.out.line("")
				}
				s.printProfile(name, p)
			}
			return nil
		},
	}
}

func (s *session) printProfile(entity string, p *profile.Profile) {
	const commonest, longest = 3, 24
	number := func(n int) string { return human.Number(int64(n)) }
	s.out.line("%s: %s", entity, human.Count(int64(p.Records), "record"))
	rows := [][]string{{"field", "used", "", "kind", "distinct", "length", "commonest"}}
	var rare []string
	for _, f := range p.Fields {
		if f.Rare {
			rare = append(rare, f.Name)
		}
		if f.Used == 0 {
			rows = append(rows, []string{f.Name, "0", "0%"})
			continue
		}
		about := when(f.Estimated, "about ")
		var values []string
		for _, c := range f.Commonest[:min(len(f.Commonest), commonest)] {
			values = append(values, fmt.Sprintf("%q (%s%s)", human.Clip(c.Value, longest), about, number(c.Count)))
		}
		rows = append(rows, []string{
			f.Name, number(f.Used), human.Share(int64(f.Used), int64(p.Records)),
			f.Kind.String() + when(f.Misfits > 0, " but for "+number(f.Misfits)) + when(f.MostValues > 1, ", up to "+number(f.MostValues)+" values"),
			about + number(f.Distinct), number(f.MinLength) + when(f.MaxLength > f.MinLength, "-"+number(f.MaxLength)), strings.Join(values, ", "),
		})
	}
	s.out.table("  ", "lrrlrrl", rows)
	if len(rare) > 0 {
		s.out.line("  Rarely used, and maybe not worth migrating: %s", strings.Join(rare, ", "))
	}
}
