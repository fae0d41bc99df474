package jsonfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/internal/nested"
)

// isLines reports whether a file has one object a line, by its first lines.
// One of those may be broken.
func isLines(head []byte) bool {
	lines, whole := 0, 0
	for line := range bytes.Lines(head) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if line = bytes.TrimLeft(line, " \t"); line[0] != '{' {
			return false
		}
		if jsontext.Value(line).IsValid(allowRepeats) {
			whole++
		}
		if lines++; lines == 2 {
			break
		}
	}
	return lines == 2 && whole > 0
}

// findPath returns the path to the records, as far as the head of the file shows it.
func (s Source) findPath(head []byte) ([]string, error) {
	p := parser{dec: jsontext.NewDecoder(bytes.NewReader(head), allowRepeats)}
	if p.dec.PeekKind() != '{' {
		return nil, nil
	}
	top, err := p.record() // a part is enough, and the real reading reports any fault
	if err == nil && p.dec.PeekKind() != 0 {
		return nil, nil // more objects follow, so each is a record
	}
	isRecord := s.hasID(top)
	paths := arrays(top, nil, func(item nested.Node) bool { return len(item.Children) > 0 && (!isRecord || s.hasID(item)) })
	switch {
	case len(paths) == 0:
		return nil, nil
	case len(paths) == 1 && !isRecord && (s.ID != "" || onlyWraps(top)):
		return paths[0], nil
	}
	var choices []string
	for _, path := range paths[:min(len(paths), 10)] {
		choices = append(choices, fmt.Sprintf("%q", strings.Join(path, ".")))
	}
	return nil, fmt.Errorf(`%s is one object with records inside; set Path to %s, or to "." if the object is itself the record`,
		s.Key, strings.Join(choices, " or "))
}

func (s Source) hasID(object nested.Node) bool {
	first, _, _ := strings.Cut(s.ID, ".")
	return object.Has(s.ID) || object.Has(first)
}

// arrays returns the paths of an object's arrays that could hold records.
func arrays(object nested.Node, path []string, isRecord func(nested.Node) bool) (paths [][]string) {
	for _, member := range object.Children {
		path := append(slices.Clip(path), member.Name)
		switch {
		case !member.List:
			paths = append(paths, arrays(member, path, isRecord)...)
		case len(object.Children) == 1 && len(member.Children) == 0,
			slices.ContainsFunc(member.Children, isRecord):
			paths = append(paths, path)
		}
	}
	return paths
}

// onlyWraps reports whether a value holds nothing but one array.
func onlyWraps(n nested.Node) bool {
	return n.List || len(n.Children) == 1 && onlyWraps(n.Children[0])
}
