// Package names compares IDs and names as people and file systems do, and
// makes clashing names distinct.
package names

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Compare orders IDs naturally: a run of digits counts as a number, so "9"
// comes before "10" and "a9" before "a10". It returns 0 only for equal IDs.
func Compare(a, b string) int {
	for x, y := a, b; ; {
		if x == "" || y == "" {
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
		}
		if !isDigit(x[0]) || !isDigit(y[0]) {
			if x[0] != y[0] {
				return cmp.Compare(x[0], y[0])
			}
			x, y = x[1:], y[1:]
			continue
		}
		var m, n string
		m, x = cutNumber(x)
		n, y = cutNumber(y)
		if c := cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n)); c != 0 {
			return c
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// cutNumber splits off the leading digits, and drops their leading zeros.
func cutNumber(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return strings.TrimLeft(s[:i], "0"), s[i:]
}

// Fold returns a key that is the same for names that differ only in letter
// case or Unicode form. It is for comparing, never for writing.
func Fold(name string) string {
	if IsASCII(name) {
		return strings.ToLower(name)
	}
	// Folding alone swaps the two cases of Cherokee instead of uniting them.
	return norm.NFC.String(strings.ToLower(cases.Fold().String(norm.NFD.String(name))))
}

// Trim removes white space and invisible characters from both ends of s.
func Trim(s string) string {
	if s == "" || isVisible(s[0]) && isVisible(s[len(s)-1]) {
		return s
	}
	return strings.TrimFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\u200b' || r == '\u2060' || r == '\ufeff'
	})
}

func isVisible(c byte) bool { return ' ' < c && c < utf8.RuneSelf }

// IsASCII reports whether s holds only ASCII characters.
func IsASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Index finds a field's name as a record does: exactly, or else in any letter case.
func Index(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
