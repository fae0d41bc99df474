package sidecar

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/etl"
)

// Marshal returns a punnet with r as its one document, the same bytes for the
// same record. Each content's Key is written as its URL, and the record's path
// as the document's folder and the file name of its first content.
//
// Booleans and 32-bit integers keep their type, and all else is a String.
// A field without any text is left out. Unless the record has a field "name",
// one is added with the first content's Key, by which Fast2 finds that file.
//
// Marshal changes no character: one that XML 1.0 cannot hold is an error that
// names the field.
func Marshal(r *etl.Record) ([]byte, error) {
	size, fields, named := 1024+512*len(r.Contents), 0, false
	for f := range r.Fields() {
		if length := textLength(f); length > 0 {
			size += 56 + len(f.Name) + 28*f.Len() + length
			fields++
			named = named || f.Name == nameField
		}
	}
	addName := !named && len(r.Contents) > 0
	if addName {
		fields++
	}
	if fields > maxFields {
		return nil, fmt.Errorf("the record has %d fields, and a sidecar holds at most %d", fields, maxFields)
	}
	if len(r.Path)-1 > maxDepth {
		return nil, fmt.Errorf("the record lies %d folders deep, and a sidecar holds at most %d", len(r.Path)-1, maxDepth)
	}

	e := encoder{buf: make([]byte, 0, min(size, MaxSize))}
	e.markup("<?xml version='1.0' encoding='UTF-8'?>\n<ns:punnet xmlns:ns=\"" + namespace + `" punnetId="`)
	e.attribute("the ID", r.ID)
	e.markup("#1\">\n\t<ns:documentset>\n\t\t<ns:document documentId=\"")
	e.attribute("the ID", r.ID)
	e.markup("\">\n\t\t\t<ns:contentset>\n")
	for i, c := range r.Contents {
		if i == 0 && len(r.Path) > 0 {
			c.Name = r.Path[len(r.Path)-1]
		}
		e.content(c, addName && i == 0)
	}
	e.markup("\t\t\t</ns:contentset>\n\t\t\t<ns:dataset>\n")
	for f := range r.Fields() {
		if textLength(f) > 0 {
			e.data(f.Name, typeOf(f), f.Len(), f.Value)
		}
	}
	if addName {
		e.data(nameField, "String", 1, func(int) etl.Value { return etl.Text(r.Contents[0].Key) })
	}
	e.markup("\t\t\t</ns:dataset>\n")
	e.folder(r.Path)
	e.markup("\t\t\t<ns:annotationset />\n\t\t</ns:document>\n\t</ns:documentset>\n\t<ns:dataset />\n\t<folderSet />\n</ns:punnet>\n")
	switch {
	case e.err != nil:
		return nil, e.err
	case len(e.buf) > MaxSize:
		return nil, fmt.Errorf("the record's sidecar would be over the limit of %d MiB; keep long texts in a content", MaxSize>>20)
	}
	return e.buf, nil
}

func textLength(f etl.Field) (n int) {
	for i := range f.Len() {
		n += len(f.Value(i).String())
	}
	return n
}

// typeOf returns the Java type that holds each of a field's values.
func typeOf(f etl.Field) string {
	integers, booleans := true, true
	for i := range f.Len() {
		n, ok := f.Value(i).Int()
		integers = integers && ok && n == int64(int32(n))
		booleans = booleans && f.Value(i).Kind() == etl.KindBoolean
	}
	switch {
	case integers:
		return "int"
	case booleans:
		return "boolean"
	}
	return "String"
}

// An encoder does by hand what encoding/xml cannot: it keeps the prefix "ns:",
// and refuses the characters that encoding/xml replaces in silence.
type encoder struct {
	buf []byte
	err error // the first
}

func (e *encoder) content(c etl.Content, nameAdded bool) {
	e.markup("\t\t\t\t<ns:content")
	if c.MediaType != "" {
		e.markup(` mimeType="`)
		e.attribute("the media type", c.MediaType)
		e.markup(`"`)
	}
	e.markup(">\n")
	if c.Name != c.Key {
		e.property(propertyName, c.Name)
	}
	if c.Size >= 0 {
		e.property(propertySize, strconv.FormatInt(c.Size, 10))
	}
	e.property(propertyHash, cmp.Or(c.SHA256, c.MD5))
	if c.SHA256 != "" {
		e.property(propertyMD5, c.MD5)
	}
	if nameAdded {
		e.property(propertyAdded, nameField)
	}
	e.markup("\t\t\t\t\t<ns:url>")
	e.text("the content's key", c.Key, false)
	e.markup("</ns:url>\n\t\t\t\t</ns:content>\n")
}

func (e *encoder) property(name, value string) {
	if value == "" {
		return
	}
	e.markup("\t\t\t\t\t<ns:property name=\"")
	e.markup(name)
	e.markup(`" value="`)
	e.attribute(name, value)
	e.markup("\" />\n")
}

func (e *encoder) data(name, javaType string, n int, value func(int) etl.Value) {
	if name == "" {
		e.err = cmp.Or(e.err, errors.New("a field has no name, and a sidecar needs one; rename or delete the field"))
	}
	e.markup("\t\t\t\t<ns:data name=\"")
	e.attribute("a field's name", name)
	e.markup(`" type="`)
	e.markup(javaType)
	e.markup("\">\n")
	for i := range n {
		e.markup("\t\t\t\t\t<ns:value>")
		e.text(name, value(i).String(), false)
		e.markup("</ns:value>\n")
	}
	e.markup("\t\t\t\t</ns:data>\n")
}

func (e *encoder) folder(path etl.Path) {
	if len(path) < 2 {
		e.markup("\t\t\t<ns:folderset />\n")
		return
	}
	e.markup("\t\t\t<ns:folderset>\n\t\t\t\t<ns:folder parent-path=\"")
	e.attribute("the path", cmp.Or(path[:len(path)-2].String(), "/"))
	e.markup(`" name="`)
	e.attribute("the path", path[len(path)-2])
	e.markup("\">\n\t\t\t\t\t<ns:dataset />\n\t\t\t\t</ns:folder>\n\t\t\t</ns:folderset>\n")
}

func (e *encoder) markup(s string) { e.buf = append(e.buf, s...) }

func (e *encoder) attribute(what, s string) { e.text(what, s, true) }

// text escapes s, including the white space that a parser would normalize.
func (e *encoder) text(what, s string, inAttribute bool) {
	done := 0
	for i, c := range s {
		var escaped string
		switch {
		case c > '>' && c < utf8.RuneError:
			continue
		case c == '&':
			escaped = "&amp;"
		case c == '<':
			escaped = "&lt;"
		case c == '>':
			escaped = "&gt;"
		case c == '\r':
			escaped = "&#13;"
		case inAttribute && c == '"':
			escaped = "&quot;"
		case inAttribute && c == '\t':
			escaped = "&#9;"
		case inAttribute && c == '\n':
			escaped = "&#10;"
		case c < ' ' && c != '\t' && c != '\n', c == 0xFFFE, c == 0xFFFF:
			e.err = cmp.Or(e.err, fmt.Errorf("%s: %.40q holds the character %U, which XML cannot hold; remove or replace it with a rule", what, s, c))
			return
		case c == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD"):
			e.err = cmp.Or(e.err, fmt.Errorf("%s: %.40q is not UTF-8; set the source's encoding", what, s))
			return
		default:
			continue
		}
		e.buf = append(append(e.buf, s[done:i]...), escaped...)
		done = i + 1
	}
	e.buf = append(e.buf, s[done:]...)
}
