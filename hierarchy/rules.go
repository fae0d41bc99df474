package hierarchy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// A Rule moves or removes a node and all below it.
type Rule struct {
	// From is a legacy path such as "/Archive/Old logos". It matches by whole
	// names, ignoring letter case, spacing and Unicode form. In a path, `\/` is
	// a slash inside a name and `\\` a backslash, as in [etl.Path.String].
	//
	// After a "~", From is a regular expression, which must match a node's whole
	// path and ignores case. There, `\/` matches a slash inside a name.
	From string
	// To is the new path, or "REMOVE". After a regular expression, it can hold
	// the groups $1 or ${name}, and "$$" is a dollar sign.
	To string
	// Origin is where the rule was read. It may be zero.
	Origin etl.Origin
}

// String spells the rule as a line of a rule file.
func (r Rule) String() string { return r.From + " -> " + r.To }

// Rules are a checked set of rules. Each node follows the rule that matches the
// longest part of its legacy path, and only that one. Of rules that match the
// same part, a plain path wins, and then the first regular expression.
type Rules struct {
	all, plain, patterns []*rule
}

type rule struct {
	Rule
	from    etl.Path
	pattern *regexp.Regexp
	to      etl.Path
	remove  bool
}

// NewRules checks rules. It refuses those that it does not understand, and two
// that send one path to different places.
func NewRules(rules ...Rule) (*Rules, error) {
	set := new(Rules)
	bySource := map[string]*rule{}
	for _, source := range rules {
		r, err := compile(source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.where(), err)
		}
		key := pathKey(r.from)
		if r.pattern != nil {
			key = "~" + r.pattern.String()
		}
		if first, ok := bySource[key]; ok {
			if first.remove != r.remove || pathKey(first.to) != pathKey(r.to) {
				return nil, fmt.Errorf("%s: sends %s to %s, but %s sends it to %s; keep one of the two",
					r.where(), r.From, r.To, first.where(), first.To)
			}
			continue
		}
		bySource[key] = r
		set.all = append(set.all, r)
		if r.pattern != nil {
			set.patterns = append(set.patterns, r)
		} else {
			set.plain = append(set.plain, r)
		}
	}
	return set, nil
}

// where names the rule in a message.
func (r Rule) where() string {
	if r.Origin == (etl.Origin{}) {
		return "the rule " + strconv.Quote(r.String())
	}
	return r.Origin.String()
}

func compile(source Rule) (r *rule, err error) {
	source.From, source.To = unquote(source.From), unquote(source.To)
	r = &rule{Rule: source, remove: strings.EqualFold(source.To, "REMOVE")}
	switch {
	case r.From == "":
		return nil, errors.New("the old path is missing")
	case r.To == "":
		return nil, errors.New("the new path is missing; write a path or REMOVE")
	case !r.remove && strings.Trim(r.To, "/ ") == "REMOVE":
		return nil, fmt.Errorf("%q may be a removal or a folder; write REMOVE without a slash, or /Remove for the folder", r.To)
	case !r.remove && !strings.Contains(r.To, "/"):
		return nil, fmt.Errorf("%q is neither REMOVE nor a path, which starts with \"/\"", r.To)
	case !r.remove:
		if r.to, err = parsePath(r.To); err != nil {
			return nil, err
		}
	}
	if expr, ok := strings.CutPrefix(r.From, "~"); ok {
		r.pattern, err = compilePattern(strings.TrimSpace(expr), r.to)
	} else {
		r.from, err = parsePath(r.From)
	}
	return r, err
}

// unquote strips padding, and the quotes that people put around a path.
func unquote(s string) string {
	s = names.Trim(s)
	for _, quotes := range [][2]string{{`"`, `"`}, {"“", "”"}, {"„", "“"}, {"'", "'"}} {
		if inner, ok := strings.CutPrefix(s, quotes[0]); ok && strings.HasSuffix(inner, quotes[1]) {
			return strings.TrimSpace(strings.TrimSuffix(inner, quotes[1]))
		}
	}
	return s
}

// innerSlash stands for a slash inside a name while a path is one string.
// It is a code point that Unicode keeps out of all text.
const innerSlash = "\uffff"

var escape = regexp.MustCompile(`(?s)\\.?`)

// parsePath reads a path. The first and the last slash are optional.
func parsePath(text string) (etl.Path, error) {
	var err error
	plain := escape.ReplaceAllStringFunc(text, func(esc string) string {
		switch esc {
		case `\/`:
			return innerSlash
		case `\\`, `\#`, `\>`:
		default:
			err = fmt.Errorf(`%s has a lone backslash; put "/" between names, and write \\ for a backslash inside one`, text)
		}
		return esc[1:]
	})
	if err != nil || plain == "/" {
		return nil, err
	}
	path := splitPath(strings.TrimSuffix(strings.TrimPrefix(plain, "/"), "/"))
	switch {
	case slices.Contains(path, ""):
		return nil, fmt.Errorf("%s has an empty name", text)
	case len(path) > MaxDepth:
		return nil, fmt.Errorf("the path is deeper than the limit of %d levels", MaxDepth)
	}
	return path, nil
}

func splitPath(plain string) etl.Path {
	path := strings.Split(plain, "/")
	for i, name := range path {
		path[i] = strings.ReplaceAll(names.Trim(name), innerSlash, "/")
	}
	return path
}

// matchKey is the form in which rules compare names.
func matchKey(name string) string { return names.Fold(strings.Join(strings.Fields(name), " ")) }

func pathKey(path etl.Path) string {
	keys := make(etl.Path, len(path))
	for i, name := range path {
		keys[i] = matchKey(name)
	}
	return keys.String()
}
