package xlsxfile_test

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/xlsxfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/sourcetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// saved returns a workbook as another program writes it.
func saved(t testing.TB, edit func(*excelize.File)) etl.Store {
	book := excelize.NewFile()
	edit(book)
	file, err := book.WriteToBuffer()
	must(t, err)
	return sourcetest.Store(file.String())
}

func fill(t testing.TB, book *excelize.File, sheet string, rows ...[]any) {
	_, err := book.NewSheet(sheet)
	must(t, err)
	for i, row := range rows {
		must(t, book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &row))
	}
}

// pack writes a workbook of one sheet from the XML of its rows and its shared texts.
func pack(w io.Writer, rows, texts func(io.Writer)) {
	archive := zip.NewWriter(w)
	defer archive.Close()
	add := func(name, start string, body func(io.Writer), end string) {
		part, _ := archive.Create(name)
		fmt.Fprint(part, start)
		body(part)
		fmt.Fprint(part, end)
	}
	add("_rels/.rels", "<r>", text(`<l Id="1" Type="x/officeDocument" Target="/xl/book.xml"/>`), "</r>")
	add("xl/_rels/book.xml.rels", "<r>", text(`<l Id="1" Type="x/worksheet" Target="s.xml"/><l Id="2" Type="x/sharedStrings" Target="t.xml"/>`), "</r>")
	add("xl/book.xml", "<workbook>", text(`<sheet name="s" r:id="1"/>`), "</workbook>")
	add("xl/s.xml", "<worksheet><sheetData>", rows, "</sheetData></worksheet>")
	add("xl/t.xml", "<sst>", texts, "</sst>")
}

func text(s string) func(io.Writer) { return func(w io.Writer) { fmt.Fprint(w, s) } }

// packed returns a workbook with the header "a" above rows.
func packed(rows, texts string) string {
	var file strings.Builder
	pack(&file, text(`<row><c t="inlineStr"><is><t>a</t></is></c></row>`+rows), text(texts))
	return file.String()
}

func TestNumbersAreSpelledByTheirFormat(t *testing.T) {
	for _, c := range []struct {
		value    float64
		format   string
		from1904 bool
		want     string
	}{
		{4006381333931, "", false, "4006381333931"},
		{0.30000000000000004, "", false, "0.3"},
		{1e-7, "0.00E+00", false, "0.0000001"},
		{-1234.5, `#,##0 "days";[Red]\-#,##0\ \d`, false, "-1234.5"},
		{0.15, "0%", false, "0.15"},
		{42, "00000", false, "00042"},
		{44289, "dd/mm/yy", false, "2021-04-03"},
		{42827, "[$-409]mmm", true, "2021-04-03"},
		{44289.75, "yyyy-mm-dd", false, "2021-04-03T18:00:00"},
		{44289.99999999999, "d.m.yyyy h:mm", false, "2021-04-04T00:00:00"},
		{59, "d/m/y", false, "1900-02-28"},
		{61, "d/m/y", false, "1900-03-01"},
		{0.5, "h:mm AM/PM", false, "12:00:00"},
		{1.5, "[h]:mm", false, "36:00:00"},
		{44289.5, "h:mm", false, "2021-04-03T12:00:00"},
	} {
		store := saved(t, func(book *excelize.File) {
			fill(t, book, "Sheet1", []any{"a"}, []any{c.value})
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(cmp.Or(c.format, "General"))})
			must(t, err)
			must(t, book.SetCellStyle("Sheet1", "A2", "A2", style))
			must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &c.from1904}))
		})
		sourcetest.Expect(t, xlsxfile.Source{Store: store, Key: "f"}, "2 #1 a="+c.want)
	}
}

func TestCellsAreRead(t *testing.T) {
	const texts = `<si><r><t>ri</t></r><r><t>ch</t></r><rPh><t>aid</t></rPh></si><si><t>a_x000D_&#10;b_x005F_x000D_</t></si>`
	long := strings.Repeat("x", 40_000)
	for cell, want := range map[string][]string{
		`<c t="s"><v>0</v></c>`:                               {"2 #rich a=rich"},
		`<c t="s"><v>1</v></c>`:                               {"2 #… a=a\nb_x000D_"},
		`<c t="s"><v>2</v></c>`:                               {"error: f is damaged…"},
		`<c t="inlineStr"><is><t>` + long + `</t></is></c>`:   {"2 #… a=" + long},
		`<x:c t="b"><x:v>1</x:v></x:c>`:                       {"2 #true a=true"},
		`<c><f>1+1</f><v>2</v></c>`:                           {"2 #2 a=2"},
		`<c><f>1+1</f><v/></c>`:                               {"2 # rejected: the formula in column 1 has no saved result…"},
		`<c t="e"><v>#N/A</v></c>`:                            {"warning: …#N/A…", "2 ##N/A a=#N/A"},
		`<c><v>9007199254740993</v></c>`:                      {"2 #9007199254740993 a=9007199254740993"},
		`<c><v>1234567890123450</v></c>`:                      {"2 #1.23456789012345E+15 rejected: …rounded…"},
		`<c><v>1</v></c><c r="C2"><v>2</v></c>`:               {`warning: …"column 3"`, "2 #1 a=1 column 3=2"},
		`<c><v>1</v></c></row><mergeCell ref="A2:A3"/><row> `: {"warning: f: the cells A2:A3 are merged…", "2 #1 a=1"},
	} {
		sourcetest.Expect(t, xlsxfile.Source{Store: sourcetest.Store(packed("<row>"+cell+"</row>", texts)), Key: "f", ID: "a"}, want...)
	}
}

func TestTableIsFound(t *testing.T) {
	store := saved(t, func(book *excelize.File) {
		fill(t, book, "Notes", []any{"Made today"})
		fill(t, book, "Items", []any{"Report"}, nil, []any{nil, "ID", "at"}, []any{nil, 7, time.Date(2021, 4, 3, 9, 0, 0, 0, time.UTC)}, []any{nil, "Total", 1})
		fill(t, book, "Units", []any{"unit", "name"}, []any{"ea"})
	})
	items := []string{"warning: f[Items]:1: skipped…", "4 #7 id=7 at=2021-04-03T09:00:00", "5 #Total rejected: …"}
	sourcetest.Expect(t, xlsxfile.Source{Store: store, Key: "f", ID: "id"}, append([]string{`warning: f: read the sheet "Items", and not "Notes" "Units"`}, items...)...)
	sourcetest.Expect(t, xlsxfile.Source{Store: store, Key: "f", ID: "id", Sheet: "items", HeaderLine: 3}, items[1:]...)
	sourcetest.Expect(t, xlsxfile.Source{Store: store, Key: "f", Sheet: "Units"}, "2 #1 unit=ea name=")
	sourcetest.Expect(t, xlsxfile.Source{Store: store, Key: "f"}, `error: f has several sheets…["Items" "Units"]`)
	sourcetest.Expect(t, xlsxfile.Source{Store: store, Key: "f", Sheet: "x"}, `error: f has no sheet "x"…`)
}

func TestBadFileIsRefused(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	good := packed("", "")
	var noise strings.Builder // keeps a part from packing too well
	for i := range 100_000 {
		fmt.Fprint(&noise, i*i)
	}
	for _, c := range [][2]string{
		{"", "f is empty…"},
		{"id,t\n", "f is not an .xlsx workbook…"},
		{"\xD0\xCF\x11\xE0", "f is an old .xls workbook, or has a password…"},
		{good[:len(good)-30], "…cut off…"},
		{packed("<row><c>", ""), "f is damaged…"},
		{packed(strings.Repeat(" ", 17<<20), ""), "…more than 200 times its size…"},
		{packed("<row>"+noise.String()+strings.Repeat(" ", 16<<20), ""), "…longer than 16 MiB…"},
		{packed("<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 100)+"</row>", "<si><t>"+noise.String()+"</t></si>"), "f:2: …longer than 16 MiB…"},
		{packed(`<row><c r="ZZZZZZZZZZZZZZZZ2"/></row>`, ""), "f:2: …16384 columns…"},
	} {
		sourcetest.Expect(t, xlsxfile.Source{Store: sourcetest.Store(c[0]), Key: "f"}, "error: "+c[1])
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestSourceConforms(t *testing.T) {
	connectortest.Source(t, xlsxfile.Source{Store: sourcetest.Store(packed("<row><c><v>1</v></c></row><row><c><v>2</v></c></row>", "")), Key: "f"})
}

func FuzzSource(f *testing.F) {
	f.Add(`<row r="2"><c r="B2" t="s"><v>0</v></c><c s="1"><f>A1</f><v>1e20</v></c></row>`, `<si><t>_xD83D_</t></si>`, []byte(packed("", "")))
	f.Fuzz(func(t *testing.T, rows, texts string, file []byte) {
		sourcetest.Sound(t, xlsxfile.Source{Store: sourcetest.Store(packed(rows, texts)), Key: "f"})
		sourcetest.Sound(t, xlsxfile.Source{Store: sourcetest.Store(string(file)), Key: "f"})
	})
}

// BenchmarkSource has a distinct text of 24 bytes in each row, which is what takes memory.
func BenchmarkSource(b *testing.B) {
	sourcetest.Benchmark(b, func(w io.Writer) {
		pack(w, func(w io.Writer) {
			for i := range sourcetest.Rows {
				fmt.Fprintf(w, `<row r="%[1]d"><c r="A%[1]d"><v>%[1]d</v></c><c r="B%[1]d" t="s"><v>%d</v></c><c r="C%[1]d"><v>12.5</v></c></row>`, i+1, i)
			}
		}, func(w io.Writer) {
			for i := range sourcetest.Rows {
				fmt.Fprintf(w, "<si><t>some plain words %07d</t></si>", i)
			}
		})
	}, func(store etl.Store) etl.Source {
		return xlsxfile.Source{Store: store, Key: "f", ID: "id", Header: []string{"id", "title", "price"}}
	})
}
