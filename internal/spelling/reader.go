// Package spelling reads numbers, dates and truth values as people write them,
// and refuses what could be read in two ways.
//
// An error is the rest of a sentence that starts with the text, and names the
// settings of transform.Parse. Failing costs no allocation, so a profile can try
// every kind on every value.
package spelling

import (
	"errors"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// A Reader holds the settings that decide between two readings.
// The zero Reader decides nothing.
type Reader struct {
	Decimal byte // '.' or ','
	Order   Order
	Epoch   Epoch
	Layout  string
	Zone    *time.Location
}

// An Order says whether the day or the month comes first.
type Order uint8

// The orders.
const (
	DayFirst Order = iota + 1
	MonthFirst
)

// An Epoch says what a date that is only a number counts from.
type Epoch uint8

// The epochs.
const (
	Excel1900 Epoch = iota + 1
	Excel1904
	UnixSeconds
	UnixMillis
)

// A Mark is what a number shows of its writer's decimal mark.
type Mark uint8

// The marks.
const (
	NoMark Mark = iota
	Point
	Comma
	PointOrThousands // as in 1.234, which was read with a decimal point
)

// maxText is the length in bytes beyond which a text is no number or date.
const maxText = 1000

var (
	errLong    = errors.New("is longer than the 1000 bytes that a number or date may have")
	errBoolean = errors.New("is not true, false, yes, no, 1 or 0; translate other words with Map")
)

// Read returns s as a value of a kind. The mark is set for a decimal.
func (r Reader) Read(s string, kind etl.Kind) (v etl.Value, mark Mark, err error) {
	if kind == etl.KindText {
		return etl.Text(s), NoMark, nil
	}
	if s, err = plain(s); err != nil {
		return v, NoMark, err
	}
	switch kind {
	case etl.KindInteger:
		v, err = r.integer(s)
	case etl.KindDecimal:
		return r.decimal(s)
	case etl.KindBoolean:
		v, err = boolean(s)
	default:
		v, err = r.moment(s, kind)
	}
	return v, NoMark, err
}

// Undecided reports whether err refuses a text only because Decimal or Order is not set.
func Undecided(err error) bool {
	return err == errMark || err == errOrder //nolint:errorlint // never wrapped, and asked of every value in a profile
}

var typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")

// plain trims s, and spells its digits, signs and spaces in ASCII.
func plain(s string) (string, error) {
	if s = names.Trim(s); len(s) > maxText {
		return "", errLong
	}
	if !names.IsASCII(s) {
		s = typography.Replace(width.Fold.String(s))
	}
	return s, nil
}

func boolean(s string) (etl.Value, error) {
	for i, word := range [...]string{"true", "false", "yes", "no", "1", "0", "y", "n", "t", "f", "on", "off"} {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return etl.Boolean(i%2 == 0), nil
		}
	}
	return etl.Value{}, errBoolean
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// cutDigits splits s after its leading digits.
func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

func allDigits(s string) bool {
	_, rest := cutDigits(s)
	return rest == ""
}
