package transform

import (
	"context"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// spareDropped marks the entries named by records that earlier rules dropped.
// The rule never sees those records, yet what they name is accounted for.
func (x *index) spareDropped(ctx context.Context, scope etl.Scope, field string) error {
	spare := func(key string) {
		near := x.near(key)
		for i := range near {
			near[i].named = true
		}
	}
	for res, err := range scope.Records(ctx, scope.Entity()) {
		if err != nil {
			return err
		}
		if res.Outcome == etl.Planned {
			continue
		}
		for _, key := range keysOf(nil, res.Record, field) {
			spare(key.String())
			// The record may have been dropped before a rule could split its list.
			for part := range strings.FieldsFuncSeq(key.String(), func(r rune) bool { return strings.ContainsRune("|;,\n", r) }) {
				spare(part)
			}
		}
	}
	return nil
}

// A strayWatch is a rule that ends by warning of the entries that no record named.
type strayWatch struct {
	index *index
	what  string
	step
}

func (w strayWatch) Finish(ctx context.Context) error {
	const samples = 5
	var first []string
	count := 0
	for _, e := range w.index.entries {
		if e.named || e.outcome == excluded {
			continue
		}
		count++
		if i, seen := slices.BinarySearchFunc(first, e.key(), names.Compare); !seen && i < samples {
			first = slices.Insert(first, i, e.key())
			first = first[:min(len(first), samples)]
		}
	}
	if count > 0 {
		etl.Warn(ctx, "no record names %d of the %s in %s, such as %s", count, w.what, w.index.entity, list(first))
	}
	return nil
}
