// Package tabular turns the rows of a table, as people save them, into
// records. It finds the header, and deals with blank, ragged and totals rows
// and with repeated and nameless columns, for every format that has rows.
package tabular

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	// MaxRowSize is the most bytes that one row or record may take in its file.
	MaxRowSize = 16 << 20
	// MaxColumns is the most cells that a row may have, as in a spreadsheet.
	MaxColumns = 16384
)

// A Row is one row of a file.
type Row struct {
	Line  int // where it starts, from 1
	Cells []string
	// Raw is the row as the file spells it, if the file is text.
	Raw string
	// Fault says why the cells are only a guess. It rejects the row.
	Fault error
}

func isPadding(r rune) bool {
	// 0x1A ends files that come from DOS.
	return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' || r == 0 || r == 0x1A
}

func trim(cell string) string {
	if n := len(cell); n > 0 && cell[0]-'!' <= '~'-'!' && cell[n-1]-'!' <= '~'-'!' {
		return cell
	}
	return strings.TrimFunc(cell, isPadding)
}

func isFilled(cell string) bool { return trim(cell) != "" }

// Blank reports whether the row holds nothing but separators and spaces.
func (r Row) Blank() bool { return r.Fault == nil && !slices.ContainsFunc(r.Cells, isFilled) }

// Filled returns the cells that are not blank, trimmed.
func (r Row) Filled() []string {
	var cells []string
	for _, cell := range r.Cells {
		if cell = trim(cell); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

// cell returns cell i, trimmed, or "" if the row has none.
func (r Row) cell(i int) string {
	if i < 0 || i >= len(r.Cells) {
		return ""
	}
	return trim(r.Cells[i])
}

// String quotes the row for a message, and cuts a long one.
func (r Row) String() string {
	const most = 1000
	text := r.Raw
	if text == "" {
		text = strings.Join(r.Filled(), ", ")
	}
	if len(text) > most {
		return fmt.Sprintf("%q and %d more bytes", strings.ToValidUTF8(text[:most], ""), len(text)-most)
	}
	return fmt.Sprintf("%q", text)
}

// UsualWidth returns the commonest number of cells among rows, and how many
// rows have it. Of two that are as common, the one that gets there first wins.
func UsualWidth(rows []Row) (width, count int) {
	counts := map[int]int{}
	for _, row := range rows {
		n := len(row.Cells)
		if counts[n]++; counts[n] > count {
			width, count = n, counts[n]
		}
	}
	return width, count
}

// isFigure reports whether a trimmed cell is a number, an amount or a date.
func isFigure(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsDigit) && !strings.ContainsFunc(cell, unicode.IsLetter)
}
