package sqldb

import (
	"cmp"
	"fmt"

	"github.com/waybill/waybill/etl"
)

// A resolver returns the ID behind a record's Ref, or "" if it has no such Ref.
type resolver func(name string) string

// legacyRef stands in for the receipts, before there are any.
func legacyRef(r *etl.Record) resolver {
	return func(name string) string {
		for _, ref := range r.Refs {
			if ref.Name == name {
				return ref.Entity + "/" + ref.ID
			}
		}
		return ""
	}
}

// field returns the name of what feeds a column.
func (t Child) field(column string) string { return cmp.Or(t.Refs[column], t.From[column], column) }

func (t Child) values(column string, r *etl.Record, resolve resolver) []etl.Value {
	if ref, ok := t.Refs[column]; ok {
		if id := resolve(ref); id != "" {
			return []etl.Value{etl.Text(id)}
		}
		return nil
	}
	return r.Values(t.field(column))
}

// lists returns the values for each column, and how many rows they make.
func (t Child) lists(r *etl.Record, resolve resolver, isMain bool) (lists [][]etl.Value, rows int, err error) {
	lists = make([][]etl.Value, len(t.Columns))
	longest, empty := 0, true
	for i, column := range t.Columns {
		lists[i] = t.values(column, r, resolve)
		switch n, most := len(lists[i]), len(lists[longest]); {
		case n > 1 && isMain:
			return nil, 0, fmt.Errorf("%s: has %d values, and %s.%s holds one; join them with a rule, or write them to a child table",
				t.field(column), n, t.Table, column)
		case n > 1 && most > 1 && n != most:
			return nil, 0, fmt.Errorf("%s: has %d values and %s has %d, so they do not line up as rows of %s",
				t.field(column), n, t.field(t.Columns[longest]), most, t.Table)
		case n > most:
			longest = i
		}
		empty = empty && used(lists[i]) == 0
	}
	switch {
	case isMain:
		return lists, 1, nil
	case empty:
		return lists, 0, nil
	}
	return lists, len(lists[longest]), nil
}

// used counts the values that are not empty.
func used(values []etl.Value) (n int) {
	for _, v := range values {
		if v.String() != "" {
			n++
		}
	}
	return n
}
