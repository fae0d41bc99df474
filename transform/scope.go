package transform

import (
	"context"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// absentFields returns those of some fields that no planned record of an entity
// has, and the fields of its first. It usually reads that one record only.
// An entity without planned records lacks nothing.
func absentFields(ctx context.Context, scope etl.Scope, entity string, fields []string) (absent, present []string, err error) {
	if len(fields) == 0 {
		return nil, nil, nil
	}
	first := true
	for res, err := range scope.Records(ctx, entity) {
		if err != nil {
			return nil, nil, err
		}
		if res.Outcome != etl.Planned {
			continue
		}
		if first {
			absent, first = slices.Clone(fields), false
			for f := range res.Fields() {
				present = append(present, f.Name)
			}
		}
		if absent = slices.DeleteFunc(absent, res.Has); len(absent) == 0 {
			break
		}
	}
	return absent, present, nil
}

// detach copies a text, which would otherwise keep its whole row in memory.
func detach(v etl.Value) etl.Value {
	if v.Kind() != etl.KindText {
		return v
	}
	return etl.Text(strings.Clone(v.String()))
}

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
