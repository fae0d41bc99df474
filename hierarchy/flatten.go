package hierarchy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
)

// The fields that [Flatten] and [Rewrite] add to each node's record.
const (
	// LegacyField holds [Entry.Legacy], one value for each name.
	LegacyField = "tree.legacy"
	// TitlesField holds [Entry.Titles], one value for each name.
	TitlesField = "tree.titles"
	// parentField holds the legacy parent's ID, from which Rewrite rebuilds the tree.
	parentField = "tree.parent"
)

// The names of the references that [Flatten] and [Rewrite] give on request.
const (
	// ParentRef points at the node's parent in the target. A root has none, and
	// nor has a node that a rule sent to "/", whose path is empty.
	ParentRef = "parent"
	// MergedRef points at the node that a rule merged this one into. A sink
	// creates nothing for such a record, and returns that node's receipt with
	// [etl.Receipt.Adopted] set.
	MergedRef = "merged"
)

// Flatten is a rule that gives each record of an ID and parent table its path:
//
//	id  parent  name
//	1           Brand    /Brand
//	2   1       Q1/Q2    /Brand/Q1\/Q2
//	3   1       Logos    /Brand/Logos
//	4   1       logos    /Brand/logos-4
//
// A node with a [Problem] is rejected, and so is all that lies below it.
// All that lies below a record that an earlier rule excluded is excluded.
type Flatten struct {
	// Parent is the field with the parent's ID, which is empty for a root.
	Parent string
	// Name is the field with the node's own name.
	Name string
	// Root is a parent ID that marks a root too, such as "0" or "NULL".
	Root string
	// Refs gives each node a [ParentRef], for a sink that generates IDs.
	Refs bool
}

// Prepare implements [etl.Preparer].
func (f Flatten) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if f.Parent == "" || f.Name == "" {
		return nil, errors.New("hierarchy.Flatten needs the fields Parent and Name")
	}
	nodes, err := readNodes(ctx, scope, []string{f.Parent, f.Name}, func(r *etl.Record) Node {
		n := Node{ID: r.ID, Parent: r.Get(f.Parent), Name: r.Get(f.Name)}
		if strings.TrimSpace(n.Parent) == f.Root {
			n.Parent = ""
		}
		return n
	})
	if errors.Is(err, errNoField) {
		return nil, fmt.Errorf("%w; Parent and Name must name columns of the source", err)
	} else if err != nil {
		return nil, err
	}
	t, err := build(nodes, Options{})
	if err != nil {
		return nil, err
	}
	entity := scope.Entity()
	return etl.TransformerFunc(func(_ context.Context, r *etl.Record) error {
		i, err := t.admit(r)
		if err != nil {
			return err
		}
		e, parent := t.entry(i), ""
		if p := t.nodes[i].parent; p != none {
			parent = t.nodes[p].ID
		}
		_, _ = r.Field(f.Parent), r.Field(f.Name) // tells the report which fields feed the path
		r.Path = e.Path
		r.SetText(parentField, parent)
		r.SetText(LegacyField, e.Legacy...)
		r.SetText(TitlesField, e.Titles...)
		if f.Refs {
			return t.refer(r, i, entity)
		}
		return nil
	}), nil
}

var errNoField = errors.New("no record has the field")

// readNodes reads the rule's own entity. Each of the fields must occur in it.
func readNodes(ctx context.Context, scope etl.Scope, fields []string, nodeOf func(*etl.Record) Node) ([]node, error) {
	var nodes []node
	planned := false
	for r, err := range scope.Records(ctx, scope.Entity()) {
		if err != nil {
			return nil, err
		}
		if r.Outcome != etl.Planned {
			nodes = append(nodes, node{Node: Node{ID: r.ID}, dropped: &etl.Result{Outcome: r.Outcome, Reason: r.Reason}})
			continue
		}
		planned, fields = true, slices.DeleteFunc(fields, r.Has)
		nodes = append(nodes, node{Node: nodeOf(r.Record)})
	}
	if planned && len(fields) > 0 {
		return nil, fmt.Errorf("%w %q", errNoField, fields[0])
	}
	return nodes, nil
}

// admit returns the index of a record's node, or why the record cannot go on.
func (t *Tree) admit(r *etl.Record) (int, error) {
	i, ok := t.index[r.ID]
	if !ok {
		return none, fmt.Errorf("%q was not in the table when the rule was prepared", r.ID)
	}
	n := &t.nodes[i]
	switch {
	case n.removal != nil:
		return none, etl.Exclude("removed by " + n.removal.String())
	case n.problem == nil:
		return i, nil
	case n.problem.excluded:
		return none, etl.Exclude("the ancestor " + n.problem.reason)
	case n.parent == none || t.nodes[n.parent].problem != n.problem || n.depth == climbing:
		return none, n.problem
	}
	return none, fmt.Errorf("an ancestor has no path: %w", n.problem)
}

// refer points a record at its parent in the target, or at the node that took its place.
func (t *Tree) refer(r *etl.Record, i int, entity string) error {
	r.Refs = slices.DeleteFunc(r.Refs, isTreeRef)
	if t.nodes[i].spot == none {
		return nil // it stands for the top, which the target has already
	}
	own := t.spots[t.nodes[i].spot]
	switch {
	case own.owner != i:
		r.Refs = append(r.Refs, etl.Ref{Name: MergedRef, Entity: entity, ID: t.nodes[own.owner].ID})
	case own.parent == none:
	case t.spots[own.parent].implied:
		titles := t.entry(i).Titles
		return fmt.Errorf("its new parent %s is no record, so the sink cannot create it; add a row for it to the table", titles[:len(titles)-1])
	default:
		r.Refs = append(r.Refs, etl.Ref{Name: ParentRef, Entity: entity, ID: t.nodes[t.spots[own.parent].owner].ID})
	}
	return nil
}

func isTreeRef(ref etl.Ref) bool { return ref.Name == ParentRef || ref.Name == MergedRef }
