package hierarchy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/waybill/waybill/etl"
)

// Rewrite is a rule that follows [Flatten]. It moves and removes nodes as a rule
// file says, and gives them names that the target can hold:
//
//	/archive/old logos -> /Brand/Logos
//	/archive/scratch   -> REMOVE
//
//	/Archive/Old logos/2019    /Brand/Logos/2019
//	/Archive/Scratch/Tests     excluded
//
// Nodes stay apart, even with equal names, unless a rule sends one onto
// another. A rule that decides nothing gets a warning.
type Rewrite struct {
	// Store and Key name the rule file. See [ReadRules] for its forms.
	// Without a Key, only Rules and Clean apply.
	Store etl.Store
	Key   string
	// Optional allows the file to be absent. It is still an error if its folder
	// is gone, or holds a file of nearly its name, such as "Rules.txt.txt".
	Optional bool
	// Rules are added to those of the file.
	Rules []Rule
	// Clean, if set, makes a name fit for the target. See [Options].
	Clean func(name string) string
	// Refs points each node at its new parent, for a sink that generates IDs.
	// It is implied if Flatten gave references. As only records can be created,
	// a node is rejected if a rule sends it below a path that is no node.
	Refs bool
}

// Prepare implements [etl.Preparer].
func (w Rewrite) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	rules, err := w.rules(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := readNodes(ctx, scope, []string{LegacyField, parentField}, func(r *etl.Record) Node {
		w.Refs = w.Refs || slices.ContainsFunc(r.Refs, isTreeRef)
		n := Node{ID: r.ID, Parent: r.Get(parentField)}
		if legacy := r.Values(LegacyField); len(legacy) > 0 {
			n.Name = legacy[len(legacy)-1].String()
		}
		return n
	})
	if errors.Is(err, errNoField) {
		return nil, fmt.Errorf("%w; hierarchy.Flatten must come before hierarchy.Rewrite", err)
	} else if err != nil {
		return nil, err
	}
	t, err := build(nodes, Options{Rules: rules, Clean: w.Clean})
	if err != nil {
		return nil, err
	}
	entity := scope.Entity()
	for _, rule := range t.unused {
		etl.Warn(ctx, "%s: %s matches nothing", rule.where(), rule.From)
	}
	return quiet{func(_ context.Context, r *etl.Record) error {
		i, err := t.admit(r)
		if err != nil {
			return err
		}
		e := t.entry(i)
		_ = r.Field(LegacyField) // tells the report which field feeds the path
		r.Path = e.Path
		r.SetText(TitlesField, e.Titles...)
		if w.Refs {
			return t.refer(r, i, entity)
		}
		return nil
	}}, nil
}

// quiet is an [etl.Safeguard]: a tree may need no change, and each unused rule has its own warning.
type quiet struct{ etl.TransformerFunc }

func (quiet) Safeguard() {}

func (w Rewrite) rules(ctx context.Context) (*Rules, error) {
	if w.Key == "" {
		if w.Store != nil {
			return nil, errors.New("hierarchy.Rewrite has a Store but no Key")
		}
		return NewRules(w.Rules...)
	}
	rules, err := ReadRules(ctx, w.Store, w.Key)
	if w.Optional && errors.Is(err, fs.ErrNotExist) {
		err = checkAbsent(ctx, w.Store, w.Key)
	} else if err == nil && len(rules) == 0 {
		etl.Warn(ctx, "%s holds no rules", w.Key)
	}
	if err != nil {
		return nil, err
	}
	return NewRules(slices.Concat(rules, w.Rules)...)
}
