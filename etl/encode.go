package etl

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

// A record is stored as the JSON array [layout, line, [values], {extras}].
// The codec is written by hand, since it runs for every record in every stage
// and encoding/json would take most of their time.

// maxLayouts is how many layouts a dataset stores once. Further ones, from
// very irregular sources, go into each record, so that memory stays flat.
const maxLayouts = 4096

// A layout is what many records share: their file and their fields' names.
type layout struct {
	File  string   `json:"file,omitempty"`
	Names []string `json:"names"`

	ref      string // how a record names it: by its number, or as its JSON
	namesSum [sha256.Size]byte
}

// extras are the parts of a record that plain rows lack.
type extras struct {
	Path     Path      `json:"path,omitempty"`
	Contents []Content `json:"contents,omitempty"`
	Refs     []Ref     `json:"refs,omitempty"`
}

// An encoder writes the records of one dataset. The zero encoder shares no
// layouts, so that each of its records can be read alone.
type encoder struct {
	shared map[string]*layout
	list   []*layout
	bodies []string
	last   *layout
}

func newEncoder() *encoder { return &encoder{shared: map[string]*layout{}} }

// decoder returns a decoder for what has been encoded so far.
func (e *encoder) decoder() decoder { return slices.Clip(e.list) }

func (e *encoder) layoutOf(r *Record) *layout {
	if l := e.last; l != nil && l.File == r.Origin.File && slices.Equal(l.Names, r.names) {
		return l
	}
	body := string(appendStrings(append(appendString([]byte(`{"file":`), r.Origin.File), `,"names":`...), r.names)) + "}"
	l, ok := e.shared[body]
	if !ok {
		l = &layout{File: r.Origin.File, Names: slices.Clip(slices.Clone(r.names)), ref: body, namesSum: sumNames(r.names)}
		if e.shared != nil && len(e.list) < maxLayouts {
			l.ref = strconv.Itoa(len(e.list))
			e.shared[body], e.list, e.bodies = l, append(e.list, l), append(e.bodies, body)
		}
	}
	e.last = l
	return l
}

// append encodes r. What follows dst[body] does not depend on r's origin.
func (e *encoder) append(dst []byte, r *Record) (_ []byte, body int) {
	dst = append(append(append(dst, '['), e.layoutOf(r).ref...), ',')
	dst = append(strconv.AppendInt(dst, int64(r.Origin.Line), 10), ',')
	return appendBody(dst, r), len(dst)
}

func appendBody(dst []byte, r *Record) []byte {
	dst = append(dst, '[')
	for i, c := range r.cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendCell(dst, c)
	}
	dst = append(dst, ']')
	if len(r.Path)+len(r.Contents)+len(r.Refs) > 0 {
		dst = append(append(dst, ','), toJSON(extras{r.Path, r.Contents, r.Refs})...)
	}
	return append(dst, ']')
}

// appendCell writes one text as a string, one typed value as {"kind": "text"},
// and any other number of values as a list of those.
func appendCell(dst []byte, c cell) []byte {
	if c.list == nil {
		return appendString(dst, c.text)
	}
	if len(*c.list) == 1 {
		return appendValue(dst, (*c.list)[0])
	}
	dst = append(dst, '[')
	for i, v := range *c.list {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendValue(dst, v)
	}
	return append(dst, ']')
}

func appendValue(dst []byte, v Value) []byte {
	if v.kind == KindText {
		return appendString(dst, v.text)
	}
	dst = append(append(append(dst, `{"`...), v.kind.String()...), `":`...)
	return append(appendString(dst, v.text), '}')
}

func appendStrings(dst []byte, texts []string) []byte {
	dst = append(dst, '[')
	for i, text := range texts {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendString(dst, text)
	}
	return append(dst, ']')
}

// appendString escapes only what JSON demands, and changes no other byte.
func appendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for {
		n := plainPrefix(s)
		if dst = append(dst, s[:n]...); n == len(s) {
			return append(dst, '"')
		}
		switch c := s[n]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		default:
			const hex = "0123456789abcdef"
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		s = s[n+1:]
	}
}

// plainPrefix returns how many bytes of s need no escape. It looks at eight at a time.
func plainPrefix(s string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; len(s)-i >= 8; i += 8 {
		b := s[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// Subtracting sets a byte's high bit if it was below a space, or equal to a quote or backslash.
		if ((w-ones*' ')|((w^ones*'"')-ones)|((w^ones*'\\')-ones))&^w&highs != 0 {
			break
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

// toJSON encodes the engine's own structs, for which encoding cannot fail.
func toJSON[T any](v T) []byte {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return b
}

// checkText returns why r cannot be stored or written as it is. The record's
// encoding is data, in which all its fields are checked at once.
func checkText(r *Record, data []byte) error {
	bad := func(what, text string) error { return fmt.Errorf("%s: %q is not valid UTF-8 text", what, text) }
	if !utf8.ValidString(r.ID) || slices.Contains([]byte(r.ID), 0) {
		return bad("the ID", r.ID)
	}
	for _, name := range r.Path {
		if !utf8.ValidString(name) {
			return bad("the path", name)
		}
	}
	for _, c := range r.Contents {
		if !utf8.ValidString(c.Key) || !utf8.ValidString(c.Name) {
			return bad("the file name", c.Key+" "+c.Name)
		}
	}
	if utf8.Valid(data) {
		return nil
	}
	for f := range r.Fields() {
		if text := f.Join("|"); !utf8.ValidString(text) {
			return bad(f.Name, text)
		}
	}
	return nil
}
