// Package workbook writes tags as the Excel file that Tag Creator, of ACS AEM
// Commons, imports. It stands apart from package aem, so that only programs
// which need it link the Excel library.
package workbook

import (
	"context"
	"io"
	"regexp"

	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/connector/aem/internal/tags"
	"github.com/waybill/waybill/etl"
)

// escapeLike finds text that a reader of xlsx would decode, as "_x0041_" to "A".
var escapeLike = regexp.MustCompile(`_x[[:xdigit:]]{4}`)

// Tags exports the rows of aem.TagCSV as the only sheet of an xlsx file.
// Every cell is a string, so no title is ever taken for a formula or a number.
type Tags struct {
	Store etl.Store
	Key   string
}

// Target implements [etl.Exporter].
func (t Tags) Target() (etl.Store, string) { return t.Store, t.Key }

// Check implements [etl.Checker].
func (Tags) Check(r *etl.Record) error { return tags.Check(r) }

// Export implements [etl.Exporter].
func (Tags) Export(_ context.Context, w io.Writer, rows etl.Rows) error {
	root, err := tags.Gather(rows)
	if err != nil {
		return err
	}
	book := excelize.NewFile()
	defer book.Close()
	sheet, line := book.GetSheetName(0), 0
	for path := range root.Walk() {
		line++
		first, err := excelize.CoordinatesToCellName(1, line)
		if err != nil {
			return err
		}
		cells := tags.Row(path)
		for i := range cells {
			cells[i] = escapeLike.ReplaceAllString(cells[i], "_x005F$0")
		}
		if err := book.SetSheetRow(sheet, first, &cells); err != nil {
			return err
		}
	}
	return book.Write(w)
}
