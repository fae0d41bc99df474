package sidecar

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
)

// A document is one record of a punnet, as read.
type document struct {
	dataset
	id        string
	contents  []etl.Content
	folders   []etl.Path
	nameAdded bool // by Marshal
}

type dataset struct {
	fields []field
	index  map[string]int
}

type field struct {
	name   string
	values []etl.Value
}

// add appends values to a field, and reports whether that is new.
func (d *dataset) add(name string, values ...etl.Value) (isNew bool) {
	if i, ok := d.index[name]; ok {
		d.fields[i].values = append(d.fields[i].values, values...)
		return false
	}
	if d.index == nil {
		d.index = map[string]int{}
	}
	d.index[name] = len(d.fields)
	d.fields = append(d.fields, field{name, values})
	return true
}

// fileName returns the name that people know the first content by, if any.
func (d *document) fileName() string {
	if len(d.contents) == 0 {
		return ""
	}
	return cmp.Or(d.contents[0].Name, baseName(d.contents[0].Key))
}

// record returns the document, under name if it lies in a folder.
func (d *document) record(name string) *etl.Record {
	r := &etl.Record{ID: d.id, Contents: d.contents}
	for _, f := range d.fields {
		if f.name != nameField || !d.nameAdded {
			r.Add(f.name, f.values...)
		}
	}
	if len(d.folders) > 0 && len(d.folders[0]) > 0 {
		r.Path = append(slices.Clip(d.folders[0]), cmp.Or(name, d.id))
	}
	return r
}

// baseName returns the end of a path from any system.
func baseName(path string) string {
	return strings.TrimSpace(path[strings.LastIndexAny(path, `/\`)+1:])
}

// splitPath undoes [etl.Path.String].
func splitPath(text string) etl.Path {
	var path etl.Path
	var name []byte
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || text[i] == '/':
			if len(name) > 0 {
				path, name = append(path, string(name)), name[:0]
			}
		case strings.HasPrefix(text[i:], `\/`) || strings.HasPrefix(text[i:], `\\`):
			i++
			fallthrough
		default:
			name = append(name, text[i])
		}
	}
	return path
}
