package spelling

import (
	"errors"
	"strconv"
	"strings"

	"github.com/waybill/waybill/etl"
)

const (
	// maxExponent covers every float64, and bounds the length of the result.
	maxExponent = 400
	// roundedDigits is the length from which a spreadsheet saves a whole number
	// with an exponent and without its last digits.
	roundedDigits = 12
)

var (
	errNumber    = errors.New("is not a number")
	errMark      = errors.New("could have a decimal mark or a thousands mark; set Decimal to '.' or ','")
	errOtherMark = errors.New("is not a number with the decimal mark that Decimal sets")
	errExponent  = errors.New("has an exponent beyond 400")
	errFraction  = errors.New("is not a whole number")
	errRange     = errors.New("does not fit a 64-bit integer; make it a decimal, or leave it as text")
	errRounded   = errors.New("seems to have lost digits in a spreadsheet; export the column again as text")
)

// A number is a decimal, taken apart.
type number struct {
	negative        bool
	whole, fraction string // digits; whole may still hold thousands marks
	exponent        int
	mark            Mark
}

func (r Reader) decimal(s string) (etl.Value, Mark, error) {
	n, err := r.number(s)
	if err != nil {
		return etl.Value{}, NoMark, err
	}
	whole, fraction := n.digits()
	if fraction != "" {
		whole += "." + fraction
	}
	if n.negative && strings.Trim(whole, "0.") != "" {
		whole = "-" + whole
	}
	v, err := etl.Decimal(whole)
	return v, n.mark, err
}

func (r Reader) integer(s string) (etl.Value, error) {
	n, err := r.number(s)
	if err != nil {
		return etl.Value{}, err
	}
	whole, fraction := n.digits()
	switch {
	case n.mark == PointOrThousands:
		return etl.Value{}, errMark
	case strings.Trim(fraction, "0") != "":
		return etl.Value{}, errFraction
	case n.negative:
		whole = "-" + whole
	}
	i, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return etl.Value{}, errRange
	}
	if n.exponent > len(n.fraction) && len(strings.TrimPrefix(whole, "-")) >= roundedDigits {
		return etl.Value{}, errRounded
	}
	return etl.Integer(i), nil
}

// digits returns the digits on each side of the point, with the exponent applied.
func (n number) digits() (whole, fraction string) {
	whole, fraction = n.whole, n.fraction
	if _, rest := cutDigits(whole); rest != "" {
		whole = strings.ReplaceAll(whole, rest[:1], "")
	}
	if n.exponent != 0 {
		point := len(whole) + n.exponent
		all := strings.Repeat("0", max(0, -point)) + whole + fraction + strings.Repeat("0", max(0, n.exponent-len(fraction)))
		whole, fraction = all[:max(0, point)], all[max(0, point):]
	}
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		whole = "0"
	}
	return whole, fraction
}

func (r Reader) number(s string) (number, error) {
	s, negative := cutSign(s)
	end := 0
	for end < len(s) && (isDigit(s[end]) || s[end] == '.' || s[end] == ',' || s[end] == ' ' || s[end] == '\'') {
		end++
	}
	if end == 0 {
		return number{}, errNumber
	}
	exponent, err := readExponent(s[end:])
	if err != nil {
		return number{}, err
	}
	scientific := end < len(s)
	n, isPoint := withMark(s[:end], '.', scientific)
	withComma, isComma := withMark(s[:end], ',', scientific)
	switch {
	case !isPoint && !isComma:
		return n, errNumber
	case r.Decimal == '.' && !isPoint, r.Decimal == ',' && !isComma:
		return n, errOtherMark
	case r.Decimal == ',' || !isPoint:
		n, n.mark = withComma, Comma
	case r.Decimal == '.' || !isComma:
		n.mark = Point
	case withComma.fraction != "":
		return n, errMark
	case n.fraction != "":
		n.mark = PointOrThousands
	}
	n.negative, n.exponent = negative, exponent
	return n, nil
}

// cutSign removes a sign: in front, behind, or as an accountant's brackets.
func cutSign(s string) (rest string, negative bool) {
	switch last := len(s) - 1; {
	case last < 1:
		return s, false
	case s[0] == '-' || s[0] == '+':
		return s[1:], s[0] == '-'
	case s[0] == '(' && s[last] == ')':
		return s[1:last], true
	case s[last] == '-':
		return s[:last], true
	}
	return s, false
}

func readExponent(s string) (int, error) {
	if s == "" {
		return 0, nil
	}
	digits := s[1:]
	if digits != "" && (digits[0] == '-' || digits[0] == '+') {
		digits = digits[1:]
	}
	if s[0] != 'e' && s[0] != 'E' || digits == "" || !allDigits(digits) {
		return 0, errNumber
	}
	n, err := strconv.Atoi(s[1:])
	if err != nil || n > maxExponent || n < -maxExponent {
		return 0, errExponent
	}
	return n, nil
}

// withMark reads s with one decimal mark, and reports whether it can be read so.
// A number with an exponent has no thousands marks.
func withMark(s string, mark byte, scientific bool) (number, bool) {
	n := number{whole: s}
	if i := strings.IndexByte(s, mark); i >= 0 {
		n.whole, n.fraction = s[:i], s[i+1:]
	}
	if n.whole == "" && n.fraction == "" || !allDigits(n.fraction) {
		return n, false
	}
	return n, allDigits(n.whole) || !scientific && grouped(n.whole)
}

// grouped reports whether s has one kind of mark between groups of three digits
// or, as in India, commas between groups of two before the last three.
func grouped(s string) bool {
	first, rest := cutDigits(s)
	if first == "" || first[0] == '0' {
		return false
	}
	mark := rest[0]
	western, indian := len(first) <= 3, len(first) <= 2 && mark == ','
	for rest != "" {
		if rest[0] != mark {
			return false
		}
		var group string
		group, rest = cutDigits(rest[1:])
		western = western && len(group) == 3
		indian = indian && (len(group) == 2 && rest != "" || len(group) == 3 && rest == "")
	}
	return western || indian
}
