package textio

import (
	"bufio"
	"context"
	"encoding/xml"
	"io"
	"regexp"
	"strings"
)

var (
	declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*?\sencoding\s*=\s*["']([^"']+)["']`)
	version11        = regexp.MustCompile(`^\s*<\?xml\s+version\s*=\s*["']1\.1`)
)

// prologSize is how far into a document its declaration is looked for.
const prologSize = 256

// XML is [NewReader] for an XML document. A byte-order mark decides the
// encoding, then the one given here, then the document's declaration.
// Pass the result to [NewXMLDecoder].
func XML(ctx context.Context, r io.Reader, file, encoding string) (io.Reader, error) {
	prolog, r, err := Peek(buffer(r), prologSize)
	if err != nil {
		return nil, err
	}
	// A declaration that is legible as ASCII is not in UTF-16, whatever it says.
	if m := declaredEncoding.FindSubmatch(prolog); encoding == "" && m != nil && !strings.HasPrefix(strings.ToLower(string(m[1])), "utf-16") {
		encoding = string(m[1])
	}
	text, err := decode(r, encoding, &cleaner{
		ctx: ctx, file: file,
		advice: `save the file as UTF-8, or declare its encoding, as in <?xml version="1.0" encoding="windows-1252"?>`,
	})
	if err != nil {
		return nil, err
	}
	if prolog, text, err = Peek(text, prologSize); err != nil {
		return nil, err
	}
	if m := version11.Find(prolog); m != nil {
		m[len(m)-1] = '0' // encoding/xml refuses 1.1 outright, though it differs in rare characters only
	}
	return text, nil
}

// NewXMLDecoder returns a strict decoder for the text that [XML] gives. It
// knows HTML's entities, such as &nbsp;, and expands or fetches no others.
func NewXMLDecoder(text io.Reader) *xml.Decoder {
	d := xml.NewDecoder(bufio.NewReader(text))
	d.Entity = xml.HTMLEntity
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return d
}
