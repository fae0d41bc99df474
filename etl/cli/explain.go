package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

func (s *session) explain() command {
	flags := newFlags()
	entity := flags.String("entity", "", "look only in the entity of this `name`")
	most := allFlag(flags, shownOfList)
	return command{
		usage: "explain ID", summary: "Tell the story of the record with this ID or target path", flags: flags,
		run: func(ctx context.Context, args []string) error {
			if _, err := s.entities(*entity); err != nil {
				return err
			}
			stories, err := s.work.Explain(ctx, args[0])
			if err != nil {
				return err
			}
			stories = slices.DeleteFunc(stories, func(story etl.Story) bool { return *entity != "" && story.Entity != *entity })
			if len(stories) == 0 {
				return fmt.Errorf("no record of %s has the ID or the target path %q", *entity, args[0])
			}
			shown := stories[:min(len(stories), most())]
			for i, story := range shown {
				if i > 0 {
					s.out.line("")
				}
				s.tell(story)
			}
			rest := s.listing("", 0)
			rest.skip(int64(len(stories) - len(shown)))
			rest.end("--all tells of them")
			return nil
		},
	}
}

func (s *session) tell(story etl.Story) {
	if story.Extracted == nil {
		s.out.line("%s %q: no longer in the extraction", story.Entity, story.ID)
	} else {
		s.out.line("%s", heading(story.Entity, story.Extracted, story.Transformed))
		s.out.section("Extracted")
		s.out.table("  ", "ll", spell(story.Extracted))
	}
	if story.Transformed != nil {
		s.tellChanges(story.Transformed.Changes())
	}
	if len(story.Keys) > 0 {
		s.out.section("Planned in the target")
		for _, key := range story.Keys {
			s.out.line("  %s", key)
		}
	}
	location := ""
	for _, e := range story.Events {
		if e.Location != location {
			location = e.Location
			s.out.section("At " + s.place(location, ""))
		}
		s.tellEvent(e)
	}
}

func (s *session) tellChanges(changes []etl.Change) {
	var rows [][]string
	for _, c := range changes {
		text := human.Values(c.Field, c.Old) + " -> " + human.Values(c.Field, c.New)
		if c.Old == nil {
			text = "added: " + human.Values(c.Field, c.New)
		} else if c.New == nil {
			text = "removed: " + human.Values(c.Field, c.Old)
		}
		rows = append(rows, []string{c.Rule, c.Field, text})
	}
	if len(rows) > 0 {
		s.out.section("Changes, by rule")
		s.out.table("  ", "lll", rows)
	}
}

func (s *session) tellEvent(e etl.Event) {
	what := e.Kind
	if e.Reason != "" {
		what += ": " + e.Reason
	}
	s.out.line("  %s  job %d  %s", human.Time(e.At), e.Job, what)
	for _, retry := range e.Retries {
		s.out.line("    tried again after: %s", retry)
	}
	if e.Receipt == nil {
		return
	}
	if r := e.Receipt; len(r.Objects) == 0 {
		s.out.line("    receipt: ID %q, version %q%s", r.ID, r.Version, when(r.Adopted, ", was there already"))
	}
	for _, o := range e.Receipt.Objects {
		s.out.line("    %s, %s, evidence at load: %s%s%s", o.Key, human.Count(o.Size, "byte"), o.Evidence,
			when(o.Adopted, ", was there already"), when(o.Replaced, ", overwrote another object"))
		if o.SHA256 != "" {
			s.out.line("      SHA-256 %s", o.SHA256)
		}
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
