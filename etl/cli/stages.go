package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/report"
)

func (s *session) runAll() command {
	var opts etl.RunOptions
	flags := newFlags()
	flags.BoolVar(&opts.Refresh, "refresh", false, "take a source that has changed since loading began")
	return command{
		usage: "run", summary: "Extract, transform, load, verify and report; safe to repeat", flags: flags, creates: true, reads: true, loads: true,
		run: func(ctx context.Context, _ []string) error {
			err := s.work.Run(ctx, opts)
			if ctx.Err() != nil {
				return cmp.Or(err, ctx.Err())
			}
			// A run that stopped early gets its page too, lest an older one pass for current.
			var unwritten error
			s.report, unwritten = report.WritePage(ctx, s.work)
			if errors.Is(err, etl.ErrSourceChanged) {
				return fmt.Errorf("%w\nto finish what was reviewed:  %s\nto take the change:           %s", etl.ErrSourceChanged, s.suggest("load"), s.suggest("run --refresh"))
			}
			s.verified = true
			return s.conclude(ctx, cmp.Or(err, unwritten), isComplete)
		},
	}
}

func (s *session) extract() command {
	return command{
		usage: "extract", summary: "Read the legacy system into a sealed extraction", creates: true, reads: true,
		run: func(ctx context.Context, _ []string) error {
			if err := s.work.Extract(ctx); err != nil {
				return err
			}
			return s.concludeExtraction(ctx)
		},
	}
}

func (s *session) transform() command {
	return command{
		usage: "transform", summary: "Run the rules on the extraction: the dry run", reads: true,
		run: func(ctx context.Context, _ []string) error {
			return s.conclude(ctx, s.work.Transform(ctx), noneUnwaived)
		},
	}
}

func (s *session) load() command {
	var opts etl.LoadOptions
	flags := newFlags()
	flags.BoolVar(&opts.Failed, "failed", false, "load only the records whose last load failed")
	flags.Func("id", "load only the record with this `id`; can be repeated", func(id string) error {
		opts.IDs = append(opts.IDs, id)
		return nil
	})
	flags.Func("limit", "load only `n` records of each entity, as a trial", positive(&opts.Limit))
	flags.Func("plan", "load only if the transformation has this `digest`", func(digest string) error {
		if opts.Plan = digest; digest == "" { // as from a shell variable that is not set
			return errors.New("give the digest that status shows")
		}
		return nil
	})
	flags.BoolVar(&opts.Overwrite, "overwrite", false, "replace conflicting objects, which a rollback cannot bring back")
	return command{
		usage: "load", summary: "Write the transformation to the target", flags: flags, loads: true,
		run: func(ctx context.Context, _ []string) error {
			return s.conclude(ctx, s.work.Load(ctx, opts), func(status *etl.Status) bool { return noneUnwaived(status) && noExportFailed(status) })
		},
	}
}

func (s *session) verify() command {
	var opts etl.VerifyOptions
	flags := newFlags()
	flags.BoolVar(&opts.Deep, "deep", false, "read every object back, even those that the store attests")
	return command{
		usage: "verify", summary: "Check the target against the transformation and the receipts", flags: flags, loads: true,
		run: func(ctx context.Context, _ []string) error {
			s.verified = true
			return s.conclude(ctx, s.work.Verify(ctx, opts), isComplete)
		},
	}
}

func (s *session) status() command {
	flags := newFlags()
	asJSON := flags.Bool("json", false, "print the balance as JSON")
	return command{
		usage: "status", summary: "Show the balance and the next step", flags: flags,
		run: func(ctx context.Context, _ []string) error {
			if !*asJSON {
				return s.conclude(ctx, nil, isComplete)
			}
			status, err := s.work.Status(ctx)
			if err != nil {
				return err
			}
			return s.printJSON(status)
		},
		withoutWork: func() error {
			status := &etl.Status{Migration: s.migration.Name, Verdict: "incomplete", Next: etl.StepExtract, Why: "nothing has been extracted into " + s.dir}
			for _, e := range s.migration.Entities {
				status.Entities = append(status.Entities, etl.EntityStatus{Balance: etl.Balance{Name: e.Name, Reference: e.Sink == nil && len(e.Exports) == 0}})
			}
			if *asJSON {
				return s.printJSON(status)
			}
			s.printVerdict(status)
			return errIncomplete
		},
	}
}

func (s *session) printJSON(status *etl.Status) error {
	encoder := json.NewEncoder(s.out.w)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(status); err != nil || status.Complete {
		return err
	}
	return errIncomplete
}

// conclude prints the closing balance of a stage that ran to its end, and
// holds it against what the command set out to reach.
func (s *session) conclude(ctx context.Context, stopped error, reached func(*etl.Status) bool) error {
	if stopped != nil {
		return stopped
	}
	s.display.end()
	status, err := s.work.Status(ctx)
	if err == nil {
		err = s.printBalance(ctx, status)
	}
	if err == nil && !reached(status) {
		return errIncomplete
	}
	return err
}

func isComplete(status *etl.Status) bool { return status.Complete }

func noneUnwaived(status *etl.Status) bool {
	return !slices.ContainsFunc(status.Entities, func(e etl.EntityStatus) bool { return e.Unwaived() > 0 })
}

func noExportFailed(status *etl.Status) bool {
	return !slices.ContainsFunc(status.Entities, func(e etl.EntityStatus) bool {
		return slices.ContainsFunc(e.Exports, func(x etl.ExportStatus) bool { return x.Error != "" })
	})
}
