package hierarchy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/names"
)

// find looks an ID up as it is and, failing that, without its padding.
func find[T any](byID map[string]T, id string) (T, bool) {
	v, ok := byID[id]
	if !ok {
		v, ok = byID[names.Trim(id)]
	}
	return v, ok
}

var separators = strings.NewReplacer(";", "|", ",", "|")

// nearMiss returns advice for an unknown ID whose cause is plain, or else "".
// It never guesses the match, since "1.0" and "1" can be two nodes.
func nearMiss[T any](byID map[string]T, id string) string {
	for _, near := range []string{strings.TrimSuffix(id, ".0"), id + ".0"} {
		if _, ok := byID[near]; ok {
			return fmt.Sprintf("; there is a %q, so export the IDs as text, not as numbers", near)
		}
	}
	if first, _, isList := strings.Cut(separators.Replace(id), "|"); isList {
		if _, ok := find(byID, first); ok {
			return "; it looks like a list, but no rule has split it at that separator"
		}
	}
	return ""
}

// looksLikeNoParent reports whether systems commonly write id for a root's parent.
func looksLikeNoParent(id string) bool {
	return slices.Contains([]string{"0", "-1", "null", "none", "nan", `\n`}, strings.ToLower(names.Trim(id)))
}
