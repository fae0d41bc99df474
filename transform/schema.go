package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/etl"
)

// A Schema describes the target's fields, so that transform finds what the
// target would refuse. It fills each field from the source's field of that name,
// converts it as [Parse] does, and rejects a record with all of its violations
// in one message. A required field that nothing feeds stops the stage with one
// error, after 1,000 records at the latest. Other fields are left as they are.
//
//	Schema{Fields: []Field{
//		{Name: "number", From: "item", Required: true},
//		{Name: "price", Kind: etl.KindDecimal},
//		{Name: "unit", Default: "ea"},
//	}}
//	item=A1 Price="12,50"  →  item=A1 price=12.50 number=A1 unit=ea
type Schema struct {
	// Fields are the target's fields. Afterwards a record has each of them,
	// spelled as here, and an empty one has no values.
	Fields []Field

	// The settings of [Parse], for all the fields. For a field that needs
	// others, put a Parse before the schema.
	Decimal rune
	Order   Order
	Epoch   Epoch
	Layout  string
	Zone    *time.Location
}

// A Field is one field of a [Schema].
type Field struct {
	// Name is the target's name for the field.
	Name string
	// From is the field that feeds it. The default is Name, in any letter case.
	From string
	// Kind is the kind of its values. The default is text.
	Kind etl.Kind
	// Required demands a value that is more than white space.
	Required bool
	// Multiple allows several values.
	Multiple bool
	// Allowed lists the values that it may hold. One that differs only in letter
	// case and padding gets the spelling given here.
	Allowed []string
	// MaxLength is the most characters (code points) in a value. Zero is no limit.
	MaxLength int
	// Default fills the field when it is empty.
	Default string
	// OnlyIf, if set, says when the field applies. Where it does not, the field
	// must be empty, and Required and Default have no effect.
	OnlyIf Condition
}

// A Condition holds for a record by the value of an earlier field of the schema.
type Condition struct {
	// Field is the Name of that field.
	Field string
	// Is lists the values for which it holds. Without any, every value will do.
	Is []string
}

// words spells the condition for a message.
func (c Condition) words() string {
	switch len(c.Is) {
	case 0:
		return c.Field + " has a value"
	case 1:
		return c.Field + " is " + list(c.Is)
	}
	return c.Field + " is one of " + list(c.Is)
}

// Prepare implements [etl.Preparer].
func (s Schema) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if len(s.Fields) == 0 {
		return nil, errors.New("Schema: it has no fields")
	}
	if _, err := newConverter(s.parse("", etl.KindText)); err != nil {
		return nil, fmt.Errorf("Schema: %w", err)
	}
	var columns []*column
	var converters []*converter
	var required, optional []string
	for _, f := range s.Fields {
		c, err := s.newColumn(f, columns)
		if err != nil {
			return nil, fmt.Errorf("Schema: field %q: %w", f.Name, err)
		}
		columns, converters = append(columns, c), append(converters, c.converter)
		if f.Required && f.Default == "" && f.OnlyIf.Field == "" {
			required = append(required, c.From)
		} else if f.Default == "" || f.From != "" {
			optional = append(optional, c.From)
		}
	}
	if err := surveyPoints(ctx, scope, converters...); err != nil {
		return nil, err
	}
	t := &schemaStep{columns: columns, unfed: required}
	t.roll = newRoll(optional, t.apply)
	return safeguard{t}, nil
}

// parse returns the rule that converts one field by the schema's settings.
func (s Schema) parse(field string, kind etl.Kind) Parse {
	return Parse{Field: field, Kind: kind, Decimal: s.Decimal, Order: s.Order, Epoch: s.Epoch, Layout: s.Layout, Zone: s.Zone}
}

// patience is how many records a schema sees before it takes a field for unfed.
const patience = 1000

type schemaStep struct {
	*roll
	columns []*column
	records int
	unfed   []string // the required fields that no record has had
	present []string // the fields of the first record
}

func (s *schemaStep) apply(r *etl.Record) error {
	if s.records++; s.records == 1 {
		s.present = fieldNames(r)
	}
	if s.unfed = slices.DeleteFunc(s.unfed, r.Has); len(s.unfed) > 0 && s.records == patience {
		return etl.Fatal(s.starved("none of the first 1,000 records"))
	}
	var violations []string
	for _, c := range s.columns {
		c.fill(r, func(c *column, err error) {
			name := c.Name
			if !sameField(c.From, c.Name) {
				name += " (from " + c.From + ")"
			}
			c.faulty, violations = true, append(violations, name+": "+err.Error())
		})
	}
	if len(violations) > 0 {
		return errors.New(strings.Join(violations, "; "))
	}
	s.write(r)
	return nil
}

// write sets the fields. The engine takes the last read for what feeds a write,
// so the fields that nothing feeds are written before any read.
func (s *schemaStep) write(r *etl.Record) {
	for _, c := range s.columns {
		if !c.fed || !r.Has(c.Name) {
			r.Set(c.Name, c.values...)
		}
	}
	for _, c := range s.columns {
		if f, _ := peek(r, c.Name); f.Name != c.Name {
			r.Rename(f.Name, c.Name)
		}
		if c.fed && (c.From != c.Name || !slices.Equal(appendValues(make([]etl.Value, 0, few), r, c.Name), c.values)) {
			r.Field(c.From)
			r.Set(c.Name, c.values...)
		}
	}
}

func (s *schemaStep) starved(who string) error {
	return fmt.Errorf("the schema requires %s, which %s has (they have %s); add the column, or give the field a From or a Default",
		list(s.unfed), who, list(s.present))
}

func (s *schemaStep) Finish(ctx context.Context) error {
	if len(s.unfed) > 0 && s.records > 0 {
		return s.starved("no record")
	}
	return s.roll.Finish(ctx)
}
