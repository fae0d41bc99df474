package names

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxExt = 12 // bytes of an extension, with its dot
	maxID  = 40 // bytes of an ID in a name, enough for a UUID
	// maxTries ends the search when a cleaner gives every candidate one name.
	maxTries = 1000
)

// SplitExt splits a file name before its extension: a last dot that is not the
// first character, followed by a few letters or digits.
func SplitExt(name string) (stem, ext string) {
	i := strings.LastIndexByte(name, '.')
	if i <= 0 || i == len(name)-1 || len(name)-i > maxExt || strings.ContainsFunc(name[i+1:], isMark) {
		return name, ""
	}
	return name[:i], name[i:]
}

func isMark(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// Suffix returns stem + "-" + id + ext, for a name that lost a clash. In the ID,
// all but letters, digits and "-" becomes "_", and a long ID becomes a hash.
//
// Claim is offered the [Fold] of each candidate, and takes it by returning true.
// After a refusal the ID is followed by "-2", "-3" and so on. Serve every name
// that won first, then the others in [Compare] order, and the result does not
// depend on the order of the rows.
//
// Clean, which may be nil, makes a name fit for the target. If it cuts long
// names, the stem is shortened so that the ID survives.
func Suffix(stem, ext, id string, clean func(string) string, claim func(key string) bool) (string, error) {
	if clean == nil {
		clean = func(name string) string { return name }
	}
	for try := 1; try <= maxTries; try++ {
		mark := "-" + spellID(id, try)
		if try > 1 {
			mark += "-" + strconv.Itoa(try)
		}
		if name := clean(shorten(stem, mark, ext, clean) + mark + ext); claim(Fold(name)) {
			return name, nil
		}
	}
	return "", fmt.Errorf("no free name for %q: cleaning removes the ID that would set it apart", stem+ext)
}

// spellID returns an ID as a part of a name. Many IDs can share a spelling, so
// later tries use a hash rather than count through them all.
func spellID(id string, try int) string {
	if len(id) > maxID || try > 9 {
		sum := sha256.Sum256([]byte(id))
		return fmt.Sprintf("%x", sum[:5])
	}
	return strings.Map(func(r rune) rune {
		if r != '-' && isMark(r) {
			return '_'
		}
		return r
	}, id)
}

// shorten cuts stem until clean keeps the mark whole. It knows that it does
// when a change to the mark's last character changes the cleaned name.
func shorten(stem, mark, ext string, clean func(string) string) string {
	_, last := utf8.DecodeLastRuneInString(mark)
	head := mark[:len(mark)-last] + strings.Repeat("0", last-1)
	for stem != "" && clean(stem+head+"0"+ext) == clean(stem+head+"1"+ext) {
		_, n := utf8.DecodeLastRuneInString(stem)
		stem = stem[:len(stem)-n]
	}
	return stem
}
