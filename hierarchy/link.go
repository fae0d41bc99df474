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
	// In is the earlier entity that holds the categories.
	In string
	// IDs is the field with their IDs, one in each value.
	IDs string
	// To is the field that gets the paths. The default is to replace IDs.
	To string
	// Spell writes a path as the target wants it. The default is [etl.Path.String].
	Spell func(etl.Path) string
}

// Prepare implements [etl.Preparer].
func (l Link) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if l.In == "" || l.IDs == "" {
		return nil, errors.New("hierarchy.Link needs In and IDs")
	}
	if l.Spell == nil {
		l.Spell = etl.Path.String
	}
	categories, err := readDirectory(ctx, scope, l.In)
	if err != nil {
		return nil, err
	}
	return etl.TransformerFunc(func(_ context.Context, r *etl.Record) error {
		own, err := categories.remaining(r, l.IDs)
		if err != nil {
			return err
		}
		paths := make([]string, 0, len(own))
		for _, category := range own {
			if path := l.Spell(category.path); !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
		r.SetText(cmp.Or(l.To, l.IDs), paths...)
		return nil
	}), nil
}
