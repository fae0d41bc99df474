package etltest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Results are what the rules made of one entity.
type Results struct {
	// Records are in the order of extraction, whatever their outcome.
	Records []*etl.Result
	// Warnings are those of the source and the rules.
	Warnings []string
}

// String spells the results for a golden file or an Example. Each path, field,
// content and ref has its own line, so that a diff shows what changed. A text
// is quoted, and any other value has its kind after it.
func (rs Results) String() string {
	var b strings.Builder
	for _, r := range rs.Records {
		if r.Outcome != etl.Planned {
			fmt.Fprintf(&b, "%s %s by %s: %s\n", r.ID, r.Outcome, r.Rule, r.Reason)
			continue
		}
		fmt.Fprintf(&b, "%s %s\n", r.ID, r.Outcome)
		if len(r.Path) > 0 {
			fmt.Fprintf(&b, "  (path) %s\n", r.Path)
		}
		for field := range r.Fields() {
			fmt.Fprintf(&b, "  %s:%s\n", field.Name, spell(field))
		}
		for _, c := range r.Contents { // without store and version, which differ between machines
			fmt.Fprintf(&b, "  (content) %s\n", strings.Join(slices.DeleteFunc([]string{c.Key, c.Name, c.MediaType}, isEmpty), ", "))
		}
		for _, ref := range r.Refs {
			fmt.Fprintf(&b, "  (ref) %s: %s %s\n", ref.Name, ref.Entity, ref.ID)
		}
	}
	for _, warning := range rs.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", warning)
	}
	return b.String()
}

func isEmpty(text string) bool { return text == "" }

func spell(field etl.Field) string {
	var texts []string
	for _, v := range field.Values() {
		if v.Kind() == etl.KindText {
			texts = append(texts, " "+strconv.Quote(v.String()))
		} else {
			texts = append(texts, fmt.Sprintf(" %s (%s)", v, v.Kind()))
		}
	}
	return strings.Join(texts, ",")
}
