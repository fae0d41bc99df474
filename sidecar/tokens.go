package sidecar

import (
	"encoding/xml"
	"strings"
)

// A tokenizer splits XML into tags, and sees to it that they pair up.
type tokenizer interface {
	// next returns the text before the next tag, and that tag. An end tag is an
	// element without a name. The attributes are valid until the next call.
	next() (text string, e element, err error)
	line() int
}

// An element is a start tag. One from a foreign namespace has that in its name,
// so that it is not taken for ours.
type element struct {
	name  string
	attrs []xml.Attr
}

func (e element) attr(name string) string {
	for _, a := range e.attrs {
		if a.Name.Local == name && (a.Name.Space == "" || a.Name.Space == namespace) {
			return a.Value
		}
	}
	return ""
}

// A fullTokenizer reads any XML.
type fullTokenizer struct {
	decoder *xml.Decoder
	root    xml.Name
}

func (t *fullTokenizer) next() (string, element, error) {
	var text strings.Builder
	for {
		token, err := t.decoder.Token()
		switch token := token.(type) {
		case nil, xml.EndElement:
			return text.String(), element{}, err
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			if t.root.Local == "" {
				t.root = token.Name
			}
			e := element{token.Name.Local, token.Attr}
			// A prefix that nothing declares stands in the place of a URI.
			if space := token.Name.Space; space != t.root.Space && space != namespace && strings.Contains(space, ":") {
				e.name = "{" + space + "}" + e.name
			}
			return text.String(), e, nil
		}
	}
}

func (t *fullTokenizer) line() int {
	line, _ := t.decoder.InputPos()
	return line
}
