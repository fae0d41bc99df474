// Package tags gathers an entity's records into the one tree of tags that every
// AEM export of them writes.
package tags

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/hierarchy"
)

// maxTitle leaves room for the name in a spreadsheet's cell of 32,767 UTF-16 units.
const maxTitle = 16000

// A Tag is a namespace or a tag. The root of a tree has only children.
type Tag struct {
	Name, Title string
	children    map[string]*Tag
}

// IsNameChar reports whether a tag's name can hold r.
func IsNameChar(r rune) bool {
	return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// IsName reports whether a tag can have this name.
func IsName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !IsNameChar(r) })
}

// Check returns why a record cannot be a tag.
func Check(r *etl.Record) error {
	_, err := titlesOf(r)
	return err
}

// titlesOf returns a title on one line for each name of the record's path.
func titlesOf(r *etl.Record) ([]string, error) {
	titles := r.Texts(hierarchy.TitlesField)
	if !r.Has(hierarchy.TitlesField) || len(titles) != len(r.Path) {
		return nil, fmt.Errorf("%s: does not hold one title for each name of the path; give the entity the rules of package hierarchy", hierarchy.TitlesField)
	}
	for i, name := range r.Path {
		title := strings.Join(strings.Fields(titles[i]), " ")
		switch {
		case !IsName(name):
			return nil, fmt.Errorf("%q is not a name that a tag can have; clean it with aem.TagName", name)
		case title == "":
			return nil, fmt.Errorf("the tag %q has no title", name)
		case utf8.RuneCountInString(title) > maxTitle:
			return nil, fmt.Errorf("the title of %q is longer than the limit of %d characters", name, maxTitle)
		case strings.Contains(title, "{{"):
			return nil, fmt.Errorf(`the title %q holds "{{", which AEM's tools take for the start of a name; rename it with a rule`, title)
		case strings.ContainsFunc(title, func(r rune) bool { return unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF }):
			return nil, fmt.Errorf("the title %q holds a control character; rename it with a rule", title)
		}
		titles[i] = title
	}
	return titles, nil
}

// Gather returns the tree of the loaded records. It holds their ancestors too,
// even those that no record stands for.
func Gather(rows etl.Rows) (*Tag, error) {
	root := new(Tag)
	for r, err := range rows.Loaded {
		if err != nil {
			return nil, err
		}
		titles, err := titlesOf(r.Record)
		if err != nil {
			return nil, fmt.Errorf("tag %q: %w", r.ID, err)
		}
		at := root
		for i, name := range r.Path {
			if at.children == nil {
				at.children = map[string]*Tag{}
			}
			if at.children[name] == nil {
				at.children[name] = &Tag{Name: name, Title: titles[i]}
			}
			at = at.children[name]
		}
	}
	return root, nil
}

// Children returns the tags directly below t, sorted by name.
func (t *Tag) Children() []*Tag {
	return slices.SortedFunc(maps.Values(t.children), func(a, b *Tag) int { return strings.Compare(a.Name, b.Name) })
}

// Walk yields the path to each tag below t, parents first. It reuses the slice.
func (t *Tag) Walk() iter.Seq[[]*Tag] {
	return func(yield func([]*Tag) bool) { t.walk(nil, yield) }
}

func (t *Tag) walk(path []*Tag, yield func([]*Tag) bool) bool {
	for _, child := range t.Children() {
		if path := append(path, child); !yield(path) || !child.walk(path, yield) {
			return false
		}
	}
	return true
}

// Row spells a path as Tag Maker and Tag Creator read it.
func Row(path []*Tag) []string {
	cells := make([]string, len(path))
	for i, t := range path {
		cells[i] = t.Title + " {{" + t.Name + "}}"
	}
	return cells
}
