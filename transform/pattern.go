package transform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// Format sets a field from a pattern, in which {name} stands for a field's text,
// with "|" between several values. Write {{ and }} for the braces themselves.
// These stand for other parts of the record:
//
//	{.ID}    its ID
//	{.Path}  its path, with "/" between the names and none in front
//	{.Name}  the file name of its first content
//	{.Ext}   that name's extension with its dot, if it has one
//
// For example:
//
//	Format("credit", "© {year} {owner}")    year=1998 owner=Acme  →  credit="© 1998 Acme"
func Format(field, pattern string) etl.Preparer {
	parts, err := parsePattern(pattern)
	if err == nil && slices.ContainsFunc(parts, func(p part) bool { return p.splits }) {
		err = errors.New(`"..." is for SetPath only`)
	}
	if err != nil {
		return simple(fmt.Errorf("Format: pattern %q: %w", pattern, err), nil)
	}
	return simple(needFields("Format", field), func(r *etl.Record) error {
		text := make([]byte, 0, 256)
		for _, p := range parts {
			text = append(text, p.text(r)...)
		}
		r.SetText(field, string(text))
		return nil
	})
}

// SetPath sets a record's path in the target from a pattern like that of
// [Format]. The pattern's slashes divide the names. A slash in a field stays
// inside its name, unless the field is written {name...}; those of {.Path}
// always divide. A path with an empty name, "." or ".." rejects its record, and
// so does a field with several values.
//
//	SetPath("{country}/{.ID}.xml")    ID 7, country=Peru  →  /Peru/7.xml
//	SetPath("archive/{to...}")        to=2021/a.pdf       →  /archive/2021/a.pdf
func SetPath(pattern string) etl.Preparer {
	parts, err := parsePattern(strings.TrimPrefix(pattern, "/"))
	if err != nil {
		return simple(fmt.Errorf("SetPath: pattern %q: %w", pattern, err), nil)
	}
	return simple(nil, func(r *etl.Record) error {
		path := make(etl.Path, 1, 4)
		for _, p := range parts {
			if p.field != "" && p.field[0] != '.' && r.Field(p.field).Len() > 1 {
				return fmt.Errorf("%s: has %d values, and a path takes one", p.field, r.Field(p.field).Len())
			}
			switch {
			case p.field == ".Path":
				path = extend(path, r.Path)
			case p.field == "" || p.splits:
				path = extend(path, strings.Split(p.text(r), "/"))
			default:
				path[len(path)-1] += p.text(r)
			}
		}
		for _, name := range path {
			if names.Trim(name) == "" || name == "." || name == ".." {
				return fmt.Errorf("%s gives the path %s, in which %q cannot be a name", pattern, quote(strings.Join(path, "/")), name)
			}
		}
		r.Path = path
		return nil
	})
}

// extend continues the path's last name with the first of more, and appends the rest.
func extend(path etl.Path, more []string) etl.Path {
	if len(more) == 0 {
		return path
	}
	path[len(path)-1] += more[0]
	return append(path, more[1:]...)
}

// A part of a pattern is a literal or a field.
type part struct {
	literal, field string
	splits         bool
}

func parsePattern(s string) ([]part, error) {
	if s == "" {
		return nil, errors.New("it is empty")
	}
	var parts []part
	for s != "" {
		i := strings.IndexAny(s, "{}")
		switch {
		case i < 0:
			parts, s = append(parts, part{literal: s}), ""
		case i > 0:
			parts, s = append(parts, part{literal: s[:i]}), s[i:]
		case len(s) > 1 && s[1] == s[0]:
			parts, s = append(parts, part{literal: s[:1]}), s[2:]
		default:
			inside, rest, closed := strings.Cut(s[1:], "}")
			field, splits := strings.CutSuffix(inside, "...")
			if s[0] == '}' || !closed || field == "" || strings.Contains(field, "{") {
				return nil, errors.New("write {name} for a field, and {{ or }} for a brace")
			}
			if field[0] == '.' && !slices.Contains([]string{".ID", ".Path", ".Name", ".Ext"}, field) {
				return nil, fmt.Errorf("{%s} is none of {.ID}, {.Path}, {.Name} and {.Ext}", field)
			}
			parts, s = append(parts, part{field: field, splits: splits}), rest
		}
	}
	return parts, nil
}

func (p part) text(r *etl.Record) string {
	switch p.field {
	case "":
		return p.literal
	case ".ID":
		return r.ID
	case ".Path":
		return strings.Join(r.Path, "/")
	case ".Name":
		return fileName(r)
	case ".Ext":
		_, ext := names.SplitExt(fileName(r))
		return ext
	}
	return r.Get(p.field)
}

func fileName(r *etl.Record) string {
	if len(r.Contents) == 0 {
		return ""
	}
	c := r.Contents[0]
	return cmp.Or(c.Name, c.Key[strings.LastIndexByte(c.Key, '/')+1:])
}
