package etl

import (
	"fmt"
	"strconv"
	"strings"
)

// The names under which a [Change] notes what is not a field.
const (
	PathField     = "(path)"     // its values are the path's segments
	ContentsField = "(contents)" // its values describe one content each
	RefsField     = "(refs)"     // its values describe one ref each
)

// A Change is one thing that one rule did to one record.
type Change struct {
	Rule, Field string
	// Old is nil if the rule added the field, and New if it removed it.
	Old, New []Value
}

// Changes returns what the rules did to the record, in order. Only the results
// of [Work.Transformed] and [Work.Explain] have any, until they are changed.
func (r *Result) Changes() []Change {
	var changes []Change
	for _, e := range r.edits(nil) {
		if e.rule < len(r.rules) {
			changes = append(changes, Change{r.rules[e.rule].Name, e.field, e.before.list(), e.after.list()})
		}
	}
	return changes
}

// An edit is a [Change] as the engine holds it.
type edit struct {
	rule          int
	field         string
	at            int // where the field was last seen
	before, after maybeCell
}

// A maybeCell is a field's values, if the record has the field.
type maybeCell struct {
	values  cell
	present bool
}

// list returns the values, and nil only if the field is absent.
func (m maybeCell) list() []Value {
	if !m.present {
		return nil
	}
	return append([]Value{}, m.values.values()...)
}

func (m maybeCell) equal(n maybeCell) bool { return m.present == n.present && m.values.equal(n.values) }

// exactly returns the field of exactly this name.
func (r *Record) exactly(name string, hint int) maybeCell {
	if i := r.index(name, hint); i >= 0 {
		return maybeCell{r.cells[i], true}
	}
	return maybeCell{}
}

// edits writes r's edits as a list of [rule, field, old, new]. It leaves out a
// new value that r still has, which is most of them.
func (w *jsonWriter) edits(r *Record, edits []edit) {
	w.add(func() {
		side := func(m maybeCell) {
			if m.present {
				w.cell(m.values)
			} else {
				w.null()
			}
		}
		w.raw('[')
		for i := range edits {
			e := &edits[i]
			w.raw('[')
			w.number(int64(e.rule))
			w.text(e.field)
			if side(e.before); !e.after.present || e.after != r.exactly(e.field, e.at) {
				side(e.after)
			}
			w.close(']')
		}
		w.close(']')
	})
}

// edits appends the result's stored edits to dst.
func (r *Result) edits(dst []edit) []edit {
	if r.changes == "" {
		return dst
	}
	p := parser{rest: r.changes, escapes: true}
	side := func() maybeCell {
		if rest, ok := strings.CutPrefix(p.rest, "null"); ok {
			p.rest = rest
			return maybeCell{}
		}
		return maybeCell{p.cell(), true}
	}
	p.list(func() {
		p.expect('[')
		e := edit{rule: int(max(p.number(), 0))}
		p.expect(',')
		e.field = p.text()
		p.expect(',')
		if e.before = side(); p.accept(',') {
			e.after = side()
		} else {
			e.after = r.exactly(e.field, e.at)
		}
		p.expect(']')
		dst = append(dst, e)
	})
	return dst
}

// cellFor describes a path, contents or refs as a field, which is absent if they are empty.
func cellFor[T any](list []T, describe func(T) string) maybeCell {
	if len(list) == 0 {
		return maybeCell{}
	}
	values := make([]Value, len(list))
	for i, v := range list {
		values[i] = Text(describe(v))
	}
	return maybeCell{cell{list: &values}, true}
}

func describeName(name string) string { return name }

func describeRef(r Ref) string { return fmt.Sprintf("%s: %s %s", r.Name, r.Entity, r.ID) }

func describeContent(c Content) string {
	text := c.Key
	if c.Size >= 0 {
		text += ", " + strconv.FormatInt(c.Size, 10) + " bytes"
	}
	for _, part := range [...][2]string{{"", c.MediaType}, {"named ", c.Name}, {"SHA-256 ", c.SHA256}, {"MD5 ", c.MD5}} {
		if part[1] != "" {
			text += ", " + part[0] + part[1]
		}
	}
	return text
}
