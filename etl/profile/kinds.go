package profile

import (
	"strings"
	"unicode"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
	"github.com/waybill/waybill/internal/spelling"
)

// A shape is the narrowest kind of a text, or one of the special cases below.
type shape etl.Kind

const (
	shapeBit  = shape(etl.KindInstant) + 1 + iota // 0 or 1: an integer and a boolean
	shapeCode                                     // digits that a number would change
	shapes
)

// kinds counts a field's values by shape.
type kinds [shapes]int

func shapeOf(text string) shape {
	text = names.Trim(text)
	if text == "0" || text == "1" {
		return shapeBit
	}
	if _, ok := read(text, etl.KindBoolean); ok {
		return shape(etl.KindBoolean)
	}
	if !hasDigit(text) {
		return shape(etl.KindText)
	}
	if text[0]|0x20 < 'a' || text[0]|0x20 > 'z' { // no number starts with a letter
		if s, ok := numberShape(text); ok {
			return s
		}
	}
	switch v, ok := read(text, etl.KindInstant); {
	case !ok:
		return shape(etl.KindText)
	case strings.HasSuffix(v.String(), "T00:00:00Z"):
		return shape(etl.KindDate)
	}
	return shape(etl.KindInstant)
}

func hasDigit(text string) bool {
	for _, r := range text {
		if unicode.IsDigit(r) {
			return true
		}
	}
	return false
}

func numberShape(text string) (shape, bool) {
	kind := etl.KindInteger
	if _, ok := read(text, kind); !ok || fractional(text) {
		kind = etl.KindDecimal
		if _, ok := read(text, kind); !ok {
			return 0, false
		}
	}
	padded := len(text) > 1 && text[0] == '0' && '0' <= text[1] && text[1] <= '9'
	tooLong := kind == etl.KindDecimal && strings.Trim(text, "0123456789") == ""
	if padded || tooLong || text[0] == '+' {
		return shapeCode, true
	}
	return shape(kind), true
}

// read reports whether text has a kind, under some setting of Decimal and Order.
func read(text string, kind etl.Kind) (etl.Value, bool) {
	v, _, err := spelling.Reader{}.Read(text, kind)
	if spelling.Undecided(err) {
		v, _, err = spelling.Reader{Decimal: '.', Order: spelling.DayFirst}.Read(text, kind)
	}
	return v, err == nil
}

// likely returns the kind of nearly all of the values, and how many are of another.
func (k *kinds) likely(values int) (kind etl.Kind, misfits int) {
	// One decimal or instant among many widens the kind, as nothing is lost by it.
	number, moment := etl.KindInteger, etl.KindDate
	if k[etl.KindDecimal] > 0 {
		number = etl.KindDecimal
	}
	if k[etl.KindInstant] > 0 {
		moment = etl.KindInstant
	}
	numbers := k[shapeBit] + k[etl.KindInteger] + k[etl.KindDecimal]
	if k[shapeCode] > 0 {
		numbers = 0
	}
	kind, fits := number, numbers
	if n := k[shapeBit] + k[etl.KindBoolean]; n > fits && k[etl.KindBoolean] > 0 {
		kind, fits = etl.KindBoolean, n
	}
	if n := k[etl.KindDate] + k[etl.KindInstant]; n > fits {
		kind, fits = moment, n
	}
	if fits == 0 || fits*100 < values*95 {
		return etl.KindText, 0
	}
	return kind, values - fits
}

// fractional reports whether a whole number is written as a decimal, like 12,00.
func fractional(text string) bool {
	i := strings.LastIndexAny(text, ".,")
	return i >= 0 && (len(text)-i != 4 || strings.IndexByte(text, '.') == i)
}
