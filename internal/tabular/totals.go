package tabular

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/waybill/waybill/internal/names"
)

// Totals says what becomes of a row that looks like a sum of the others.
type Totals uint8

// The ways to treat a totals row.
const (
	RejectTotals Totals = iota
	ExcludeTotals
	KeepTotals
	WarnTotals // keep it, with a warning
)

// Set reads "reject", "exclude" or "keep". It suits [flag.Func].
func (t *Totals) Set(name string) error { return names.Choose(t, name, "reject", "exclude", "keep") }

const totalWords = `(grand |sub-? ?)?totals?|sum|(gesamt|zwischen)?summe|gesamt(ergebnis)?|totaal|totale|totalt|total général|somme|suma|summa|合計|合计|总计|итого`

var (
	totalLabel   = regexp.MustCompile(`(?i)^(` + totalWords + `)\s*([:(].*)?$`)
	totalStart   = regexp.MustCompile(`(?i)^(` + totalWords + `)([\s:(]|$)`)
	totalMention = regexp.MustCompile(`(?i)(^|\s)(` + totalWords + `)(\s|:|$)`)
)

// isTotalLabel reports whether a trimmed cell says "Total" or the like.
func isTotalLabel(cell string) bool { return totalLabel.MatchString(cell) }

// namesTotal reports whether a trimmed cell is such a label, or one like "Total
// Europe" or "Europe Total". Two of its bytes rule out nearly every cell.
func namesTotal(cell string) bool {
	const suffix = " total"
	if n := len(cell) - len(suffix); n > 0 && cell[n] == ' ' && strings.EqualFold(cell[n:], suffix) {
		return true
	}
	return cell != "" && (cell[0] >= 0x80 || strings.IndexByte("gstz", cell[0]|0x20) >= 0) && totalStart.MatchString(cell)
}

// label returns the first cell that is not blank.
func (r Row) label() string { return r.cell(slices.IndexFunc(r.Cells, isFilled)) }

// onlySums reports whether all cells but one hold a count or an amount.
func (r Row) onlySums() bool {
	words := slices.DeleteFunc(r.Filled(), func(cell string) bool {
		return !isTotalLabel(cell) && (strings.ContainsFunc(cell, unicode.IsDigit) || !strings.ContainsFunc(cell, unicode.IsLetter))
	})
	return len(words) <= 1
}

// mayBeTotals reports whether the last row of a table deserves a look: it
// mentions a total, or holds only figures and lacks the first row's first cell.
func mayBeTotals(last, first Row) bool {
	if totalMention.MatchString(last.label()) {
		return last.onlySums()
	}
	return last.cell(slices.IndexFunc(first.Cells, isFilled)) == "" &&
		!last.Blank() && !slices.ContainsFunc(last.Filled(), func(cell string) bool { return !isFigure(cell) })
}
