package cli

import (
	"context"
	"flag"
	"fmt"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

func (s *session) prune() command {
	flags, confirm := newFlags(), 0
	flags.Func("confirm", "confirm that `n` records are gone from the export, when that is over a tenth", positive(&confirm))
	return s.removal("prune", "Remove what was loaded and is no longer wanted; only lists without --yes", flags,
		func(ctx context.Context, opts etl.RemoveOptions) (etl.Removals, error) {
			opts.Confirm = int64(confirm)
			return s.work.Prune(ctx, opts)
		})
}

func (s *session) rollback() command {
	return s.removal("rollback", "Remove all that was put in the target; only lists without --yes", newFlags(),
		func(ctx context.Context, opts etl.RemoveOptions) (etl.Removals, error) {
			return s.work.Rollback(ctx, opts)
		})
}

// removal returns a command that lists what it would remove, or removes it.
func (s *session) removal(name, summary string, flags *flag.FlagSet, remove func(context.Context, etl.RemoveOptions) (etl.Removals, error)) command {
	apply := flags.Bool("yes", false, "remove, and not only list")
	most := allFlag(flags, shownOfList)
	return command{
		usage: name, summary: summary, flags: flags,
		run: func(ctx context.Context, _ []string) error {
			// What needs the operator's eye is not crowded out by plain removals.
			plain, noted := s.listing("", most()), s.listing("", most())
			counts, err := remove(ctx, etl.RemoveOptions{Apply: *apply, Each: func(r etl.Removal) {
				list := plain
				if r.Note != "" {
					list = noted
				}
				if list.full() {
					list.skip(1)
					return
				}
				s.display.aside(func() {
					list.add("%-7s  %s%s", fate(r, *apply), s.subject(r.Location, r.Key, r.Entity, r.ID), when(r.Note != "", ": "+r.Note))
				})
			}})
			plain.skip(noted.skipped)
			plain.end("--all lists them")
			if err != nil {
				return err
			}
			if *apply {
				return s.concludeRemoval(ctx, counts)
			}
			s.out.line("Would remove %s and keep %s. Nothing has been changed.", human.Number(counts.Removed), human.Number(counts.Kept))
			if counts.Confirm > 0 {
				s.out.line("Over a tenth of an entity is gone from the export (%s). Make sure that it is a full export.", human.Count(counts.Confirm, "record"))
			}
			if counts.Removed+counts.Kept > 0 {
				s.out.line("Next: %s", s.suggest(name+" --yes"+when(counts.Confirm > 0, fmt.Sprint(" --confirm ", counts.Confirm))))
			}
			return nil
		},
	}
}

func fate(r etl.Removal, applied bool) string {
	switch {
	case r.Failed:
		return "failed"
	case r.Removed:
		return "remove" + when(applied, "d")
	case applied:
		return "kept"
	}
	return "keep"
}

func (s *session) concludeRemoval(ctx context.Context, counts etl.Removals) error {
	s.out.line("Removed %s, kept %s, failed to remove %s.", human.Number(counts.Removed), human.Number(counts.Kept), human.Number(counts.Failed))
	s.out.line("")
	return s.conclude(ctx, nil, func(*etl.Status) bool { return counts.Failed == 0 })
}
