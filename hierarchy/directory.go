package hierarchy

import (
	"context"
	"fmt"
	"strings"

	"github.com/waybill/waybill/etl"
)

// A directory tells later entities what became of each node of a tree.
type directory struct {
	entity string
	byID   map[string]*listing
}

type listing struct {
	id           string
	path, titles etl.Path
	outcome      etl.Outcome
	reason       string
}

func readDirectory(ctx context.Context, scope etl.Scope, entity string) (directory, error) {
	d := directory{entity, map[string]*listing{}}
	for r, err := range scope.Records(ctx, entity) {
		if err != nil {
			return d, err
		}
		if r.Outcome == etl.Planned && len(r.Path) == 0 && !r.Has(TitlesField) {
			return d, fmt.Errorf("the records of %q have no paths; that entity must come earlier, and have the rule hierarchy.Flatten", entity)
		}
		titles := r.Path
		if r.Has(TitlesField) {
			titles = r.Texts(TitlesField)
		}
		d.byID[r.ID] = &listing{r.ID, r.Path, titles, r.Outcome, r.Reason}
	}
	return d, nil
}

// lookup returns the planned or excluded node that a field names.
func (d directory) lookup(field, id string) (*listing, error) {
	node, ok := find(d.byID, id)
	switch {
	case !ok:
		return nil, fmt.Errorf("%s: %q is not in %s%s", field, id, d.entity, nearMiss(d.byID, id))
	case node.outcome == etl.Rejected:
		return nil, fmt.Errorf("%s: %q is rejected in %s: %s", field, id, d.entity, node.reason)
	}
	return node, nil
}

// remaining returns those nodes of a list that still have a path.
func (d directory) remaining(r *etl.Record, field string) ([]*listing, error) {
	ids := r.Values(field)
	nodes := make([]*listing, 0, len(ids))
	for _, id := range ids {
		if strings.TrimSpace(id.String()) == "" {
			continue
		}
		node, err := d.lookup(field, id.String())
		if err != nil {
			return nil, err
		}
		if node.outcome == etl.Planned && len(node.path) > 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
}
