package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/waybill/waybill/etl"
)

// Lookup finds the record that a key names in another entity, and takes fields
// from it. A field with several keys gives the values for each in turn. An empty
// key names nothing and is no fault. A key that names a rejected record, or
// several that disagree, rejects. The keys and the taken fields are held in memory.
//
//	Lookup{From: "owners", Key: "owner_id", Take: []string{"email"}}
//	owner_id=7  →  owner_id=7 email=press@example.com
//
// It is also the [Map] for a table that the business keeps in a file: make the
// file an entity, and name the key's own field in Into. For a fallback, set
// Missing to [Ignore] and follow with [Default].
type Lookup struct {
	// From is the other entity. A later one is seen as it was extracted.
	From string
	// Key is the field that holds the key. The default is the record's ID.
	Key string
	// On is the other entity's field that the key must equal. The default is its ID.
	On string
	// Take names the fields to copy. Without any, the rule only checks the key.
	Take []string
	// Into, if set, has this record's name for each field of Take.
	Into []string
	// Missing says what to do when a key names nothing, or an excluded record.
	Missing Missing
}

// Missing is what a [Lookup] does about a key that it does not find.
type Missing uint8

// The ways to treat a missing key.
const (
	Reject  Missing = iota // reject the record
	Exclude                // exclude the record, and one with an empty key too
	Ignore                 // take no values for that key
)

// Prepare implements [etl.Preparer].
func (l Lookup) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if l.Missing > Ignore {
		return nil, errors.New("Lookup: Missing is none of Reject, Exclude and Ignore")
	}
	t, err := newTable(ctx, scope, l)
	if err != nil {
		return nil, fmt.Errorf("Lookup: %w", err)
	}
	unlisted := etl.Exclude(fmt.Sprintf("its %s is not in %s", cmp.Or(l.Key, "ID"), l.From))
	return step(func(r *etl.Record) error {
		rows := make([]*entry, 0, few)
		keys := keysOf(make([]etl.Value, 0, few), r, l.Key)
		if len(keys) == 0 && l.Missing == Exclude {
			return unlisted
		}
		for _, key := range keys {
			found, left, err := t.match(make([]*entry, 0, few), key.String())
			switch {
			case err != nil:
				return keyFault(l.Key, err)
			case slices.ContainsFunc(found, func(e *entry) bool { return !t.agree(e, found[0]) }):
				return keyFault(l.Key, fmt.Errorf("%s names %d records of %s, which disagree; keep one, or use Join", quote(key.String()), len(found), l.From))
			case len(found) > 0:
				rows = append(rows, found[0])
			case l.Missing == Ignore:
			case l.Missing == Exclude && left != nil:
				return etl.Exclude(keyFault(l.Key, t.unusable(left)).Error())
			case l.Missing == Exclude:
				return unlisted
			case left != nil:
				return keyFault(l.Key, t.unusable(left))
			default:
				return keyFault(l.Key, t.notFound(key.String()))
			}
		}
		t.fill(r, rows)
		return nil
	}), nil
}

// Join gathers fields from all the records of another entity that name this
// one, into lists in their order of extraction. If it takes several fields, an
// absent value is an empty text, so the lists line up. Excluded records give
// nothing, and a rejected one rejects this record, whose lists would be short.
// Records that nothing joins get a warning.
//
//	Join{From: "keywords", On: "asset_id", Take: []string{"word"}}
//	ID 7  →  word=[sea sky]
type Join struct {
	// From is the other entity. A later one is seen as it was extracted.
	From string
	// Key is the field that holds the key. The default is the record's ID.
	Key string
	// On is the other entity's field that the key must equal.
	On string
	// Take names the fields to gather.
	Take []string
	// Into, if set, has this record's name for each field of Take.
	Into []string
}

// Prepare implements [etl.Preparer].
func (j Join) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if j.On == "" || len(j.Take) == 0 {
		return nil, errors.New("Join: On and Take must be set")
	}
	t, err := newTable(ctx, scope, Lookup{From: j.From, Key: j.Key, On: j.On, Take: j.Take, Into: j.Into})
	if err == nil {
		err = t.spareDropped(ctx, scope, j.Key)
	}
	if err != nil {
		return nil, fmt.Errorf("Join: %w", err)
	}
	t.aligned = len(j.Take) > 1
	return strayWatch{t.index, "records", func(r *etl.Record) error {
		rows := make([]*entry, 0, few)
		for _, key := range keysOf(make([]etl.Value, 0, few), r, j.Key) {
			var err error
			if rows, _, err = t.match(rows, key.String()); err != nil {
				return keyFault(j.Key, err)
			}
		}
		t.fill(r, rows)
		return nil
	}}, nil
}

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
		return nil, errors.New("From must name an entity")
	case len(t.into) != len(l.Take) || slices.Contains(t.into, ""):
		return nil, errors.New("Take and Into must name as many fields each")
	}
	needed := slices.Clone(l.Take)
	if l.On != "" {
		needed = append(needed, l.On)
	}
	if absent, present, err := absentFields(ctx, scope, l.From, needed); err != nil {
		return nil, err
	} else if len(absent) > 0 {
		return nil, fmt.Errorf("no record of %s has the field %s; they have %s", l.From, list(absent), list(present))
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
