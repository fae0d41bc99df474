package xmlfile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/nested"
	"github.com/waybill/waybill/internal/tabular"
	"github.com/waybill/waybill/internal/textio"
)

const schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"

// A parser reads elements as trees.
type parser struct {
	file   string
	meter  *textio.Meter
	dec    *xml.Decoder
	spaces *namespaces

	nodes int
	text  strings.Builder // all the text of the present record
	stack []nested.Node   // the children of the elements that are open
}

func newParser(s Source, text io.Reader) *parser {
	meter := &textio.Meter{Text: text, Limit: tabular.MaxRowSize}
	return &parser{file: s.Key, meter: meter, dec: textio.NewXMLDecoder(meter), spaces: newNamespaces(s.Prefixes)}
}

// record reads the rest of the element that start opens.
func (p *parser) record(start xml.StartElement) (nested.Node, error) {
	size := p.text.Len()
	p.nodes = 0
	p.text.Reset()
	p.text.Grow(min(size, 4096))
	return p.element(start, 0)
}

func (p *parser) element(start xml.StartElement, depth int) (nested.Node, error) {
	p.nodes += 1 + len(start.Attr)
	if err := nested.CheckSize(p.nodes, depth); err != nil {
		return nested.Node{}, err
	}
	n := nested.Node{Name: p.spaces.enter(start)}
	base, from := len(p.stack), p.text.Len()
	p.stack = p.attributes(p.stack, start)
	attrs := len(p.stack) - base
	for {
		token, err := p.dec.Token()
		if err != nil {
			return n, err
		}
		switch token := token.(type) {
		case xml.CharData:
			p.text.Write(token)
			n.HasText = n.HasText || !isSpace(p.text.String()[p.text.Len()-len(token):])
		case xml.StartElement:
			child, err := p.element(token, depth+1)
			if err != nil {
				return n, err
			}
			p.stack = append(p.stack, child)
		case xml.EndElement:
			n.Children, p.stack = slices.Clone(p.stack[base:]), p.stack[:base]
			markAttributes(n.Children[:attrs], n.Children[attrs:])
			// An element with text among its children has all the text inside it, in order.
			if n.HasText = n.HasText || len(n.Children) == 0 && depth > 0 && !isNil(start); n.HasText {
				n.Text = p.text.String()[from:]
			}
			return n, nil
		}
	}
}

// attributes appends those of an element's attributes that hold data.
func (p *parser) attributes(nodes []nested.Node, start xml.StartElement) []nested.Node {
	for _, attr := range start.Attr {
		if _, declares := declaration(attr); !declares && attr.Name != nilAttribute {
			nodes = append(nodes, nested.Node{Name: p.spaces.name(attr.Name), Text: attr.Value, HasText: true})
		}
	}
	return nodes
}

// markAttributes tells attributes from child elements of the same name.
func markAttributes(attrs, children []nested.Node) {
	if len(attrs) == 0 || len(children) == 0 {
		return
	}
	names := make(map[string]bool)
	for _, child := range children {
		names[child.Name] = true
	}
	for i, attr := range attrs {
		if names[attr.Name] {
			attrs[i].Name = "@" + attr.Name
		}
	}
}

var nilAttribute = xml.Name{Space: schemaInstance, Local: "nil"}

func isNil(start xml.StartElement) bool {
	return slices.ContainsFunc(start.Attr, func(a xml.Attr) bool { return a.Name == nilAttribute && (a.Value == "true" || a.Value == "1") })
}

func isSpace(text string) bool { return strings.TrimLeft(text, " \t\n") == "" }

// locate adds the file and line to an error of the decoder.
func (p *parser) locate(err error) error {
	syntax, broken := errors.AsType[*xml.SyntaxError](err)
	switch {
	case p.meter.Err() != nil:
		return p.meter.Err()
	case broken:
		return fmt.Errorf("%s:%d: this is not well-formed XML: %s", p.file, syntax.Line, syntax.Msg)
	case errors.Is(err, textio.ErrTooLong):
		return tabular.TooLong(p.file, p.meter.Line(0))
	}
	return fmt.Errorf("%s:%d: %w", p.file, p.meter.Line(p.dec.InputOffset()), err)
}
