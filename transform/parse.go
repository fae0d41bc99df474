package transform

import (
	"context"
	"fmt"
	"time"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
	"github.com/waybill/waybill/internal/spelling"
)

// Parse gives a field's values a kind, and reads the spellings that people use.
// An empty text gives no value. What it cannot read rejects the record, and so
// does what it could read in two ways, with the name of the setting that decides.
//
//	Parse{Field: "created", Kind: etl.KindDate}     created="4 Mar 2021"  →  created=2021-03-04
//	Parse{Field: "price", Kind: etl.KindDecimal}    price="1.234,50"      →  price=1234.50
//
// Numbers are in base 10 and exact, and an integer fits 64 bits. They may have
// thousands marks, a decimal comma, an exponent, or a minus as accountants write
// it. A decimal such as 1.234 is taken as written only if the field's other
// values show that a point is its decimal mark. Finding that out costs a pass
// over the entity, which setting Decimal saves.
//
// Dates have a four-digit year, and numbers or English month names. A time and
// an offset may follow. A date without a time is an instant at midnight, and an
// instant as a date is its day.
//
// Booleans are true, yes, on, t, y or 1, and false, no, off, f, n or 0.
type Parse struct {
	// Field is the field to convert.
	Field string
	// Kind is the kind that its values get.
	Kind etl.Kind
	// Decimal is the decimal mark, '.' or ','. It decides 1,234.
	Decimal rune
	// Order decides 03/04/2021.
	Order Order
	// Epoch decides what a date that is only a number counts from.
	Epoch Epoch
	// Layout is one more spelling of dates, tried first, as for [time.Parse].
	// It decides two-digit years.
	Layout string
	// Zone is the zone of times without an offset. The default is UTC. If it is
	// set, it also decides on which day an instant falls.
	Zone *time.Location
}

// An Order says which number comes first in a date that ends in its year.
// The zero Order reads only the dates that leave no doubt, such as 31/01/2021.
type Order uint8

// The orders of day and month.
const (
	DayFirst   Order = Order(spelling.DayFirst)   // 03/04/2021 is 3 April
	MonthFirst Order = Order(spelling.MonthFirst) // 03/04/2021 is 4 March
)

// Set reads a constant's name, such as "DayFirst" or "day-first". It suits [flag.Func].
func (o *Order) Set(name string) error { return names.Choose(o, name, "", "DayFirst", "MonthFirst") }

// An Epoch says how to read a date that is only a number.
// The zero Epoch reads none but those like 20210304.
type Epoch uint8

// The ways to count time.
const (
	Excel1900   Epoch = Epoch(spelling.Excel1900)   // a spreadsheet's serial date: 44259 is 4 March 2021
	Excel1904   Epoch = Epoch(spelling.Excel1904)   // the same in a workbook that counts from 1904
	UnixSeconds Epoch = Epoch(spelling.UnixSeconds) // seconds since 1970
	UnixMillis  Epoch = Epoch(spelling.UnixMillis)  // milliseconds since 1970
)

// Set reads a constant's name, such as "Excel1900" or "unix-seconds". It suits [flag.Func].
func (e *Epoch) Set(name string) error {
	return names.Choose(e, name, "", "Excel1900", "Excel1904", "UnixSeconds", "UnixMillis")
}

// Prepare implements [etl.Preparer].
func (p Parse) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if err := needFields("Parse", p.Field); err != nil {
		return nil, err
	}
	c, err := newConverter(p)
	if err != nil {
		return nil, fmt.Errorf("Parse: %w", err)
	}
	if err := surveyPoints(ctx, scope, c); err != nil {
		return nil, err
	}
	return safeguard{c}, nil
}
