package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/waybill/waybill/etl"
)

// A Schema describes the target's fields, so that transform finds what the
// target would refuse. It fills each field from the source's field of that name,
// converts it as [Parse] does, and rejects a record with all of its violations
// in one message. A required field that nothing feeds stops the stage before the
// first record. Other fields are left as they are.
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

// String spells the condition as it appears in messages.
func (c Condition) String() string {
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
	var columns []*column
	var required, optional []string
	for _, f := range s.Fields {
		c, err := s.newColumn(f, columns)
		if err != nil {
			return nil, fmt.Errorf("Schema: field %q: %w", f.Name, err)
		}
		columns = append(columns, c)
		if f.Required && f.Default == "" && f.OnlyIf.Field == "" {
			required = append(required, c.From)
		} else if f.Default == "" || f.From != "" {
			optional = append(optional, c.From)
		}
	}
	absent, present, err := absentFields(ctx, scope, scope.Entity(), required)
	if err != nil {
		return nil, err
	}
	if len(absent) > 0 {
		return nil, fmt.Errorf("the schema requires %s, which no record has (they have %s); add the column, or give the field a From or a Default",
			list(absent), list(present))
	}
	t := &schemaStep{columns: columns}
	t.roll = newRoll(optional, t.apply)
	return t, nil
}

// A column is a prepared [Field].
type column struct {
	Field
	converter *converter
	allowed   vocabulary
	fallback  []etl.Value
	when      *column
	whenIs    []string

	// For the record in hand.
	values []etl.Value
	faulty bool
}

func (s Schema) newColumn(f Field, earlier []*column) (*column, error) {
	named := func(name string) int {
		return slices.IndexFunc(earlier, func(c *column) bool { return sameField(c.Name, name) })
	}
	switch {
	case f.Name == "":
		return nil, errors.New("Name is empty")
	case named(f.Name) >= 0:
		return nil, errors.New("it is listed twice")
	case f.MaxLength < 0:
		return nil, errors.New("MaxLength is negative")
	}
	c := &column{Field: f}
	c.From = cmp.Or(f.From, f.Name)
	var err error
	c.converter, err = newConverter(Parse{c.From, f.Kind, s.Decimal, s.Order, s.Epoch, s.Layout, s.Zone})
	if err != nil {
		return nil, err
	}
	allowed := make(map[string]string)
	for _, text := range f.Allowed {
		v, err := c.constant(text)
		if err != nil {
			return nil, fmt.Errorf("Allowed: %w", err)
		}
		allowed[comparand(v)] = v.String()
	}
	c.allowed = newVocabulary(allowed)
	if f.Default != "" {
		v, err := c.constant(f.Default)
		if err == nil {
			v, err = c.check(v)
		}
		if err != nil {
			return nil, fmt.Errorf("Default: %w", err)
		}
		c.fallback = []etl.Value{v}
	}
	if f.OnlyIf.Field == "" && len(f.OnlyIf.Is) == 0 {
		return c, nil
	}
	i := named(f.OnlyIf.Field)
	if i < 0 {
		return nil, fmt.Errorf("OnlyIf: %q is not an earlier field of the schema", f.OnlyIf.Field)
	}
	c.when = earlier[i]
	for _, text := range f.OnlyIf.Is {
		v, err := c.when.constant(text)
		if err == nil {
			v, err = c.when.check(v)
		}
		if err != nil {
			return nil, fmt.Errorf("OnlyIf: %w", err)
		}
		c.whenIs = append(c.whenIs, c.when.conditionKey(v))
	}
	return c, nil
}

// constant reads a value that the schema itself gives, which is no evidence of
// how the source spells numbers.
func (c *column) constant(text string) (etl.Value, error) {
	scratch := *c.converter
	scratch.reader.Decimal = '.'
	return scratch.convert(etl.Text(text))
}

// comparand spells a value so that equal decimals, such as 1.5 and 1.50, match.
func comparand(v etl.Value) string {
	if v.Kind() == etl.KindDecimal && strings.Contains(v.String(), ".") {
		return strings.TrimSuffix(strings.TrimRight(v.String(), "0"), ".")
	}
	return v.String()
}

// conditionKey is what a [Condition] compares. Allowed has settled the spelling
// of a value, and may tell letter cases apart.
func (c *column) conditionKey(v etl.Value) string {
	if len(c.Allowed) > 0 {
		return comparand(v)
	}
	return word(comparand(v))
}

// check holds one converted value against the field's limits.
func (c *column) check(v etl.Value) (etl.Value, error) {
	if len(c.Allowed) > 0 {
		text, ok, err := c.allowed.find(comparand(v))
		if !ok {
			return v, cmp.Or(err, fmt.Errorf("%s is not one of %s", quote(v.String()), list(c.Allowed)))
		}
		if c.Kind == etl.KindText {
			v = etl.Text(text)
		}
	}
	if c.MaxLength > 0 && len(v.String()) > c.MaxLength {
		if n := utf8.RuneCountInString(v.String()); n > c.MaxLength {
			return v, fmt.Errorf("has %d characters, and at most %d fit", n, c.MaxLength)
		}
	}
	return v, nil
}

// fill works out the column's values for a record, and reports each violation.
func (c *column) fill(r *etl.Record, report func(*column, error)) {
	c.values, c.faulty = slices.DeleteFunc(appendValues(c.values[:0], r, c.From), blank), false
	applies := c.when == nil || slices.ContainsFunc(c.when.values, func(v etl.Value) bool {
		return len(c.whenIs) == 0 || slices.Contains(c.whenIs, c.when.conditionKey(v))
	})
	undecided := c.when != nil && c.when.faulty
	switch empty := len(c.values) == 0; {
	case empty && (undecided || !applies):
	case empty && c.fallback != nil:
		c.values = append(c.values, c.fallback...)
		return
	case empty && c.Required && c.when != nil:
		report(c, fmt.Errorf("is required when %v", c.OnlyIf))
	case empty && c.Required:
		report(c, errors.New("is required"))
	case !applies && !undecided:
		report(c, fmt.Errorf("must be empty unless %v", c.OnlyIf))
	case len(c.values) > 1 && !c.Multiple:
		report(c, fmt.Errorf("has %d values, and takes one", len(c.values)))
	}
	for i, v := range c.values {
		v, err := c.converter.convert(v)
		if err == nil {
			c.values[i], err = c.check(v)
		}
		if err != nil {
			report(c, err)
		}
	}
}

type schemaStep struct {
	*roll
	columns []*column
}

func (s *schemaStep) apply(r *etl.Record) error {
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
	for _, c := range s.columns {
		f, ok := peek(r, c.Name)
		if ok && f.Name != c.Name {
			r.Rename(f.Name, c.Name)
		}
		if ok && slices.Equal(appendValues(make([]etl.Value, 0, few), r, c.Name), c.values) {
			continue
		}
		if r.Has(c.From) {
			r.Get(c.From) // tells the engine what feeds the field
		}
		r.Set(c.Name, c.values...)
	}
	return nil
}

func (s *schemaStep) Finish(ctx context.Context) error {
	errs := []error{s.roll.Finish(ctx)}
	for _, c := range s.columns {
		errs = append(errs, c.converter.Finish(ctx))
	}
	return errors.Join(errs...)
}
