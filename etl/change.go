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
// of [Work.Transformed] and [Work.Explain] have any.
func (r *Result) Changes() []Change {
	var changes []Change
	p := parser{rest: r.changes, escapes: true}
	values := func() []Value {
		p.expect(',')
		if rest, ok := strings.CutPrefix(p.rest, "null"); ok {
			p.rest = rest
			return nil
		}
		return append([]Value{}, p.cell().values()...)
	}
	for p.expect('['); p.more(); p.expect(']') {
		p.expect('[')
		rule := p.number()
		if p.expect(','); p.err == nil && rule >= 0 && rule < len(r.rules) {
			changes = append(changes, Change{r.rules[rule].Name, p.text(), values(), values()})
		}
	}
	return changes
}

// appendChange adds [rule, field, old, new] to a JSON list that is still open.
func appendChange(dst []byte, rule int, field string, before, after *cell) []byte {
	if dst[len(dst)-1] == ']' {
		dst = append(dst, ',')
	}
	dst = append(strconv.AppendInt(append(dst, '['), int64(rule), 10), ',')
	dst = appendString(dst, field)
	for _, c := range [...]*cell{before, after} {
		if dst = append(dst, ','); c == nil {
			dst = append(dst, "null"...)
		} else {
			dst = appendCell(dst, *c)
		}
	}
	return append(dst, ']')
}

// cellFor describes a path, contents or refs as a field, which is absent if they are empty.
func cellFor[T any](list []T, describe func(T) string) *cell {
	if len(list) == 0 {
		return nil
	}
	values := make([]Value, len(list))
	for i, v := range list {
		values[i] = Text(describe(v))
	}
	return &cell{list: &values}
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
