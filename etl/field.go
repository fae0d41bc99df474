package etl

import (
	"slices"
	"strings"
)

// A Field is a read-only view of one field of a [Record].
type Field struct {
	Name string
	cell *cell // a pointer keeps the struct in registers, which is several times faster
}

// Len returns the number of values.
func (f Field) Len() int {
	if f.cell.list == nil {
		return 1
	}
	return len(*f.cell.list)
}

// Value returns the value at index i, which must be below Len.
func (f Field) Value(i int) Value {
	if f.cell.list == nil && i == 0 {
		return Text(f.cell.text)
	}
	return (*f.cell.list)[i]
}

// Values returns a copy of the values.
func (f Field) Values() []Value { return f.cell.values() }

// Join returns the values as text, with sep between them.
func (f Field) Join(sep string) string {
	if f.cell.list == nil {
		return f.cell.text
	}
	return joinValues(*f.cell.list, sep)
}

// A cell holds a field's values, and is immutable. One text, by far the
// commonest case, needs no list.
type cell struct {
	text string
	list *[]Value
}

var noValues = cell{list: new([]Value)}

func cellOf(values []Value) cell {
	if len(values) == 1 && values[0].kind == KindText {
		return cell{text: values[0].text}
	}
	return cell{list: newList(values)}
}

// newList copies values. A short list and its header take one allocation.
func newList(values []Value) *[]Value {
	if len(values) > 4 {
		return new(slices.Clone(values))
	}
	short := new(struct {
		list []Value
		room [4]Value
	})
	short.list = append(short.room[:0], values...)
	return &short.list
}

func (c cell) values() []Value {
	if c.list == nil {
		return []Value{Text(c.text)}
	}
	return append([]Value(nil), *c.list...)
}

func joinValues(values []Value, sep string) string {
	texts := make([]string, 0, 8)
	for _, v := range values {
		texts = append(texts, v.text)
	}
	return strings.Join(texts, sep)
}

// used reports whether the cell holds anything but empty text.
func (c cell) used() bool {
	return c.text != "" || c.list != nil && slices.ContainsFunc(*c.list, func(v Value) bool { return v.text != "" })
}

func (c cell) equal(d cell) bool {
	if c.list == nil || d.list == nil {
		return c == d
	}
	return slices.Equal(*c.list, *d.list)
}
