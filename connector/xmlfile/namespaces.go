package xmlfile

import (
	"cmp"
	"encoding/xml"
	"maps"
	"strconv"

	"github.com/waybill/waybill/internal/nested"
)

// maxNamespaces is how many URIs get a prefix. Any others are spelled out.
const maxNamespaces = 1000

// namespaces gives each URI one prefix for the whole document, and each prefix one URI.
type namespaces struct {
	prefixes map[string]string
	taken    map[string]bool
}

func newNamespaces(given map[string]string) *namespaces {
	n := &namespaces{map[string]string{"http://www.w3.org/XML/1998/namespace": "xml"}, map[string]bool{}}
	maps.Copy(n.prefixes, given)
	for _, prefix := range n.prefixes {
		n.taken[prefix] = true
	}
	return n
}

// declaration returns the prefix that an attribute declares, if it declares one.
func declaration(attr xml.Attr) (prefix string, ok bool) {
	if attr.Name.Space == "xmlns" {
		return attr.Name.Local, true
	}
	return "", attr.Name == xml.Name{Local: "xmlns"}
}

// enter notes an element's declarations, and returns its name.
func (n *namespaces) enter(start xml.StartElement) string {
	for _, attr := range start.Attr {
		wanted, ok := declaration(attr)
		if _, known := n.prefixes[attr.Value]; !ok || known || attr.Value == "" ||
			len(n.prefixes) >= maxNamespaces || len(attr.Value)+len(wanted) > nested.MaxNameSize {
			continue
		}
		prefix := wanted
		for i := 2; n.taken[prefix]; i++ {
			prefix = cmp.Or(wanted, "ns") + strconv.Itoa(i)
		}
		n.prefixes[attr.Value], n.taken[prefix] = prefix, true
	}
	if start.Name.Space == "" && !n.taken[""] {
		n.taken[""] = true // names in no namespace cannot have a prefix
	}
	return n.name(start.Name)
}

func (n *namespaces) name(name xml.Name) string {
	prefix, known := n.prefixes[name.Space]
	if !known {
		prefix = name.Space[:min(len(name.Space), nested.MaxNameSize)]
	}
	if prefix == "" {
		return name.Local
	}
	return prefix + ":" + name.Local
}
