package connectortest

import (
	"context"
	"errors"
	"strings"
)

func (s *scratch) keyPromises() []promise {
	const refuse = "Keep each key exactly as it is, or have Traits.CheckKey refuse it, so that its record is rejected before the load."
	return []promise{
		{"odd names", s.keptApart("names/", false,
			"report", "report.", "report ", " report", "what?.txt", `a\b.jpg`, `say "<hi>"|*:`, "tab\there", "NUL", strings.Repeat("n", 255)), refuse},
		{"odd paths", s.keptApart("paths/", false, "a/b", "a//b", "a/./b", "a/c/../b", "/a/b"), refuse},
		{"letter case", s.keptApart("case/", s.traits.FoldsNames, "Logo.png", "logo.png", "caf\u00e9", "cafe\u0301"),
			"If keys that differ in letter case or Unicode form name one object, set Traits.FoldsNames."},
		{"file and folder", s.keptApart("both/", s.traits.HasFolders, "a", "a/b"),
			`If "a" and "a/b" cannot both be objects, set Traits.HasFolders.`},
	}
}

// keptApart returns a check that each name is an object of its own, unless the
// store has declared otherwise.
func (s *scratch) keptApart(folder string, declared bool, names ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		files := make(map[string]string)
		for _, name := range names {
			files[name] = "the bytes of " + name
		}
		apart := s.shelf(folder, files)
		if declared || len(apart.files) == 0 {
			return nil
		}
		if err := s.fill(ctx, apart); err != nil {
			return err
		}
		return errors.Join(apart.checkReads(ctx), apart.checkListed(ctx, apart.prefix))
	}
}
