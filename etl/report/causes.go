package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

const (
	// mostCauses is how many causes of one entity are told apart.
	mostCauses = 1000
	// longestText is how many characters of a text the page shows.
	longestText     = 400
	examplesOfCause = 3
)

// A cause is what the records of a group have in common.
type cause struct {
	Outcome etl.Outcome
	// Author is a rule, or the approver of a waiver.
	Author  string
	Pattern string
}

// An example is one record of a group.
type example struct {
	ID     string
	Origin etl.Origin
	Reason string
}

type group struct {
	cause
	Count, Waived int64
	Examples      []example
	// Varied is set if the records' reasons are not all the same.
	Varied bool
}

// groups counts records by cause, in bounded memory.
type groups struct{ byCause map[cause]*group }

func (gs *groups) add(c cause, e example, waived bool) {
	if gs.byCause == nil {
		gs.byCause = map[cause]*group{}
	}
	c.Pattern, e.Reason = human.Clip(c.Pattern, longestText), human.Clip(e.Reason, longestText)
	g := gs.byCause[c]
	if g == nil && len(gs.byCause) >= mostCauses {
		if c.Pattern = "Other causes"; c.Outcome == "" {
			c = cause{Author: "Others", Pattern: "Other reasons"}
		}
		g = gs.byCause[c]
	}
	if g == nil {
		g = &group{cause: c}
		gs.byCause[c] = g
	}
	if g.Count++; waived {
		g.Waived++
	}
	if len(g.Examples) < examplesOfCause {
		// A clone frees the rest of the record, whose memory the ID may share.
		g.Examples = append(g.Examples, example{strings.Clone(human.Clip(e.ID, longestText)), e.Origin, e.Reason})
	}
	g.Varied = g.Varied || e.Reason != g.Examples[0].Reason
}

// Sorted returns the groups, the largest first.
func (gs *groups) Sorted() []*group {
	return slices.SortedFunc(maps.Values(gs.byCause), func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Pattern, b.Pattern), cmp.Compare(a.Author, b.Author), cmp.Compare(a.Outcome, b.Outcome))
	})
}

// pattern returns a reason without what differs from record to record: quoted
// values, words with a digit, and paths. A leading "field:" is kept whole.
func pattern(reason string) string {
	masked := make([]byte, 0, min(len(reason), longestText))
	for rest := reason; rest != "" && len(masked) < 4*longestText; {
		end := strings.IndexAny(rest, ` ",;()`)
		if end < 0 {
			end = len(rest)
		}
		word := rest[:max(end, 1)]
		switch bare := strings.TrimRight(word, ":."); {
		case word == `"`:
			word, masked = quoted(rest), append(masked, `"…"`...)
		case len(masked) == 0 && strings.HasSuffix(word, ":") && !strings.ContainsAny(bare, `./\`) && !isDigits(word[:1]):
			masked = append(masked, word...)
		case strings.ContainsAny(bare, `0123456789/\`):
			if list, ok := strings.CutSuffix(string(masked), "…, "); ok { // lists of any length are alike
				masked = masked[:len(list)]
			}
			masked = append(append(masked, "…"...), word[len(bare):]...)
		default:
			masked = append(masked, word...)
		}
		rest = rest[len(word):]
	}
	return string(masked)
}

// quoted returns the quotation that text starts with.
func quoted(text string) string {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i+1]
		}
	}
	return text
}
