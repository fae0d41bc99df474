package etl

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// A Kind is the type of a [Value]. Files yield text, and a rule types it.
type Kind uint8

// The kinds of value. The set is closed, so that every dataset stays readable
// without the program that wrote it.
const (
	KindText Kind = iota
	KindInteger
	KindDecimal
	KindBoolean
	KindDate
	KindInstant
)

var kindNames = [...]string{"text", "integer", "decimal", "boolean", "date", "instant"}

// String returns the kind's name, as the datasets spell it.
func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return fmt.Sprintf("Kind(%d)", k)
	}
	return kindNames[k]
}

// A Value is one value of a field. The zero Value is the empty text.
// Values are immutable, and equal when their kind and text are.
type Value struct {
	text string
	kind Kind
}

// Text returns s as a value.
func Text(s string) Value { return Value{text: s} }

// Integer returns n as a value.
func Integer(n int64) Value { return Value{strconv.FormatInt(n, 10), KindInteger} }

var plainDecimal = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// Decimal returns an exact decimal. It takes the plain spelling only, such as
// "-1234.50", and keeps the trailing zeros.
func Decimal(s string) (Value, error) {
	if !plainDecimal.MatchString(s) {
		return Value{}, fmt.Errorf("%q is not a plain decimal such as -1234.50", s)
	}
	return Value{s, KindDecimal}, nil
}

// Boolean returns b as a value.
func Boolean(b bool) Value { return Value{strconv.FormatBool(b), KindBoolean} }

// Date returns the calendar day that t has in its own zone.
func Date(t time.Time) Value { return Value{t.Format(time.DateOnly), KindDate} }

// Instant returns t as a value. It keeps t's offset from UTC.
func Instant(t time.Time) Value {
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC() // RFC 3339 cannot spell the seconds of a historical offset
	}
	return Value{t.Format(time.RFC3339Nano), KindInstant}
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.kind }

// String returns v as text: numbers in base 10, "true" or "false", dates as
// 2006-01-02 and instants in RFC 3339.
func (v Value) String() string { return v.text }

// Equal reports whether v and w have the same kind and text.
func (v Value) Equal(w Value) bool { return v == w }

// Int returns the number, and whether v is an integer.
func (v Value) Int() (n int64, ok bool) {
	if v.kind != KindInteger {
		return 0, false
	}
	n, err := strconv.ParseInt(v.text, 10, 64)
	return n, err == nil
}

// Bool returns the truth value, and whether v is a boolean.
func (v Value) Bool() (b, ok bool) {
	ok = v.kind == KindBoolean
	return ok && v.text == "true", ok
}

// Time returns the time, and whether v is a date or an instant.
// A date is midnight in UTC.
func (v Value) Time() (t time.Time, ok bool) {
	layout := time.RFC3339Nano
	if v.kind == KindDate {
		layout = time.DateOnly
	} else if v.kind != KindInstant {
		return t, false
	}
	t, err := time.Parse(layout, v.text)
	return t, err == nil
}
