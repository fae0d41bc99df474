package hierarchy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Place is a rule that puts each record into its folder, wherever that went:
//
//	folder_id=4, filename=mark.png    /Brand/Logos/mark.png
//
// A record in a removed or excluded folder is excluded. One whose folder is
// unknown or rejected is rejected. Place does not make names unique.
type Place struct {
	// From is the earlier entity that holds the folders.
	From string
	// Folder is the field with the folder's ID.
	Folder string
	// Name is the field with the record's own name. The record's ID stands in
	// if the field is empty or Name is not set.
	Name string
	// Else is the folder for records whose Folder field is empty, in the
	// target's spelling. If it is nil, they are rejected.
	Else etl.Path
	// Refs gives each record a [ParentRef] to its folder.
	Refs bool
}

// Prepare implements [etl.Preparer].
func (p Place) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if p.From == "" || p.Folder == "" {
		return nil, errors.New("hierarchy.Place needs From and Folder")
	}
	folders, err := readDirectory(ctx, scope, p.From)
	if err != nil {
		return nil, err
	}
	return etl.TransformerFunc(func(_ context.Context, r *etl.Record) error {
		id := r.Get(p.Folder)
		if strings.TrimSpace(id) == "" {
			if p.Else == nil {
				return fmt.Errorf("%s: is empty; set Else to give such records a folder", p.Folder)
			}
			put(r, p.Else, p.Name)
			return nil
		}
		folder, err := folders.lookup(p.Folder, id)
		if err != nil {
			return err
		}
		if folder.outcome == etl.Excluded {
			return etl.Exclude("its folder is excluded: " + folder.reason)
		}
		put(r, folder.path, p.Name)
		if p.Refs {
			r.Refs = append(r.Refs, etl.Ref{Name: ParentRef, Entity: p.From, ID: folder.id})
		}
		return nil
	}), nil
}

func put(r *etl.Record, folder etl.Path, nameField string) {
	name := ""
	if nameField != "" {
		name = r.Get(nameField)
	}
	if strings.TrimSpace(name) == "" {
		name = r.ID
	}
	r.Path = append(slices.Clip(folder), name)
}

// PlaceByCategory is [Place] for a legacy system without folders. It takes the
// path of one of the record's categories as its folder, and passes over those
// that were removed. An unknown or rejected category rejects the record.
type PlaceByCategory struct {
	// From is the earlier entity that holds the categories.
	From string
	// Categories is the field with their IDs, one in each value.
	Categories string
	// Name is as in [Place].
	Name string
	// Prefer chooses among the categories. Each preference settles the ties of
	// those before it, and the first category listed wins the last tie.
	Prefer []Preference
	// Else is the folder for records that have no category left, in the
	// target's spelling. If it is nil, they are rejected.
	Else etl.Path
}

// A Preference compares two categories by their titles after rewriting.
// It is negative if a is the better folder, and positive if b is.
type Preference func(a, b etl.Path) int

// Deepest prefers the most specific category.
func Deepest(a, b etl.Path) int { return cmp.Compare(len(b), len(a)) }

// Shallowest prefers the most general category.
func Shallowest(a, b etl.Path) int { return cmp.Compare(len(a), len(b)) }

// Under prefers the category with these titles, from the root down, and all
// below it. It ignores letter case.
func Under(titles ...string) Preference {
	key := pathKey(titles)
	rank := func(p etl.Path) int {
		if len(p) >= len(titles) && pathKey(p[:len(titles)]) == key {
			return 0
		}
		return 1
	}
	return func(a, b etl.Path) int { return rank(a) - rank(b) }
}

// Prepare implements [etl.Preparer].
func (p PlaceByCategory) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if p.From == "" || p.Categories == "" {
		return nil, errors.New("hierarchy.PlaceByCategory needs From and Categories")
	}
	categories, err := readDirectory(ctx, scope, p.From)
	if err != nil {
		return nil, err
	}
	return etl.TransformerFunc(func(_ context.Context, r *etl.Record) error {
		own, err := categories.remaining(r, p.Categories)
		switch {
		case err != nil:
			return err
		case len(own) > 0:
			put(r, slices.MinFunc(own, p.compare).path, p.Name)
		case p.Else != nil:
			put(r, p.Else, p.Name)
		default:
			return fmt.Errorf("%s: no category is left to choose a folder from; set Else to give such records one", p.Categories)
		}
		return nil
	}), nil
}

func (p PlaceByCategory) compare(a, b *listing) int {
	for _, prefer := range p.Prefer {
		if c := prefer(a.titles, b.titles); c != 0 {
			return c
		}
	}
	return 0
}
