package report_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/etl/report"
)

func TestCellsSurviveASpreadsheet(t *testing.T) {
	plain := []string{"tea", "0", "42", "-5", "0.5", "-1234.50", "123456789012345", "2021-03-04", "3 cups", "a,\"b\"\nc", "Größe"}
	guarded := []string{
		"=1+1", "+49 30", "-2+3", "-", "@SUM(A1)", " =1", "\t1", "\u200b=1", "＝1", "'quoted",
		"007", "-007", "00.5", "1234567890123456", "12E3",
	}
	var records []*etl.Record
	var want []string
	for i, text := range append(plain, guarded...) {
		if records = append(records, etltest.Record(strconv.Itoa(i), "=name", text)); i >= len(plain) {
			text = "'" + text
		}
		want = append(want, text)
	}
	w := transformed(t, judged(records...))
	write(t, w, report.Write)
	if diff := cmp.Diff(want, columns(t, w, "extracted-rows.csv", "'=name")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestIDsSurviveASpreadsheet(t *testing.T) {
	want := []string{"7", "A-1", "12345678901", "'123456789012", "'007", "'1.10", "'3-4", "'1/2"}
	var records []*etl.Record
	for _, id := range want {
		records = append(records, etltest.Record(strings.TrimPrefix(id, "'"), "reject", "no"))
	}
	w := transformed(t, judged(records...))
	write(t, w, report.WritePage)
	if diff := cmp.Diff(want, columns(t, w, "rejections.csv", "id")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLongCellIsCutOpenly(t *testing.T) {
	fits := strings.Repeat("é", 32767)
	w := transformed(t, judged(etltest.Record("1", "text", fits), etltest.Record("2", "text", strings.Repeat("😀", 20_000))))
	_, text := write(t, w, report.Write)
	wantTexts(t, text, "cut and marked: 1 value")
	cells := columns(t, w, "extracted-rows.csv", "text")
	if cells[0] != fits {
		t.Error("a value that fits was changed")
	}
	if units := len(utf16.Encode([]rune(cells[1]))); units > 32767 || !strings.HasSuffix(cells[1], "[cut: the dataset holds 3,667 more characters]") {
		t.Errorf("the long value has %d units, and ends in %q", units, cells[1][len(cells[1])-60:])
	}
}

func TestRowsPastASheetGoOnInASecondFile(t *testing.T) {
	t.Parallel()
	const records, fields = 1 << 14, 64
	names := make([]string, fields)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	w := transformed(t, etl.Entity{
		Name: "rows", Source: numbered(records, func(id string, _ int) *etl.Record { return etltest.Record(id) }),
		Rules: []etl.Rule{etl.Func("fill", func(_ context.Context, r *etl.Record) error {
			for _, name := range names {
				r.SetText(name, "x")
			}
			return nil
		})},
	})
	_, text := write(t, w, report.Write)
	wantTexts(t, text, "changes.csv 1,048,575", "changes.part2.csv 1 ")
	if diff := cmp.Diff([]string{"16383 63"}, columns(t, w, "changes.part2.csv", "id", "field")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
