package transform

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// ExcludeIf leaves a record out on purpose if a field holds one of the values,
// whatever its letter case and padding. The value "" matches an empty field.
//
//	ExcludeIf("status", "expired")    status="Expired "  →  excluded: status is "expired"
func ExcludeIf(field string, values ...string) etl.Preparer {
	fault := needFields("ExcludeIf", field)
	if len(values) == 0 {
		fault = errors.New("ExcludeIf: no value is given")
	}
	reasons := make(map[string]error, len(values))
	for _, v := range values {
		reasons[word(v)] = etl.Exclude(fmt.Sprintf("%s is %q", field, v))
	}
	return simple(fault, func(r *etl.Record) error {
		values := read(make([]etl.Value, 0, few), r, field)
		if !slices.ContainsFunc(values, filled) {
			return reasons[""]
		}
		for _, v := range values {
			if key := word(v.String()); key != "" && reasons[key] != nil {
				return reasons[key]
			}
		}
		return nil
	})
}

// Map translates a field's values by a table. A value matches the key spelled
// exactly so, or else a key that differs only in letter case and padding. One
// that matches no key rejects its record, unless [Mapping.Else] gives a
// fallback. An empty field stays empty, unless the table or a fallback fills it.
//
//	Map("type", map[string]string{"I": "Item"})    type=" i"  →  type=Item
func Map(field string, table map[string]string) Mapping { return Mapping{field: field, table: table} }

// MapFrom is [Map] for a table that the business keeps in a file, which is read
// as another entity. Each record's ID is a key, and its field column is what the
// key becomes. A rejected record in the table stops the stage.
//
//	MapFrom("type", "types", "label")    type=i  →  type=Item
func MapFrom(field, entity, column string) Mapping {
	return Mapping{field: field, entity: entity, column: column}
}

// A Mapping is the rule that [Map] and [MapFrom] return.
type Mapping struct {
	field          string
	table          map[string]string
	entity, column string
	fallback       *string
}

// Else returns the mapping with a fallback for every value that the table
// lacks, the empty one included.
func (m Mapping) Else(fallback string) Mapping {
	m.fallback = &fallback
	return m
}

// Prepare implements [etl.Preparer].
func (m Mapping) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	err := needFields("Map", m.field)
	if err == nil && m.entity != "" {
		m.table, err = m.readTable(ctx, scope)
	}
	if err != nil {
		return nil, err
	}
	if len(m.table) == 0 {
		return nil, errors.New("Map: the table is empty")
	}
	table := newVocabulary(m.table)
	translate := func(v etl.Value) (etl.Value, error) {
		text, ok, err := table.find(v.String())
		switch {
		case ok || err != nil:
			return etl.Text(text), err
		case m.fallback != nil:
			return etl.Text(*m.fallback), nil
		case blank(v):
			return v, nil
		}
		return v, fmt.Errorf("%s is not in the table (%s); add it, or give a fallback with Else", quote(v.String()), list(table.keys))
	}
	return step(func(r *etl.Record) error {
		if r.Field(m.field).Len() > 0 {
			return edit(r, m.field, translate)
		}
		v, err := translate(etl.Value{})
		if filled(v) {
			r.Set(m.field, v)
		}
		return err
	}), nil
}

func (m Mapping) readTable(ctx context.Context, scope etl.Scope) (map[string]string, error) {
	table := make(map[string]string)
	for res, err := range scope.Records(ctx, m.entity) {
		switch {
		case err != nil:
			return nil, err
		case res.Outcome == etl.Rejected:
			return nil, fmt.Errorf("the table is not whole, as %s is rejected in %s: %s", quote(res.ID), m.entity, res.Reason)
		case res.Outcome == etl.Planned:
			table[res.ID] = names.Trim(res.Get(m.column))
		}
	}
	return table, needColumns(ctx, scope, m.entity, m.column)
}

// A vocabulary is a table whose keys are words that people type.
type vocabulary struct {
	exact map[string]string
	loose map[string][]string // by word: its keys that differ in meaning
	keys  []string
}

func newVocabulary(table map[string]string) vocabulary {
	v := vocabulary{maps.Clone(table), make(map[string][]string, len(table)), slices.Sorted(maps.Keys(table))}
	for _, key := range v.keys {
		w := word(key)
		if !slices.ContainsFunc(v.loose[w], func(other string) bool { return table[other] == table[key] }) {
			v.loose[w] = append(v.loose[w], key)
		}
	}
	return v
}

// find returns the meaning of s. Its error says that s could have two.
func (v vocabulary) find(s string) (meaning string, ok bool, err error) {
	if meaning, ok = v.exact[s]; ok {
		return meaning, true, nil
	}
	keys := v.loose[word(s)]
	switch len(keys) {
	case 0:
		return "", false, nil
	case 1:
		return v.exact[keys[0]], true, nil
	}
	if meaning, ok = v.exact[names.Trim(s)]; ok {
		return meaning, true, nil
	}
	return "", false, fmt.Errorf("%s could be any of %s; spell it as one of them", quote(s), list(keys))
}
