package tabular

import "slices"

// looksLikeUnits reports whether the first of the rows has words, and no
// figure, in the columns where the others have figures. It is sure if that row
// has nothing else, not even in the column that starts the next.
func looksLikeUnits(rows []Row) (may, sure bool) {
	if len(rows) < 3 {
		return false, false
	}
	first, others := rows[0], rows[1:]
	sure = first.cell(slices.IndexFunc(others[0].Cells, isFilled)) == ""
	for i := range first.Cells {
		switch cell := first.cell(i); {
		case cell == "":
		case !holdsFigures(others, i):
			sure = false
		case isFigure(cell):
			return false, false
		default:
			may = true
		}
	}
	return may, may && sure
}

// holdsFigures reports whether column i has a figure in most rows, and no word in any.
func holdsFigures(rows []Row, i int) bool {
	figures := 0
	for _, row := range rows {
		if cell := row.cell(i); isFigure(cell) {
			figures++
		} else if cell != "" {
			return false
		}
	}
	return 2*figures > len(rows)
}
