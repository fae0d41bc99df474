package transform

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
)

// needColumns checks that some planned record of an entity has each of the
// fields, unless none is planned. It usually reads one record only.
func needColumns(ctx context.Context, scope etl.Scope, entity string, fields ...string) error {
	absent := slices.Clone(fields)
	var first *etl.Record
	for res, err := range scope.Records(ctx, entity) {
		if err != nil {
			return err
		}
		if res.Outcome == etl.Planned {
			first, absent = cmp.Or(first, res.Record), slices.DeleteFunc(absent, res.Has)
		}
		if len(absent) == 0 {
			return nil
		}
	}
	if first == nil {
		return nil
	}
	return fmt.Errorf("no record of %s has the field %s; they have %s", entity, list(absent), list(fieldNames(first)))
}

func fieldNames(r *etl.Record) []string {
	var all []string
	for f := range r.Fields() {
		all = append(all, f.Name)
	}
	return all
}

// detach copies a text, which would otherwise keep its whole row in memory.
func detach(v etl.Value) etl.Value {
	if v.Kind() != etl.KindText {
		return v
	}
	return etl.Text(strings.Clone(v.String()))
}
