package tabular

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// The header is looked for in a sample from the top of the table.
const (
	SampleRows = 100
	SampleSize = 1 << 20
)

// Sample reads the first rows that are not blank, and copies them.
func Sample(next func() (Row, error)) (sample []Row, err error) {
	for size := 0; len(sample) < SampleRows && size < SampleSize; {
		row, err := next()
		if err != nil {
			return sample, err
		}
		if row.Blank() && !row.isLoneEmpty() {
			continue
		}
		row.Cells = slices.Clone(row.Cells)
		sample = append(sample, row)
		for _, cell := range row.Cells {
			size += len(cell)
		}
	}
	return sample, nil
}

// isLoneEmpty reports whether the row is how a CSV of one column spells an empty value.
func (r Row) isLoneEmpty() bool { return r.Raw == `""` }

// fold returns the form in which two spellings of a column's name are equal.
func fold(name string) string { return strings.ToLower(norm.NFC.String(trim(name))) }

// squeeze is a looser fold, under which "Parent ID" is "parent_id".
func squeeze(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || isPadding(r) {
			return -1
		}
		return r
	}, norm.NFKC.String(fold(name)))
}

// Find returns the index of the cell that spells name, or -1.
func Find(cells []string, name string) int {
	if i := slices.Index(cells, name); i >= 0 {
		return i
	}
	for _, form := range []func(string) string{fold, squeeze} {
		want := form(name)
		if i := slices.IndexFunc(cells, func(cell string) bool { return form(cell) == want }); i >= 0 && want != "" {
			return i
		}
	}
	return -1
}

// known returns the names that the header must have.
func (t Table) known() []string {
	if t.ID == "" || slices.Contains(t.Columns, t.ID) {
		return t.Columns
	}
	return append([]string{t.ID}, t.Columns...)
}

// missing returns the known names that row lacks.
func (t Table) missing(row Row) []string {
	return slices.DeleteFunc(slices.Clone(t.known()), func(name string) bool { return Find(row.Cells, name) >= 0 })
}

// Named returns the index of the first row that has every name in ID and
// Columns. It returns -1 if there is none, or if no names are known.
func (t Table) Named(sample []Row) int {
	if len(t.known()) == 0 {
		return -1
	}
	return slices.IndexFunc(sample, func(row Row) bool { return row.Line >= t.HeaderLine && len(t.missing(row)) == 0 })
}

// FindHeader returns the index of the header in a sample that is not empty.
func (t Table) FindHeader(sample []Row) (int, error) {
	if t.HeaderLine > 0 {
		i := slices.IndexFunc(sample, func(row Row) bool { return row.Line == t.HeaderLine })
		if i < 0 {
			return 0, fmt.Errorf("%s:%d: HeaderLine names this line, but no row starts on it", t.File, t.HeaderLine)
		}
		return i, t.require(sample[i])
	}
	if i := t.Named(sample); i >= 0 {
		return i, nil
	}
	if len(t.known()) > 0 {
		return 0, t.require(slices.MinFunc(sample, func(a, b Row) int {
			return 2*(len(t.missing(a))-len(t.missing(b))) + min(len(b.Filled()), 2) - min(len(a.Filled()), 2)
		}))
	}
	return t.unnamedHeader(sample)
}

func (t Table) require(header Row) error {
	missing := t.missing(header)
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%s: no column is named %s; the header seems to be %s",
		t.at(header), strings.ReplaceAll(strings.Trim(fmt.Sprintf("%q", missing), "[]"), `" "`, `" or "`), header)
}

// unnamedHeader finds the header when no names are known. It is the first row,
// unless a later one looks more like it. The rows above that one are skipped if
// they are plainly a title, and anything else is the user's to decide.
func (t Table) unnamedHeader(sample []Row) (int, error) {
	usual, _ := UsualWidth(sample)
	i := slices.IndexFunc(sample, func(row Row) bool { return !isCaption(row, usual) })
	if i < 0 {
		return 0, nil // one column
	}
	if i == 0 {
		// The first row that is fuller than the top one tells.
		j := slices.IndexFunc(sample, func(row Row) bool {
			return len(row.Filled()) > len(sample[0].Filled()) && (t.Sparse || len(row.Cells) == usual)
		})
		if j < 0 || !isNames(sample[j]) {
			return 0, nil
		}
		return 0, t.ambiguous(sample[0], sample[j])
	}
	header, below := sample[i], sample[i+1:]
	followed := slices.ContainsFunc(below, func(row Row) bool { return len(row.Cells) == len(header.Cells) })
	if !t.Sparse && usual == 1 && (!isNames(header) || len(below) > 0 && !followed) {
		return 0, nil // one column, and a ragged row
	}
	apart := header.Line > sample[i-1].Line+1+strings.Count(sample[i-1].Raw, "\n") || isComment(sample[i-1])
	if apart && isNames(header) && len(below) > 0 && !outdoes(below[0], header) {
		return i, nil
	}
	return 0, t.ambiguous(sample[0], header)
}

func (t Table) ambiguous(first, other Row) error {
	return fmt.Errorf("%s: %s may be a title above the header, as line %d fills more columns: %s; "+
		"name a column of the header as the ID, or set HeaderLine to skip the lines above it", t.at(first), first, other.Line, other)
}

// isCaption reports whether a row is a lone text or a comment.
func isCaption(row Row, usual int) bool {
	return len(row.Filled()) <= 1 || isComment(row) && len(row.Cells) != usual
}

func isComment(row Row) bool { return strings.HasPrefix(row.cell(0), "#") }

// isNames reports whether a row could be a header.
func isNames(row Row) bool { return !slices.ContainsFunc(row.Filled(), isFigure) }

// outdoes reports whether row could be a header, and names more columns than above.
func outdoes(row, above Row) bool { return isNames(row) && len(row.Filled()) > len(above.Filled()) }
