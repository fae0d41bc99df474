package hierarchy

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/waybill/waybill/etl"
)

// Link is a rule that turns a record's category IDs into their new paths:
//
//	category_ids=[t3, t5]    tags=[/Products/Non-food/Ovens]    (t5 was removed)
//
// A removed or excluded category is left out, and merged ones appear once.
// An unknown or rejected category rejects the record.
type Link struct {
	// From is the earlier entity that holds the categories.
	From string
	// Categories is the field with their IDs, one in each value.
	Categories string
	// Into is the field that gets the paths. The default is to replace Categories.
	Into string
	// Spell writes a path as the target wants it. The default is [etl.Path.String].
	Spell func(etl.Path) string
}

// Prepare implements [etl.Preparer].
func (l Link) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if l.From == "" || l.Categories == "" {
		return nil, errors.New("hierarchy.Link needs From and Categories")
	}
	if l.Spell == nil {
		l.Spell = etl.Path.String
	}
	categories, err := readDirectory(ctx, scope, l.From)
	if err != nil {
		return nil, err
	}
	return etl.TransformerFunc(func(_ context.Context, r *etl.Record) error {
		own, err := categories.remaining(r, l.Categories)
		if err != nil {
			return err
		}
		paths := make([]string, 0, len(own))
		for _, category := range own {
			if path := l.Spell(category.path); !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
		r.SetText(cmp.Or(l.Into, l.Categories), paths...)
		return nil
	}), nil
}
