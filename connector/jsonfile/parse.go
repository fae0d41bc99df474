package jsonfile

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/internal/nested"
)

// allowRepeats lets a name come twice in an object, and then both values are kept.
var allowRepeats = jsontext.AllowDuplicateNames(true)

// A parser reads values as trees.
type parser struct {
	dec   *jsontext.Decoder
	nodes int
	stack []nested.Node // the children of the values that are open
}

// record reads the next value. With an error, it returns the part before it.
func (p *parser) record() (nested.Node, error) {
	p.nodes = 0
	return p.value(0)
}

func (p *parser) value(depth int) (n nested.Node, err error) {
	p.nodes++
	if err := nested.CheckSize(p.nodes, depth); err != nil {
		return n, err
	}
	token, err := p.dec.ReadToken()
	if err != nil {
		return n, err
	}
	switch token.Kind() {
	case 'n':
		return n, nil
	case '[', '{':
		n.List = token.Kind() == '['
		base := len(p.stack)
		err = p.children(n.List, depth)
		n.Children, p.stack = slices.Clone(p.stack[base:]), p.stack[:base]
		return n, err
	}
	return nested.Node{Text: token.String(), HasText: true}, nil
}

func (p *parser) children(list bool, depth int) error {
	for p.more() {
		var name string
		if !list {
			token, err := p.dec.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		child, err := p.value(depth + 1)
		child.Name = name
		if p.stack = append(p.stack, child); err != nil {
			return err
		}
	}
	_, err := p.dec.ReadToken()
	return err
}

// more reports whether the open object or array goes on. If not, the next
// token is its end, or an error.
func (p *parser) more() bool {
	kind := p.dec.PeekKind()
	return kind != '}' && kind != ']' && kind != 0
}
