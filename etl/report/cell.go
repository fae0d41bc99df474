package report

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/waybill/waybill/etl/internal/human"
)

const (
	// longestCell is what Excel holds in a cell, in UTF-16 units.
	longestCell = 32767
	// exactDigits is how many digits of a number a spreadsheet keeps, and
	// shownDigits how many it shows, and saves again, without an exponent.
	exactDigits, shownDigits = 15, 11
)

// guarded returns text so that a spreadsheet neither runs nor damages it.
func guarded(text string) string {
	if text == "" || text[0] == '/' || 'A' <= text[0] && text[0] <= 'z' || isPlainNumber(text) {
		return text
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, isUnseen))
	formula := text[0] == '\t' || text[0] == '\r' || strings.ContainsRune("=+-@＝＋－＠", first)
	if text[0] == '\'' || formula || isFigure(text) {
		return "'" + text
	}
	return text
}

// guardedID also guards an ID that a spreadsheet would take for a date or a
// fraction, or would show with an exponent.
func guardedID(id string) string {
	safe := guarded(id)
	if safe == id && id != "" && (!isDigits(id) || len(id) > shownDigits) && strings.Trim(id, "0123456789.,:/-% ") == "" {
		return "'" + id
	}
	return safe
}

func isUnseen(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) }

// isFigure reports whether a spreadsheet reads text as a number, such as 007 or 12E3.
func isFigure(text string) bool {
	if !isDigits(text[:1]) {
		return false
	}
	for _, mark := range []string{".", "E", "e"} {
		if before, after, ok := strings.Cut(text, mark); ok {
			return isDigits(before) && isDigits(after)
		}
	}
	return isDigits(text)
}

// isPlainNumber reports whether text is a number that a spreadsheet keeps.
func isPlainNumber(text string) bool {
	whole, fraction, hasPoint := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return isDigits(whole) && (whole == "0" || whole[0] != '0') && len(whole) <= exactDigits && (!hasPoint || isDigits(fraction))
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

// fitted returns text, or as much of it as fits a cell beside a note of the cut.
func fitted(text string) (_ string, cut bool) {
	if len(text) <= longestCell {
		return text, false
	}
	const roomForNote = 100
	units, end := 0, 0
	for i, r := range text {
		if units <= longestCell-roomForNote {
			end = i
		}
		units += utf16.RuneLen(r)
	}
	if units <= longestCell {
		return text, false
	}
	rest := int64(utf8.RuneCountInString(text[end:]))
	return text[:end] + "… [cut: the dataset holds " + human.Count(rest, "more character") + "]", true
}
