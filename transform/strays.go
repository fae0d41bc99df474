package transform

import (
	"context"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// A strayWatch is a rule that ends by warning of the entries that no record named.
type strayWatch struct {
	index *index
	scope etl.Scope
	key   string // the field
	what  string
	step
}

func (w strayWatch) Finish(ctx context.Context) error {
	if !slices.ContainsFunc(w.index.entries, entry.stray) {
		return nil
	}
	if err := w.index.spareDropped(ctx, w.scope, w.key); err != nil {
		return err
	}
	const samples = 5
	var first []string
	count := 0
	for _, e := range w.index.entries {
		if !e.stray() {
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

func (e entry) stray() bool { return !e.named && e.outcome != excluded }

// spareDropped marks the entries named by excluded and rejected records, or
// else those that they nearly name. The rule may never have seen those records,
// yet their outcome accounts for what they name.
func (x *index) spareDropped(ctx context.Context, scope etl.Scope, field string) error {
	spare := func(key string) {
		near := x.near(key)
		exact := slices.ContainsFunc(near, func(e entry) bool { return e.key() == key })
		for i := range near {
			near[i].named = near[i].named || !exact || near[i].key() == key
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
