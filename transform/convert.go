package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/spelling"
)

// A converter types the values of one field.
type converter struct {
	field  string
	kind   etl.Kind
	reader spelling.Reader
	// Whether some value of the field has that decimal mark for certain.
	point, comma bool
}

func newConverter(p Parse) (*converter, error) {
	switch {
	case p.Kind > etl.KindInstant:
		return nil, fmt.Errorf("%v is not a kind", p.Kind)
	case p.Decimal != 0 && p.Decimal != '.' && p.Decimal != ',':
		return nil, errors.New("set Decimal to '.' or ','")
	case p.Order > MonthFirst:
		return nil, errors.New("set Order to DayFirst or MonthFirst")
	case p.Epoch > UnixMillis:
		return nil, errors.New("set Epoch to Excel1900, Excel1904, UnixSeconds or UnixMillis")
	case p.Layout != "" && !hasYear(p.Layout):
		return nil, fmt.Errorf(`the Layout %q has no year; write it as Go spells 2 January 2006, such as "02/01/06"`, p.Layout)
	}
	return &converter{field: p.Field, kind: p.Kind, reader: spelling.Reader{
		Decimal: byte(p.Decimal), Order: spelling.Order(p.Order), Epoch: spelling.Epoch(p.Epoch), Layout: p.Layout, Zone: p.Zone,
	}}, nil
}

func hasYear(layout string) bool {
	t, err := time.Parse(layout, time.Date(2021, 3, 4, 0, 0, 0, 0, time.UTC).Format(layout))
	return err == nil && t.Year() == 2021
}

func (c *converter) Transform(_ context.Context, r *etl.Record) error {
	old := read(make([]etl.Value, 0, few), r, c.field)
	values := make([]etl.Value, 0, few)
	for _, v := range old {
		if blank(v) {
			continue
		}
		v, err := c.convert(v)
		if err != nil {
			return fmt.Errorf("%s: %w", c.field, err)
		}
		values = append(values, v)
	}
	if !slices.Equal(values, old) {
		r.Set(c.field, values...)
	}
	return nil
}

func (c *converter) convert(old etl.Value) (etl.Value, error) {
	if old.Kind() == c.kind {
		return old, nil
	}
	reader := c.reader
	if old.Kind() != etl.KindText {
		reader.Decimal = '.' // a typed value is spelled by us, not by the user
	}
	v, mark, err := reader.Read(old.String(), c.kind)
	if err != nil {
		return old, fmt.Errorf("%s %w", quote(old.String()), err)
	}
	if mark == spelling.PointOrThousands && (!c.point || c.comma) {
		return old, fmt.Errorf("%s could have a decimal mark or a thousands mark, and the field's other values do not settle it; set Decimal to '.' or ','", quote(old.String()))
	}
	return v, nil
}

// surveyPoints reads the entity once, to learn which decimal marks the
// converters' fields use. It reads nothing if the settings leave no doubt.
func surveyPoints(ctx context.Context, scope etl.Scope, converters ...*converter) error {
	converters = slices.DeleteFunc(converters, func(c *converter) bool { return c.kind != etl.KindDecimal || c.reader.Decimal != 0 })
	if len(converters) == 0 {
		return nil
	}
	var values []etl.Value
	for res, err := range scope.Records(ctx, scope.Entity()) {
		if err != nil {
			return err
		}
		if res.Outcome != etl.Planned {
			continue
		}
		for _, c := range converters {
			values = appendValues(values[:0], res.Record, c.field)
			c.noteMarks(values)
		}
	}
	return nil
}

func (c *converter) noteMarks(values []etl.Value) {
	for _, v := range values {
		if v.Kind() != etl.KindText {
			continue
		}
		if _, mark, err := c.reader.Read(v.String(), c.kind); err == nil {
			c.point, c.comma = c.point || mark == spelling.Point, c.comma || mark == spelling.Comma
		}
	}
}
