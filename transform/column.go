package transform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/etl"
)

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
	fed    bool // the record has the field From
	faulty bool
}

func (s Schema) newColumn(f Field, earlier []*column) (*column, error) {
	named := func(name string) int {
		return slices.IndexFunc(earlier, func(c *column) bool { return sameField(c.Name, name) })
	}
	switch {
	case f.Name == "":
		return nil, errors.New("its Name is empty")
	case named(f.Name) >= 0:
		return nil, errors.New("it is listed twice")
	case f.MaxLength < 0:
		return nil, errors.New("MaxLength is negative")
	}
	c := &column{Field: f}
	c.From = cmp.Or(f.From, f.Name)
	var err error
	c.converter, err = newConverter(s.parse(c.From, f.Kind))
	if err != nil {
		return nil, err
	}
	allowed := make(map[string]string)
	for _, text := range f.Allowed {
		v, err := c.constant(text)
		if err != nil {
			return nil, fmt.Errorf("in Allowed: %w", err)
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
			return nil, fmt.Errorf("in Default: %w", err)
		}
		c.fallback = []etl.Value{v}
	}
	if f.OnlyIf.Field == "" && len(f.OnlyIf.Is) == 0 {
		return c, nil
	}
	i := named(f.OnlyIf.Field)
	if i < 0 {
		return nil, fmt.Errorf("in OnlyIf: %q is not an earlier field of the schema", f.OnlyIf.Field)
	}
	c.when = earlier[i]
	for _, text := range f.OnlyIf.Is {
		v, err := c.when.constant(text)
		if err == nil {
			v, err = c.when.check(v)
		}
		if err != nil {
			return nil, fmt.Errorf("in OnlyIf: %w", err)
		}
		c.whenIs = append(c.whenIs, c.when.conditionKey(v))
	}
	return c, nil
}

// constant reads a value that the schema itself gives, always with a decimal point.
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
	c.values = slices.DeleteFunc(appendValues(c.values[:0], r, c.From), blank)
	c.fed, c.faulty = r.Has(c.From), false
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
		report(c, fmt.Errorf("is required when %s", c.OnlyIf.words()))
	case empty && c.Required:
		report(c, errors.New("is required"))
	case !applies && !undecided:
		report(c, fmt.Errorf("must be empty unless %s", c.OnlyIf.words()))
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
