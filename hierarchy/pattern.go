package hierarchy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/waybill/waybill/etl"
)

// groupRef finds what [regexp.Regexp.Expand] takes for a group.
var groupRef = regexp.MustCompile(`\$(?:\$|\{([\pL\p{Nd}_]+)\}|([\pL\p{Nd}_]+))`)

// compilePattern compiles a rule's expression, and checks the groups that its
// target names, since an unknown one would silently expand to nothing.
func compilePattern(expr string, to etl.Path) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(expr); err != nil {
		return nil, err
	}
	expr = escape.ReplaceAllStringFunc(norm.NFC.String(expr), func(esc string) string {
		if esc == `\/` {
			return innerSlash
		}
		return esc
	})
	pattern, err := regexp.Compile(`(?is)^(?:` + expr + `)$`)
	if err != nil {
		return nil, err
	}
	for _, ref := range groupRef.FindAllStringSubmatch(to.String(), -1) {
		name := ref[1] + ref[2]
		n, err := strconv.Atoi(name)
		if name != "" && pattern.SubexpIndex(name) < 0 && (err != nil || n > pattern.NumSubexp()) {
			return nil, fmt.Errorf("the expression has no group %s; write ${1}x for the first group and an x, and $$ for a dollar sign", ref[0])
		}
	}
	return pattern, nil
}

// matchPattern returns the first expression that matches path, and its target.
func (s *Rules) matchPattern(path etl.Path) (*rule, etl.Path) {
	plain := norm.NFC.String(joinPath(path))
	for _, r := range s.patterns {
		if groups := r.pattern.FindStringSubmatchIndex(plain); groups != nil {
			target := splitPath(string(r.pattern.ExpandString(nil, joinPath(r.to), plain, groups)))
			return r, slices.DeleteFunc(target, func(name string) bool { return name == "" })
		}
	}
	return nil, nil
}

func joinPath(path etl.Path) string {
	var b strings.Builder
	for _, name := range path {
		b.WriteString("/" + strings.ReplaceAll(name, "/", innerSlash))
	}
	return b.String()
}
