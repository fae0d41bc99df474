package xmlfile

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/nested"
	"github.com/waybill/waybill/internal/tabular"
)

// An outline sums up all the elements that have one path.
type outline struct {
	name     string
	depth    int
	repeats  bool // under one parent
	hasID    bool
	hasAttrs bool
	children []*outline
	parent   int // which element held the latest one
}

func (o *outline) isPlain() bool { return !o.hasAttrs && len(o.children) == 0 }

// outlineOf reads as much of a document's head as it can. The real reading reports any fault.
func (s Source) outlineOf(head []byte) *outline {
	type frame struct {
		*outline
		number int
	}
	isID := func(name string) bool {
		first, _, _ := strings.Cut(s.ID, ".")
		return s.ID != "" && tabular.Find([]string{s.ID, first}, name) >= 0
	}
	p := newParser(s, bytes.NewReader(head))
	open := []frame{{outline: &outline{depth: -1}}}
	for number := 1; len(open) <= nested.MaxDepth; number++ {
		token, err := p.dec.Token()
		if err != nil {
			break
		}
		switch token := token.(type) {
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.StartElement:
			name, parent := p.spaces.enter(token), open[len(open)-1]
			i := slices.IndexFunc(parent.children, func(o *outline) bool { return o.name == name })
			if i < 0 {
				if i = len(parent.children); i > tabular.MaxColumns {
					return open[0].outline
				}
				parent.children = append(parent.children, &outline{name: name, depth: parent.depth + 1, parent: -1})
				parent.hasID = parent.hasID || isID(name)
			}
			o := parent.children[i]
			for _, attr := range p.attributes(nil, token) {
				o.hasID = o.hasID || o.parent < 0 && isID(attr.Name)
				o.hasAttrs = true
			}
			o.repeats, o.parent = o.repeats || o.parent == parent.number, parent.number
			open = append(open, frame{o, number})
		}
	}
	return open[0].outline
}

// findElement returns the name and depth of the records, as far as the head of the document shows them.
func (s Source) findElement(head []byte) (name string, depth int, err error) {
	document := s.outlineOf(head)
	if len(document.children) != 1 || len(document.children[0].children) == 0 {
		return "", 1, nil
	}
	root := document.children[0]
	found := candidates(root)
	if withID := slices.DeleteFunc(slices.Clone(found), func(o *outline) bool { return !o.hasID }); len(withID) > 0 {
		found = withID
	}
	if len(found) == 1 {
		return found[0].name, found[0].depth, nil
	}
	if len(found) == 0 {
		found = append(root.children, root)
	}
	var names []string
	for _, o := range found[:min(len(found), 10)] {
		names = append(names, fmt.Sprintf("%q", o.name))
	}
	return "", 0, fmt.Errorf("%s: it is not plain which element is a record; set Element to %s", s.Key, strings.Join(names, " or "))
}

// candidates returns the outermost elements inside o that could be records.
func candidates(o *outline) (found []*outline) {
	only := len(o.children) == 1
	for _, child := range o.children {
		switch inner := candidates(child); {
		case child.isPlain():
			if only && child.repeats && o.depth == 0 {
				found = append(found, child)
			}
		case child.repeats, child.hasID && only:
			found = append(found, child)
		case len(inner) == 0:
			if only {
				found = append(found, child)
			}
		case only && (child.hasAttrs || len(child.children) > 1):
			found = append(append(found, child), inner...) // one record, or a wrapper with notes
		default:
			found = append(found, inner...)
		}
	}
	return found
}
