package report_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/etl/report"
)

func TestReadWaivers(t *testing.T) {
	want := etl.Waiver{Token: "w-1", Approver: "Zoë", Reason: "lost"}
	for name, c := range map[string]struct{ sheet, encoding, err string }{
		"as written":      {sheet: "\uFEFFtoken,id,approver,reason\nw-1,'007,Zoë,lost\nw-2,8,,\n"},
		"saved by Excel":  {sheet: "Token;ID;Approver;Reason;Notes\r\nW-1;1,2E+15; Zoë ;lost;x\r\n;;;;\r\nw-2;8\r\nTotal;2;;;\r\n"},
		"in a code page":  {sheet: "token,approver,reason\nw-1,Zo\xeb,lost\n", encoding: "windows-1252"},
		"no reason":       {sheet: "token,approver,reason\nw-1,Zoë,lost\nw-2,Zoë, \n", err: "sheet.csv:3: reason"},
		"no approver":     {sheet: "token,approver,reason\nw-1,,lost\n", err: "sheet.csv:2: approver"},
		"no token":        {sheet: "token,approver,reason\n,Zoë,lost\n", err: "sheet.csv:2: token"},
		"no token column": {sheet: "id,approver,reason\n7,Zoë,lost\n", err: "token"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "sheet.csv")
			must(t, os.WriteFile(path, []byte(c.sheet), 0o600))
			got, err := report.ReadWaivers(t.Context(), path, c.encoding)
			if c.err != "" {
				if err == nil || !strings.Contains(err.Error(), c.err) {
					t.Errorf("got %v, want an error with %q", err, c.err)
				}
				return
			}
			if must(t, err); len(got) != 1 || got[0].Value != want || got[0].Origin.Line != 2 {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestWaiversCanBeSavedAsAWorkbook(t *testing.T) {
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "Signed.xlsx")
	must(t, book.SetSheetRow("Sheet1", "A1", &[]string{"token", "id", "approver", "reason"}))
	must(t, book.SetSheetRow("Sheet1", "A2", &[]string{"w-1", "7", "Zoë", "lost"}))
	must(t, book.SetSheetRow("Sheet1", "A3", &[]string{"w-2", "8"}))
	must(t, book.SaveAs(path))
	got, err := report.ReadWaivers(t.Context(), path, "")
	if must(t, err); len(got) != 1 || got[0].Value != (etl.Waiver{Token: "w-1", Approver: "Zoë", Reason: "lost"}) {
		t.Errorf("got %v", got)
	}
}

func TestEditedWaiverSheetIsKept(t *testing.T) {
	w := transformed(t, judged(etltest.Record("1", "reject", "lost"), etltest.Record("2", "reject", "torn")))
	files, _ := write(t, w, report.WritePage)
	first := files.Waivers
	complete := func(path string) string {
		blank, err := os.ReadFile(path)
		must(t, err)
		sheet := strings.Replace(string(blank), ",,\n", ",Ann,not needed\n", 1)
		must(t, os.WriteFile(path, []byte(sheet), 0o600))
		return sheet
	}
	waive := func(path string) {
		rows, err := report.ReadWaivers(t.Context(), path, "")
		must(t, err)
		_, err = w.Waive(t.Context(), []etl.Waiver{rows[0].Value})
		must(t, err)
	}
	started := complete(first)
	if files, _ = write(t, w, report.Write); files.Waivers != first {
		t.Errorf("the same problems got a second sheet, %s", files.Waivers)
	}

	waive(first)
	files, text := write(t, w, report.WritePage)
	wantTexts(t, text, "Waivers for rows", "1 Ann not needed 1", "complete waivers-2.csv")
	if diff := cmp.Diff([]string{"2"}, columns(t, w, "waivers-2.csv", "id")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	complete(files.Waivers)
	waive(files.Waivers)
	if files, _ = write(t, w, report.WritePage); files.Waivers != "" {
		t.Errorf("nothing needs a waiver, and there is %s", files.Waivers)
	}
	if kept, err := os.ReadFile(first); err != nil || string(kept) != started {
		t.Errorf("the owner's sheet is now %q (%v)", kept, err)
	}
}
