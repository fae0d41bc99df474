// Package nested flattens the trees of JSON and XML into records with dotted
// field names. Repeated plain values are one field with several values.
// Repeated structures are numbered, so each value stays with its element.
package nested

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/tabular"
)

// The limits of one record, beside those of package tabular.
const (
	MaxDepth    = 64
	MaxNodes    = 100_000
	MaxNameSize = 1024
)

// A Node is a JSON value, or an XML element or attribute.
type Node struct {
	Name     string
	Text     string
	HasText  bool // unset for a null and for a mere container
	List     bool // the children are the items of an array
	Children []Node
}

func (n Node) isLeaf() bool { return len(n.Children) == 0 }

// Has reports whether a child has this name, as people may spell it.
func (n Node) Has(name string) bool {
	return name != "" && slices.ContainsFunc(n.Children, func(c Node) bool { return tabular.Find([]string{c.Name}, name) == 0 })
}

// CheckSize returns an error if a record is past the limits with its nth node.
func CheckSize(n, depth int) error {
	switch {
	case depth > MaxDepth:
		return fmt.Errorf("values are nested more than %d deep, which is the limit", MaxDepth)
	case n > MaxNodes:
		return fmt.Errorf("a record has more than %d values, which is the limit", MaxNodes)
	}
	return nil
}

// A Flattener makes the records of one file.
type Flattener struct {
	File string
	ID   string // the field that identifies a record; if empty, its number does
	// Count is how many records have been made.
	Count int

	shared []string // the names of the latest record
	id     int      // the ID's index in shared

	path         []byte
	names, texts []string
	lists        []list
	seen         map[string]struct{}
	err          error
}

// A list holds the values of a field that has none, or several.
type list struct {
	field int
	texts []string
}

// Reject emits a record that could not be read.
func (f *Flattener) Reject(line int, id string, fault error, emit tabular.Emit) error {
	if f.Count++; f.ID == "" {
		id = strconv.Itoa(f.Count)
	}
	return emit(&etl.Record{ID: id, Origin: etl.Origin{File: f.File, Line: line}}, etl.Reject(fault))
}

// Emit emits the record for a tree that starts on line. The root's own text,
// or its items if it is an array, are in the field "value".
func (f *Flattener) Emit(line int, root Node, emit tabular.Emit) error {
	f.Count++
	f.names, f.texts, f.lists = f.names[:0], f.texts[:0], f.lists[:0]
	if root.List || root.HasText {
		own := root
		if own.Name = "value"; !own.List {
			own.Children = nil
		}
		f.members([]Node{own})
	}
	if !root.List {
		f.members(root.Children)
	}
	origin := etl.Origin{File: f.File, Line: line}
	if f.err != nil {
		return fmt.Errorf("%s: %w", origin, f.err)
	}
	if f.shared == nil || !slices.Equal(f.names, f.shared) {
		f.share()
	}
	id, fault := f.identify()
	r := etl.Row(id, f.shared, f.texts)
	for _, l := range f.lists {
		r.SetText(f.shared[l.field], l.texts...)
	}
	r.Origin = origin
	return emit(r, etl.Reject(fault))
}

// share makes the names distinct, as {"a.b": 1, "a": {"b": 2}} needs, and spells the ID as the program does.
func (f *Flattener) share() {
	f.shared = append([]string{}, f.names...)
	if f.id = tabular.Find(f.shared, f.ID); f.ID != "" && f.id >= 0 {
		f.shared[f.id] = f.ID
	}
	uses := make(map[string]int, len(f.shared))
	for i, name := range f.shared {
		for uses[name]++; uses[name] > 1; uses[name]++ {
			name = fmt.Sprintf("%s (%d)", name, uses[name])
		}
		f.shared[i] = name
	}
}

func (f *Flattener) identify() (string, error) {
	switch {
	case f.ID == "":
		return strconv.Itoa(f.Count), nil
	case f.id < 0:
		return "", fmt.Errorf("%s: the record has no such field to be its ID; it has %q", f.ID, f.shared[:min(len(f.shared), 20)])
	case slices.ContainsFunc(f.lists, func(l list) bool { return l.field == f.id && len(l.texts) > 1 }):
		return "", fmt.Errorf("%s: the field has several values, so it cannot be the ID", f.ID)
	}
	return tabular.ID(f.ID, f.texts[f.id])
}

// members adds the fields of an object's members or an element's children.
func (f *Flattener) members(nodes []Node) {
	groups := f.repeats(nodes)
	for i, n := range nodes {
		group := nodes[i : i+1]
		if groups != nil {
			group = groups[n.Name]
			delete(groups, n.Name)
		}
		if len(group) > 0 {
			back := f.push(n.Name)
			f.values(group, false)
			f.path = f.path[:back]
		}
	}
}

// repeats returns the nodes by name, or nil if no name comes twice.
func (f *Flattener) repeats(nodes []Node) map[string][]Node {
	if f.seen == nil || len(f.seen) > 256 {
		f.seen = map[string]struct{}{}
	}
	clear(f.seen)
	for _, n := range nodes {
		f.seen[n.Name] = struct{}{}
	}
	if len(f.seen) == len(nodes) {
		return nil
	}
	groups := make(map[string][]Node, len(f.seen))
	for _, n := range nodes {
		groups[n.Name] = append(groups[n.Name], n)
	}
	return groups
}

// values adds the fields of the nodes that share the present path. The first
// of repeated elements has no number, so that its fields are named the same
// whether or not others follow. An array's items all have one.
func (f *Flattener) values(nodes []Node, isArray bool) {
	if !slices.ContainsFunc(nodes, func(n Node) bool { return !n.isLeaf() }) {
		f.add(nodes)
		return
	}
	for i, n := range nodes {
		back := len(f.path)
		if i > 0 || isArray {
			f.push(strconv.Itoa(i + 1))
		}
		if n.HasText || n.isLeaf() {
			f.add(nodes[i : i+1])
		}
		if !n.List {
			f.members(n.Children)
		} else if !n.isLeaf() {
			f.values(n.Children, true)
		}
		f.path = f.path[:back]
	}
}

// push lengthens the path, and returns its old length.
func (f *Flattener) push(name string) int {
	back := len(f.path)
	if back > 0 {
		f.path = append(f.path, '.')
	}
	f.path = append(f.path, name...)
	return back
}

// add makes a field of the nodes' texts at the present path.
func (f *Flattener) add(nodes []Node) {
	i := len(f.names)
	switch {
	case len(f.path) > MaxNameSize:
		f.err = fmt.Errorf("a field's name is longer than %d bytes, which is the limit", MaxNameSize)
		return
	case i == tabular.MaxColumns:
		f.err = fmt.Errorf("a record has more than %d fields, which is the limit", tabular.MaxColumns)
		return
	case i < len(f.shared) && f.shared[i] == string(f.path):
		f.names = append(f.names, f.shared[i])
	case len(f.path) == 0:
		f.names = append(f.names, "(no name)")
	default:
		f.names = append(f.names, string(f.path))
	}
	f.texts = append(f.texts, nodes[0].Text)
	if len(nodes) > 1 {
		texts := make([]string, len(nodes))
		for j, n := range nodes {
			texts[j] = n.Text
		}
		f.lists = append(f.lists, list{i, texts})
	} else if !nodes[0].HasText {
		f.lists = append(f.lists, list{field: i})
	}
}
