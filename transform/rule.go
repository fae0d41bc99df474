package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// prepared makes a rule of a constructor. A fault in its settings stops the stage.
func prepared(fault error, start func() etl.Transformer) etl.Preparer {
	return etl.PreparerFunc(func(context.Context, etl.Scope) (etl.Transformer, error) {
		if fault != nil {
			return nil, fault
		}
		return start(), nil
	})
}

// simple is [prepared] for a rule that keeps no state.
func simple(fault error, transform step) etl.Preparer {
	return prepared(fault, func() etl.Transformer { return transform })
}

// A safeguard is a rule that clean records give nothing to do.
type safeguard struct{ etl.Transformer }

func (safeguard) Safeguard() {}

func (s safeguard) Finish(ctx context.Context) error {
	if f, ok := s.Transformer.(etl.Finisher); ok {
		return f.Finish(ctx)
	}
	return nil
}

// A step is a prepared rule.
type step func(*etl.Record) error

func (s step) Transform(_ context.Context, r *etl.Record) error { return s(r) }

// needFields checks a rule's list of field names.
func needFields(rule string, fields ...string) error {
	if len(fields) == 0 || slices.Contains(fields, "") {
		return errors.New(rule + ": a field's name is missing")
	}
	return nil
}

// peek finds a field as [etl.Record.Get] does, but the engine does not take it
// for a read that feeds the next write.
func peek(r *etl.Record, name string) (field etl.Field, ok bool) {
	for f := range r.Fields() {
		if f.Name == name {
			return f, true
		}
		if !ok && sameField(f.Name, name) {
			field, ok = f, true
		}
	}
	return field, ok
}

func sameField(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }

// appendValues appends a field's values to dst, and is no read. See [peek].
func appendValues(dst []etl.Value, r *etl.Record, name string) []etl.Value {
	if f, ok := peek(r, name); ok {
		return appendField(dst, f)
	}
	return dst
}

// read is [etl.Record.Values] into the caller's buffer.
func read(dst []etl.Value, r *etl.Record, name string) []etl.Value {
	return appendField(dst, r.Field(name))
}

func appendField(dst []etl.Value, f etl.Field) []etl.Value {
	for i := range f.Len() {
		dst = append(dst, f.Value(i))
	}
	return dst
}

// few is the size of the buffers that keep most fields' values off the heap.
const few = 8

// edit replaces each of a field's values, and writes only if one has changed.
func edit(r *etl.Record, field string, change func(etl.Value) (etl.Value, error)) error {
	values := read(make([]etl.Value, 0, few), r, field)
	changed := false
	for i, old := range values {
		v, err := change(old)
		if err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
		values[i], changed = v, changed || v != old
	}
	if changed {
		r.Set(field, values...)
	}
	return nil
}

// A roll notes which of a rule's fields any record had. The engine does so for
// fields that are read, but a rule with many fields must not read those that it
// leaves alone, or they would seem to feed the others.
type roll struct {
	step
	unseen  []string
	records bool
}

func newRoll(fields []string, transform step) *roll {
	return &roll{step: transform, unseen: slices.Clone(fields)}
}

func (l *roll) Transform(_ context.Context, r *etl.Record) error {
	l.unseen, l.records = slices.DeleteFunc(l.unseen, r.Has), true
	return l.step(r)
}

func (l *roll) Finish(ctx context.Context) error {
	for _, field := range l.unseen {
		if l.records {
			etl.Warn(ctx, "no record has the field %q", field)
		}
	}
	return nil
}

// rolled is [prepared] for a safeguard that keeps a [roll] of its fields.
func rolled(fault error, fields []string, transform step) etl.Preparer {
	return prepared(fault, func() etl.Transformer { return safeguard{newRoll(fields, transform)} })
}

// word returns the key under which typed words match.
func word(s string) string { return names.Fold(names.Trim(s)) }

func blank(v etl.Value) bool { return names.Trim(v.String()) == "" }

func filled(v etl.Value) bool { return !blank(v) }

// quote spells a value for a message, with invisible characters showing.
func quote(s string) string {
	const longest = 200
	if utf8.RuneCountInString(s) > longest {
		return fmt.Sprintf("%.*q...", longest, s)
	}
	return fmt.Sprintf("%q", s)
}

// list spells the first few of some values for a message.
func list(values []string) string {
	const most = 10
	var quoted []string
	for _, v := range values[:min(len(values), most)] {
		quoted = append(quoted, quote(v))
	}
	if len(values) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}
