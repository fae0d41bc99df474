package etl

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A Record is one thing to migrate: a row, a folder, a tag, a document.
// It is plain data, and is not safe for concurrent changes.
//
// Its fields are ordered, and each holds a list of values. Methods that take a
// field's name prefer the field spelled exactly so, and otherwise ignore
// letter case, because people change it when they save a file.
type Record struct {
	// ID is the record's identity in the legacy system. It must be unique in
	// its entity, and no rule may change it.
	ID string
	// Path is where the record lies: in the legacy system when extracted, and
	// in the target when the rules have run.
	Path Path
	// Contents are the record's files.
	Contents []Content
	// Refs name the records that must be loaded before this one.
	Refs []Ref
	// Origin is where the source found the record.
	Origin Origin

	names []string // shared between records: replaced, never edited
	cells []cell
	watch *watch // set while a rule runs
}

// A Path is a list of names from the root down. It is held as segments, so
// that a slash inside a name stays in that name.
type Path []string

// String spells the path for people, as "/a/b". A slash or backslash inside a
// name has a backslash before it.
func (p Path) String() string {
	var b strings.Builder
	for _, name := range p {
		b.WriteByte('/')
		b.WriteString(pathEscaper.Replace(name))
	}
	return b.String()
}

var pathEscaper = strings.NewReplacer(`\`, `\\`, `/`, `\/`)

// A Content refers to a file's bytes in a [Store]. It holds neither the bytes
// nor a credential, so it can be stored, resumed and copied server-side.
type Content struct {
	// Store is the location of a store that a source or rule declares.
	// See [StoreUser].
	Store string `json:"store"`
	// Key is the file's key in that store.
	Key string `json:"key"`
	// Size is the length in bytes, or [UnknownSize].
	Size int64 `json:"size"`
	// Version, if set, pins the file: load fails the record if it has another.
	Version string `json:"version,omitempty"`
	// Name is the file name that people know, if it is not the end of Key.
	Name string `json:"name,omitempty"`
	// MediaType is a type such as "image/png", if known.
	MediaType string `json:"mediaType,omitempty"`
	// SHA256 and MD5 are hashes in lower-case hex, if known. Load checks them
	// against the bytes.
	SHA256 string `json:"sha256,omitempty"`
	MD5    string `json:"md5,omitempty"`
}

// UnknownSize is the size of a content or object whose length is not known.
const UnknownSize = -1

// A Ref names a record of the same or an earlier entity, such as a parent.
// A rule appends it to [Record.Refs], and the sink gets that record's receipt
// from [Item.Ref].
type Ref struct {
	Name   string `json:"name"` // the relation, such as "parent"
	Entity string `json:"entity"`
	ID     string `json:"id"`
}

// An Origin is a place in a legacy file. Either part may be missing.
type Origin struct {
	File string
	Line int
}

// String returns the origin as "file:line".
func (o Origin) String() string {
	switch {
	case o.Line == 0:
		return o.File
	case o.File == "":
		return fmt.Sprintf("record %d", o.Line)
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

// spareCells is the room that a new record has for fields that rules add.
const spareCells = 2

// Row is the fast way to make the records of a table; any other can start as
// &Record{ID: id}. It returns a record with one text for each name. It keeps names, which many
// records can share and nobody may change afterwards. The names must be
// distinct, and Row panics unless there are as many texts.
func Row(id string, names, texts []string) *Record {
	if len(names) != len(texts) {
		panic(fmt.Sprintf("etl.Row: %d names for %d texts", len(names), len(texts)))
	}
	cells := make([]cell, len(texts), len(texts)+spareCells)
	for i, text := range texts {
		cells[i].text = text
	}
	return &Record{ID: id, names: slices.Clip(names), cells: cells}
}

// Get returns a field as text, with "|" between several values.
// It returns "" if the field is absent.
func (r *Record) Get(name string) string { return r.Field(name).Join("|") }

// Values returns a copy of a field's values.
func (r *Record) Values(name string) []Value { return r.read(name).values() }

// Field returns a view of a field, which has no values if it is absent.
func (r *Record) Field(name string) Field { return Field{name, new(r.read(name))} }

// Texts returns each of a field's values as text.
func (r *Record) Texts(name string) []string {
	var texts []string
	for _, v := range r.Values(name) {
		texts = append(texts, v.text)
	}
	return texts
}

// Has reports whether the record has the field, even without a value. Unlike
// Get, it earns a rule no warning when no record has the field.
func (r *Record) Has(name string) bool { return r.find(name) >= 0 }

// Fields yields the fields in order. The loop may set the field that it was
// given, whose view then shows the new values.
func (r *Record) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for i := 0; i < len(r.names); i++ {
			if !yield(Field{r.names[i], &r.cells[i]}) {
				return
			}
		}
	}
}

// Set replaces a field's values, or adds the field at the end. A field without
// values is still present, like a NULL in a database.
func (r *Record) Set(name string, values ...Value) { r.write(r.find(name), name, cellOf(values)) }

// SetText is [Record.Set] for texts.
func (r *Record) SetText(name string, texts ...string) {
	values := make([]Value, 0, 8)
	for _, text := range texts {
		values = append(values, Text(text))
	}
	r.Set(name, values...)
}

// Add appends values to the field of exactly this name, which it adds if need
// be. Sources use it, so that "name" and "Name" stay two fields.
func (r *Record) Add(name string, values ...Value) {
	i := slices.Index(r.names, name)
	if i >= 0 {
		values = append(r.cells[i].values(), values...)
	}
	r.write(i, name, cellOf(values))
}

// Delete removes a field, if it is present.
func (r *Record) Delete(name string) {
	if i := r.find(name); i >= 0 {
		r.remove(i)
	}
}

// Rename gives a field another name and keeps its place, if it is present.
// It replaces a field that already has the new name.
func (r *Record) Rename(from, to string) {
	r.read(from)
	i := r.find(from)
	if i < 0 || r.names[i] == to {
		return
	}
	if j := r.find(to); j >= 0 && j != i {
		r.remove(j)
		i = r.find(from)
	}
	r.watch.wrote(r.names[i], i, &r.cells[i])
	r.watch.wrote(to, i, nil)
	r.names = r.watch.reshape(r.names, i, i+1, to)
}

// Clone returns a copy that can be changed without changing r.
func (r *Record) Clone() *Record {
	return &Record{
		ID: r.ID, Path: slices.Clone(r.Path), Contents: slices.Clone(r.Contents), Refs: slices.Clone(r.Refs),
		Origin: r.Origin, names: slices.Clip(r.names), cells: slices.Clone(r.cells),
	}
}

func (r *Record) find(name string) int {
	if i := r.index(name, r.watch.hint()); i >= 0 {
		return i
	}
	return slices.IndexFunc(r.names, func(n string) bool { return len(n) == len(name) && strings.EqualFold(n, name) })
}

// index returns the place of the field of exactly this name, which is likely to be hint.
func (r *Record) index(name string, hint int) int {
	if 0 <= hint && hint < len(r.names) && r.names[hint] == name {
		return hint
	}
	return slices.Index(r.names, name)
}

func (r *Record) read(name string) cell {
	i := r.find(name)
	r.watch.read(name, i)
	if i < 0 {
		return noValues
	}
	return r.cells[i]
}

// write puts c at index i, or in a new field if i is negative.
func (r *Record) write(i int, name string, c cell) {
	if i < 0 {
		r.watch.wrote(name, len(r.names), nil)
		r.names, r.cells = r.watch.reshape(r.names, len(r.names), len(r.names), name), append(r.cells, c)
		return
	}
	r.watch.wrote(r.names[i], i, &r.cells[i])
	r.cells[i] = c
}

func (r *Record) remove(i int) {
	r.watch.wrote(r.names[i], i, &r.cells[i])
	r.names = r.watch.reshape(r.names, i, i+1)
	r.cells = slices.Delete(r.cells, i, i+1)
}

// sameRecord reports whether a and b differ in no more than their origin.
func sameRecord(a, b *Record) bool {
	return a.ID == b.ID && slices.Equal(a.names, b.names) && slices.EqualFunc(a.cells, b.cells, cell.equal) &&
		slices.Equal(a.Path, b.Path) && slices.Equal(a.Contents, b.Contents) && slices.Equal(a.Refs, b.Refs)
}
