package etl

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A record is stored as the JSON array [id, layout, line, [values], {extras}].
// The codec is written by hand, since it runs for every record in every stage
// and encoding/json would take most of their time.

// maxLayouts is how many layouts a dataset stores once. Further ones, from
// very irregular sources, go into each record, so that memory stays flat.
const maxLayouts = 4096

// A layout is what many records share: their file and their fields' names.
type layout struct {
	File  string
	Names []string

	ref      string // how a record names it: by its number, or as its JSON
	namesSum [sha256.Size]byte
}

// An encoder has the layouts of one dataset. The zero encoder shares none.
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
	var w jsonWriter
	w.add(func() {
		w.raw('{')
		w.key("file")
		w.text(r.Origin.File)
		w.key("names")
		w.texts(r.names)
		w.close('}')
	})
	body := string(w.json())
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

// encodeAlone encodes a record so that the nil decoder can read it.
func encodeAlone(r *Record) []byte {
	var w jsonWriter
	w.record(r, new(encoder).layoutOf(r))
	return w.json()
}

// record writes r. What follows w.buf[body] does not depend on r's origin.
func (w *jsonWriter) record(r *Record, l *layout) (body int) {
	w.raw('[')
	w.add(func() { w.text(r.ID) })
	w.buf = append(append(w.buf, l.ref...), ',')
	w.number(int64(r.Origin.Line))
	body = len(w.buf)
	w.body(r)
	return body
}

func (w *jsonWriter) body(r *Record) {
	w.add(func() {
		w.raw('[')
		for _, c := range r.cells {
			w.cell(c)
		}
		w.close(']')
		if len(r.Path)+len(r.Contents)+len(r.Refs) > 0 {
			w.extras(r)
		}
		w.close(']')
	})
}

// cell writes one text as a string, one typed value as {"kind": "text"},
// and any other number of values as a list of those.
func (w *jsonWriter) cell(c cell) {
	switch {
	case c.list == nil:
		w.text(c.text)
	case len(*c.list) == 1:
		w.value((*c.list)[0])
	default:
		w.raw('[')
		for _, v := range *c.list {
			w.value(v)
		}
		w.close(']')
	}
}

func (w *jsonWriter) value(v Value) {
	if v.kind == KindText {
		w.text(v.text)
		return
	}
	w.raw('{')
	w.key(v.kind.String())
	w.text(v.text)
	w.close('}')
}

// extras writes the parts of a record that plain rows lack.
func (w *jsonWriter) extras(r *Record) {
	w.raw('{')
	if len(r.Path) > 0 {
		w.key("path")
		w.texts(r.Path)
	}
	writeObjects(w, "contents", r.Contents, func(c *Content) {
		w.key("size")
		w.number(c.Size)
		w.members(c.members())
	})
	writeObjects(w, "refs", r.Refs, func(ref *Ref) { w.members(ref.members()) })
	w.close('}')
}

// A member is a text of a struct, under its name in JSON.
type member struct {
	key  string
	text *string
}

func (c *Content) members() []member {
	return []member{
		{"store", &c.Store}, {"key", &c.Key}, {"version", &c.Version}, {"name", &c.Name},
		{"mediaType", &c.MediaType}, {"sha256", &c.SHA256}, {"md5", &c.MD5},
	}
}

func (r *Ref) members() []member {
	return []member{{"name", &r.Name}, {"entity", &r.Entity}, {"id", &r.ID}}
}

func (w *jsonWriter) members(members []member) {
	for _, m := range members {
		if *m.text != "" {
			w.key(m.key)
			w.text(*m.text)
		}
	}
}

func writeObjects[T any](w *jsonWriter, key string, list []T, write func(*T)) {
	if len(list) == 0 {
		return
	}
	w.key(key)
	w.raw('[')
	for i := range list {
		w.raw('{')
		write(&list[i])
		w.close('}')
	}
	w.close(']')
}

// checkText returns why r cannot be stored or written as it is. The record's
// encoding is data, in which all its fields are checked at once.
func checkText(r *Record, data []byte) error {
	bad := func(what, text string) error { return fmt.Errorf("%s: %q is not valid UTF-8 text", what, text) }
	if !utf8.ValidString(r.ID) || strings.Contains(r.ID, "\x00") {
		return bad("the ID", r.ID)
	}
	if utf8.Valid(data) {
		return nil
	}
	for f := range r.Fields() {
		if text := f.Name + f.Join("|"); !utf8.ValidString(text) {
			return bad(f.Name, f.Join("|"))
		}
	}
	if path := r.Path.String(); !utf8.ValidString(path) {
		return bad("the path", path)
	}
	return bad("a content or ref", fmt.Sprint(r.Contents, r.Refs))
}
