package transform

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/waybill/waybill/etl"
)

// A table is an index with the fields that a rule takes from each record.
type table struct {
	*index
	into    []string
	aligned bool // a field without values gives an empty text
	// An entry's data is the number of its first cell, and the field after that
	// has the next. The values of cell i are values[ends[i]:ends[i+1]].
	values []etl.Value
	ends   []int
}

func newTable(ctx context.Context, scope etl.Scope, l Lookup) (*table, error) {
	t := &table{into: l.Into, ends: []int{0}}
	if len(l.Into) == 0 {
		t.into = l.Take
	}
	switch {
	case l.From == "":
		return nil, errors.New("set From to an entity's name")
	case len(t.into) != len(l.Take) || slices.Contains(t.into, ""):
		return nil, errors.New("name as many fields in Into as in Take")
	}
	needed := slices.Clone(l.Take)
	if l.On != "" {
		needed = append(needed, l.On)
	}
	if err := needColumns(ctx, scope, l.From, needed...); err != nil {
		return nil, err
	}
	var err error
	t.index, err = newIndex(ctx, scope, l.From, l.On, func(b []byte, r *etl.Record) []byte {
		b = appendNumber(b, int64(len(t.ends)-1))
		for _, field := range l.Take {
			start := len(t.values)
			t.values = appendValues(t.values, r, field)
			for i := start; i < len(t.values); i++ {
				t.values[i] = detach(t.values[i])
			}
			t.ends = append(t.ends, len(t.values))
		}
		return b
	})
	return t, err
}

// match appends the planned entries for a key, and returns an excluded one if
// there is any. A rejected one is an error.
func (t *table) match(dst []*entry, key string) (found []*entry, left *entry, err error) {
	for _, e := range t.find(make([]*entry, 0, few), key) {
		e.named = true
		switch e.outcome {
		case planned:
			dst = append(dst, e)
		case excluded:
			left = e
		default:
			err = cmp.Or(err, t.unusable(e))
		}
	}
	return dst, left, err
}

func (t *table) cell(e *entry, field int) []etl.Value {
	data := e.data()
	i := int(data.number()) + field
	return t.values[t.ends[i]:t.ends[i+1]]
}

func (t *table) agree(a, b *entry) bool {
	for i := range t.into {
		if !slices.Equal(t.cell(a, i), t.cell(b, i)) {
			return false
		}
	}
	return true
}

func (t *table) fill(r *etl.Record, rows []*entry) {
	for i, field := range t.into {
		values := make([]etl.Value, 0, few)
		for _, e := range rows {
			cell := t.cell(e, i)
			if values = append(values, cell...); len(cell) == 0 && t.aligned {
				values = append(values, etl.Value{})
			}
		}
		r.Set(field, values...)
	}
}
