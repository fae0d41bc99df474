package aem

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/waybill/waybill/connector/aem/internal/tags"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// AEM refuses a name of more bytes, and shortens one of more characters.
const (
	maxNameBytes = 150
	maxNameChars = 100 // in UTF-16, as Java counts
)

// What the Bulk Importer renames, and what a browser upload refuses.
const (
	notInFolder = `"#%&*+.:;?[]^{}|\/`
	notInFile   = `"%'*/:[]|\#{}?&;=`
)

const unnamed = "unnamed"

// FolderName returns a folder name that the Bulk Importer leaves unchanged: in
// small letters, with a dash for each space or forbidden character, and cut to
// 100 characters and 150 bytes. Letters of every script stay.
func FolderName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || isRefused(r, notInFolder) {
			return '-'
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(names.Trim(name)))
	return cmp.Or(names.Trim(cut(norm.NFC.String(name), "")), unnamed)
}

// FileName returns a file name that the Bulk Importer leaves unchanged and a
// browser upload accepts. Case and inner spaces stay, a forbidden character
// becomes a dash, and a long name is cut before its extension.
// Most programs want the rule [FileNames], which calls it.
func FileName(name string) string {
	stem, ext := names.SplitExt(tidyFileName(name))
	if short := cut(stem, ext); short != stem {
		stem = trimEnd(short)
	}
	return cmp.Or(stem, unnamed) + ext
}

// tidyFileName is FileName without the limits of length.
func tidyFileName(name string) string {
	return trimEnd(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) && unicode.IsControl(r):
			return ' '
		case isRefused(r, notInFile):
			return '-'
		}
		return r
	}, norm.NFC.String(names.Trim(name))))
}

// trimEnd removes the dots and spaces that a name must not end in.
func trimEnd(name string) string {
	return strings.TrimRightFunc(name, func(r rune) bool { return r == '.' || names.Trim(string(r)) == "" })
}

func isRefused(r rune, forbidden string) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) || strings.IndexByte(forbidden, byte(r)) >= 0
	}
	return unicode.In(r, unicode.Cc, unicode.Co, unicode.Noncharacter_Code_Point)
}

// cut returns as much of stem as fits the limits together with tail.
func cut(stem, tail string) string {
	if len(stem)+len(tail) <= maxNameChars {
		return stem
	}
	chars := len(utf16.Encode([]rune(tail)))
	for i, r := range stem {
		if chars += utf16.RuneLen(r); chars > maxNameChars || i+utf8.RuneLen(r)+len(tail) > maxNameBytes {
			return stem[:i]
		}
	}
	return stem
}

// TagName returns a node name for a tag's title, of a to z, digits, "_" and "-".
// Accents are dropped. If that loses letters, as of Greek or Japanese, or
// leaves nothing, a short hash of the title stands in for them.
func TagName(title string) string {
	if tags.IsName(title) {
		return cut(title, "")
	}
	folded, lost := names.Fold(names.Trim(title)), false
	spaced := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r != '-' && tags.IsNameChar(r):
			return r
		}
		lost = lost || unicode.IsLetter(r) || unicode.IsDigit(r)
		return ' '
	}, unaccented.Replace(strings.ToLower(norm.NFKD.String(folded))))
	name, tail := strings.Join(strings.Fields(spaced), "-"), ""
	if lost || name == "" {
		sum := sha256.Sum256([]byte(folded))
		name, tail = cmp.Or(name, "tag"), fmt.Sprintf("-%x", sum[:4])
	}
	return cut(name, tail) + tail
}

// unaccented spells the Latin letters that Unicode does not take apart.
var unaccented = strings.NewReplacer("æ", "ae", "œ", "oe", "ø", "o", "đ", "d", "ð", "d", "þ", "th", "ł", "l", "ı", "i")

// TagID spells a path of tag names as AEM refers to it: "products:food/fruit".
// The first name is the namespace, which by itself is "products:".
func TagID(path etl.Path) string {
	if len(path) == 0 {
		return ""
	}
	return path[0] + ":" + strings.Join(path[1:], "/")
}
