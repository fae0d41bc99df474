package transform

import (
	"errors"
	"slices"

	"github.com/waybill/waybill/etl"
)

// Rename gives fields other names, in pairs of old and new, one pair after the
// other. A field keeps its place, and replaces one that has its new name.
//
//	Rename("title", "dc:title")    title=Dawn  →  dc:title=Dawn
func Rename(oldnew ...string) etl.Preparer {
	fault := needFields("Rename", oldnew...)
	if len(oldnew)%2 != 0 {
		fault = errors.New("Rename: the names must come in pairs of old and new")
	}
	return simple(fault, func(r *etl.Record) error {
		for i := 0; i < len(oldnew); i += 2 {
			r.Rename(oldnew[i], oldnew[i+1])
		}
		return nil
	})
}

// Copy gives the values of one field to others.
//
//	Copy("name", "label", "alt")    name=Bolt  →  name=Bolt label=Bolt alt=Bolt
func Copy(from string, to ...string) etl.Preparer {
	fault := needFields("Copy", to...)
	if fault == nil {
		fault = needFields("Copy", from)
	}
	return simple(fault, func(r *etl.Record) error {
		values := read(make([]etl.Value, 0, few), r, from)
		if r.Has(from) {
			for _, field := range to {
				r.Set(field, values...)
			}
		}
		return nil
	})
}

// Keep removes every field but those named. The extraction still has them all.
//
//	Keep("title")    title=Dawn shelf=4  →  title=Dawn
func Keep(fields ...string) etl.Preparer {
	return rolled(needFields("Keep", fields...), fields, func(r *etl.Record) error {
		others := make([]string, 0, 4*few)
		for f := range r.Fields() {
			if !slices.ContainsFunc(fields, func(name string) bool { return sameField(name, f.Name) }) {
				others = append(others, f.Name)
			}
		}
		for _, name := range slices.Backward(others) {
			r.Delete(name)
		}
		return nil
	})
}

// Drop removes fields. The extraction still has them.
//
//	Drop("shelf")    title=Dawn shelf=4  →  title=Dawn
func Drop(fields ...string) etl.Preparer {
	return rolled(needFields("Drop", fields...), fields, func(r *etl.Record) error {
		for _, name := range fields {
			r.Delete(name)
		}
		return nil
	})
}

// Default fills a field that is absent, empty or only white space.
//
//	Default("unit", "ea")    unit=""  →  unit=ea
func Default(field, text string) etl.Preparer {
	fill := step(func(r *etl.Record) error {
		if !slices.ContainsFunc(appendValues(make([]etl.Value, 0, few), r, field), filled) {
			r.SetText(field, text)
		}
		return nil
	})
	return prepared(needFields("Default", field), func() etl.Transformer { return safeguard{fill} })
}
