package report

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/xlsxfile"
	"github.com/waybill/waybill/etl"
)

type waiverRow struct {
	Token    string `csv:"token"`
	Entity   string `csv:"entity"`
	ID       string `csv:"id"`
	File     string `csv:"file"`
	Line     string `csv:"line"`
	Outcome  string `csv:"outcome"`
	Rule     string `csv:"rule"`
	Cause    string `csv:"cause"`
	Approver string `csv:"approver"`
	Reason   string `csv:"reason"`
}

// mostFaults is how many bad rows of a waiver sheet are named.
const mostFaults = 10

// ReadWaivers reads a completed waiver sheet, for [etl.Work.Waive].
// It is a CSV file, whose encoding is as in [csvfile.Source], or an xlsx workbook.
//
// The column "token" says which record a row is for, so it does no harm if a
// spreadsheet has damaged the IDs. A row with neither approver nor reason is
// skipped, and one with only one of them is an error.
func ReadWaivers(ctx context.Context, path, encoding string) ([]csvfile.Row[etl.Waiver], error) {
	var rows []csvfile.Row[etl.Waiver]
	var faults []error
	for r, err := range waiverSheet(path, encoding).Records(ctx) {
		if r == nil {
			return nil, err
		}
		text := func(column string) string { return strings.TrimSpace(strings.Join(r.Texts(column), " ")) }
		w := etl.Waiver{Token: strings.ToLower(text("token")), Approver: text("approver"), Reason: text("reason")}
		switch {
		case err != nil:
		case w.Approver == "" && w.Reason == "":
			continue
		case w.Approver == "":
			err = errors.New("approver: it is empty, but a reason is given; fill in both, or neither")
		case w.Reason == "":
			err = errors.New("reason: it is empty, but an approver is given; fill in both, or neither")
		case w.Token == "":
			err = errors.New("token: it is empty; copy the row from the sheet that the report wrote")
		default:
			rows = append(rows, csvfile.Row[etl.Waiver]{Value: w, Origin: r.Origin})
			continue
		}
		// Not wrapped: the mark that rejects one record does not fit a whole sheet.
		if faults = append(faults, fmt.Errorf("%s: %s", r.Origin, err.Error())); len(faults) == mostFaults {
			faults = append(faults, errors.New("later rows were not read"))
			break
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return rows, nil
}

// waiverSheet keeps totals, as such a row has no approver and is skipped anyway.
func waiverSheet(path, encoding string) etl.Source {
	store, key := connector.File(path)
	columns := []string{"token", "approver", "reason"}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".xlsx", ".xlsm", ".xls": // of the last, the reader says how to save it
		return xlsxfile.Source{Store: store, Key: key, Columns: columns, Totals: csvfile.KeepTotals}
	}
	return csvfile.Source{Store: store, Key: key, Columns: columns, Totals: csvfile.KeepTotals, Encoding: encoding, PadShortRows: true}
}
