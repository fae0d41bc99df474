package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/waybill/waybill/etl/internal/human"
)

// A printer writes lines that are safe for a terminal, whatever legacy text
// they hold. It keeps the first error.
type printer struct {
	w   io.Writer
	err error
}

func (p *printer) line(format string, args ...any) {
	_, err := io.WriteString(p.w, human.Harmless(fmt.Sprintf(format, args...))+"\n")
	p.err = cmp.Or(p.err, err)
}

// table prints rows in columns. Align has an 'l' or an 'r' for each column.
func (p *printer) table(indent, align string, rows [][]string) {
	widths := make([]int, len(align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], columns(human.Harmless(cell)))
		}
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-columns(human.Harmless(cell)))
			if cells[i] = cell + padding; align[i] == 'r' {
				cells[i] = padding + cell
			}
		}
		p.line("%s%s", indent, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
}

// columns returns how wide a terminal shows text.
func columns(text string) (n int) {
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n += 2
		} else if !unicode.Is(unicode.Mn, r) {
			n++
		}
	}
	return n
}

// section starts a part of the output.
func (p *printer) section(title string) {
	p.line("")
	p.line("%s:", title)
}
