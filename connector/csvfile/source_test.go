package csvfile_test

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/sourcetest"
)

func utf16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func TestSavedFormsReadLikeTheCleanFile(t *testing.T) {
	const clean = "id,title\n1,\"Café, \"\"x\"\"\"\n2,\"a\nb\"\n"
	with := func(sep string) string {
		return strings.NewReplacer("id,", "id"+sep, "1,", "1"+sep, "2,", "2"+sep).Replace(clean)
	}
	for name, data := range map[string]string{
		"clean":                clean,
		"BOM and quoted name":  "\uFEFF\"id\"" + clean[2:],
		"UTF-16LE":             utf16(with("\t"), unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":             utf16(clean, unicode.BigEndian, unicode.UseBOM),
		"semicolons":           with(";"),
		"pipes":                with("|"),
		"sep line":             "sep=§\r\n" + with("§"),
		"space after commas":   with(", "),
		"aligned":              with(",   "),
		"CR":                   strings.ReplaceAll(clean, "\n", "\r"),
		"CRLF":                 strings.ReplaceAll(clean, "\n", "\r\n"),
		"mixed line ends":      strings.Replace(strings.Replace(clean, "\n2", "\r2", 1), "\n", "\r\n", 1),
		"no last line end":     strings.TrimSuffix(clean, "\n"),
		"blank rows":           "\n ,\n" + strings.Replace(clean, "\n2", "\n  \n,\n\"\",\"\"\n2", 1) + ",,\n\x1a",
		"padded names":         " id\u00a0,title " + clean[8:],
		"all end in a comma":   strings.NewReplacer("title", "title,", "\"\n", "\",\n").Replace(clean),
		"rows end in a comma":  strings.ReplaceAll(clean, "\"\n", "\",\n"),
		"header ends in comma": strings.Replace(clean, "title", "title,,", 1),
	} {
		t.Run(name, func(t *testing.T) {
			for _, store := range []etl.Store{sourcetest.Store(data), sourcetest.Trickle(data)} {
				for _, id := range []string{"", "id"} {
					sourcetest.Expect(t, csvfile.Source{Store: store, Key: "f", ID: id}, `… #1 id=1 title=Café, "x"`, "… #2 id=2 title=a\nb")
				}
			}
		})
	}
}

type sourceCase struct {
	name, data string
	source     csvfile.Source
	want       []string
}

func run(t *testing.T, cases []sourceCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.source.Store, c.source.Key = sourcetest.Store(c.data), "f"
			sourcetest.Expect(t, c.source, c.want...)
		})
	}
}

var byID, byNumber = csvfile.Source{ID: "id"}, csvfile.Source{}

func TestEncodingIsNeverGuessed(t *testing.T) {
	bare := utf16("id\n1\n", unicode.LittleEndian, unicode.IgnoreBOM)
	run(t, []sourceCase{
		{"undeclared", "id,t\n1,é\xE9\n", byID, []string{"error: f:2: character 4 is the byte 0xE9, …Encoding…"}},
		{"cut character", "id,t\n1,\xC3", byID, []string{"error: f:2: character 3 …"}},
		{"late", "id\n" + strings.Repeat(" \n", 600_000) + "\xE9", byID, []string{"error: f:600002: …"}},
		{"declared", "id,t\n1,caf\xE9\x92\n", csvfile.Source{Encoding: "Windows-1252"}, []string{"2 #1 id=1 t=café’"}},
		{"mark over declaration", "\uFEFFid\né\n", csvfile.Source{Encoding: "latin1"}, []string{"2 #1 id=é"}},
		{"unassigned byte", "id\n\x81\n", csvfile.Source{Encoding: "cp1252"}, []string{"error: f:2: character 1 is not valid windows-1252…"}},
		{"unknown name", "id\n", csvfile.Source{Encoding: "klingon"}, []string{`error: f: the encoding "klingon" is not known…`}},
		{"UTF-16 without a mark", bare, byID, []string{"error: f:1: …UTF-16…Encoding…"}},
		{"UTF-16 declared", bare, csvfile.Source{Encoding: "utf-16le"}, []string{"2 #1 id=1"}},
		{"a workbook", "PK\x03\x04\x14\x00", byID, []string{"error: f is a workbook or an archive…"}},
		{"compressed", "\x1f\x8b\x08", byID, []string{"error: f is a workbook or an archive…"}},
		{"earlier loss", "id\n\uFFFD\n", byNumber, []string{"warning: f:2: …U+FFFD…", "2 #1 id=\uFFFD"}},
	})
}

func TestHeaderIsFound(t *testing.T) {
	run(t, []sourceCase{
		{"by name under a title", "Assets, 2024\nID;Parent Id;x\n7;1,5;a\n", csvfile.Source{ID: "id", Columns: []string{"parent_id"}},
			[]string{`warning: f:1: skipped "Assets, 2024"…`, "3 #7 id=7 parent_id=1,5 x=a"}},
		{"under a title and a gap", "Report,\n,\nid,t\n7,a\n", byNumber, []string{"warning: f:1: skipped…", "4 #1 id=7 t=a"}},
		{"under comments", "# made today\n# by us\nid,t\n7,a\n", byNumber, []string{"warning: f:1:…", "warning: f:2:…", "4 #1 id=7 t=a"}},
		{"a name that starts with #", "#,t\n7,a\n", byNumber, []string{"2 #1 #=7 t=a"}},
		{"not under what may be a header", "Report,\nid,t\n7,a\n", byNumber, []string{"error: f:1: …title…HeaderLine…"}},
		{"not under group names", "Item,,Price\nid,t,net\n7,a,1\n", byNumber, []string{"error: f:1: …title…HeaderLine…"}},
		{"not under a title with a comma", "Report, May\n\nid,t,n\n7,a,1\n", byNumber, []string{"error: f:1: …title…HeaderLine…"}},
		{"not under details", "Made,2024-01-31,\nBy,us,\nid,t,n\n7,a,1\n", byNumber, []string{"error: f:1: …line 3…HeaderLine…"}},
		{"by line", "\"Report\nx,y\nid,t\n7,a\n", csvfile.Source{HeaderLine: 3}, []string{"4 #1 id=7 t=a"}},
		{"not past the end", "id\n", csvfile.Source{HeaderLine: 5}, []string{"error: f: HeaderLine is 5…"}},
		{"given", "7;a\n", csvfile.Source{ID: "id", Header: []string{"id", "t"}}, []string{"1 #7 id=7 t=a"}},
		{"missing", "Report\nkey;t\n7;a\n", byID, []string{`error: f:2: no column is named "id"; the header seems to be "key;t"`}},
		{"perhaps absent", "7,a\n8,b\n", byNumber, []string{"warning: f:1: …Header…", "2 #1 7=8 a=b"}},
		{"a name with a comma", "\"a, b\",c\n1, 2\n", byNumber, []string{"2 #1 a, b=1 c= 2"}},
		{"one column", "id\na;b\nc\nd\n", byNumber, []string{"2 #1 id=a;b", "3 #2 id=c", "4 #3 id=d"}},
		{"two separators", "a;b,c\n1;2,3\n", byNumber, []string{"error: f: both ',' and ';' …Separator…"}},
		{"lists in a column", "id,t\n1,a|b|c\n2,d|e|f\n", byNumber, []string{"2 #1 id=1 t=a|b|c", "3 #2 id=2 t=d|e|f"}},
		{"again further down", "id,t\n1,a\n\uFEFFid,t\n2,b\n", byNumber, []string{"2 #1 id=1 t=a", "warning: f:3: skipped a repeat…", "4 #2 id=2 t=b"}},
		{"units", "id,kg\n,kg\na,1\nb,2\n", byNumber, []string{"2 #1 rejected: …units…", "3 #2 id=a kg=1", "4 #3 id=b kg=2"}},
		{"units or a record", "id,kg\nx,n/a\na,1\nb,2\n", byNumber, []string{"warning: f:2: …units…", "2 #1 id=x kg=n/a", "3 …", "4 …"}},
		{"one column of lists", "t\na|b\nc|d\n", csvfile.Source{HeaderLine: 1}, []string{"2 #1 t=a|b", "3 #2 t=c|d"}},
		{"empty file", "\uFEFF\n,,\n", byID, []string{"error: f is empty…"}},
		{"no rows", "id,t\n", byID, []string{`warning: f has a header but no rows: "id,t"`}},
	})
}

func TestNoValueIsLost(t *testing.T) {
	long := strings.Repeat("x\n", 600_000)
	run(t, []sourceCase{
		{"repeated columns", "id,subject, Subject,,\n1,a,b,,\n2,,c,,\n3,,,,\n", byID, []string{"2 #1 id=1 subject=[a|b]", "3 #2 id=2 subject=c", "4 #3 id=3 subject=[]"}},
		{"nameless column", "id,,t\n1,x,a\n", byID, []string{`warning: f:2: …"column 2"`, "2 #1 id=1 t=a column 2=x"}},
		{"values are exact", "id,n,t\n 010 , 1.10,=1+1\u00a0\n", byID, []string{"2 #010 id= 010  n= 1.10 t==1+1\u00a0"}},
		{"inch marks", "id,t,u\n1,12\" disc,\"a\nb\"\n2, \"x\" y,\n", byID, []string{"2 #1 id=1 t=12\" disc u=a\nb", `4 #2 id=2 t= "x" y u=`}},
		{"a quotation between tabs", "id\tt\tu\n1\t\"Big\" Ben\t\"a\tb\"\n2\t\"Big\tc\n", byID, []string{"2 #1 id=1 t=\"Big\" Ben u=a\tb", "3 #2 rejected: the quote…"}},
		{"a long cell", "id,t\n1,\"" + long + "\"\n2,b\n", byID, []string{"2 #1 id=1 t=" + long, "600003 #2 id=2 t=b"}},
		{"a lone empty value", "t\na\n\"\"\n\nb\n", byNumber, []string{"2 #1 t=a", "3 #2 t=", "5 #3 t=b"}},
	})
}

func TestBadRowIsRejectedAlone(t *testing.T) {
	run(t, []sourceCase{
		{"ragged", "id,t,file\n1,Red, large,a.jpg\n2,b\n3,c,d\n4,Red, large,\n", byID,
			[]string{`2 #1 rejected: the row has 4 columns…"1,Red, large,a.jpg"`, `3 #2 rejected: …PadShortRows: "2,b"`, "4 #3 id=3 t=c file=d", "5 #4 rejected: …"}},
		{"slipped into a trailing column", "id,t,\n1,a,b\n2,c\n3,d\n", byID, []string{"2 #1 rejected: …", "3 #2 id=2 t=c", "4 #3 id=3 t=d"}},
		{"padded on request", "id,t\n1\n", csvfile.Source{ID: "id", PadShortRows: true}, []string{"2 #1 id=1 t="}},
		{"quote never closed", "id,t\n1,\"Big\n2,b\n", byID, []string{"2 #1 rejected: the quote that opens column 2 is not closed…", "3 #2 id=2 t=b"}},
		{"quote closed by a later row", "id,t\n1,\"Big\n2,\"b\"\n", byID, []string{"2 #1 rejected: the quote…", "3 #2 id=2 t=b"}},
		{"rounded IDs", "id;t\n1.23457E+15;a\n1,2E+11;b\n891e3;c\n", byID, []string{"2 #1.23457E+15 rejected: id: …rounded…", "3 … rejected: …", "4 #891e3 id=891e3 t=c"}},
	})
}

func TestTotalsAreNeitherLoadedNorDroppedInSilence(t *testing.T) {
	const data, first = "id,t,n\na,x,1\n", "2 #a id=a t=x n=1"
	run(t, []sourceCase{
		{"rejected", data + "Grand Total:,,1\n", byID, []string{first, "3 … rejected: the row looks like a total…Totals…"}},
		{"of a group", data + "Total Europe,,1\nAsia Total,,1\nb,y,2\n", byID, []string{first, "warning: f:3: …totals row", "3 …", "warning: f:4: …totals row", "4 …", "5 …"}},
		{"above a footer", data + ",,1\nEnd of report,,\nPage 1\n", byNumber, []string{"2 …", "3 …", "4 …", "5 #4 rejected: …", "warning: f:3: …totals row"}},
		{"a name that starts alike", data + "Total Recall,film,1\n", byID, []string{first, "3 #Total Recall …"}},
		{"in another column", data + ",SUMME,1\n", byID, []string{first, "3 # rejected: …total…"}},
		{"excluded", data + "Total,1\n", csvfile.Source{ID: "id", Totals: csvfile.ExcludeTotals}, []string{first, "3 #Total excluded: a totals row"}},
		{"kept", data + "Total,,1\n", csvfile.Source{ID: "id", Totals: csvfile.KeepTotals}, []string{first, "3 #Total id=Total t= n=1"}},
		{"a firm of that name", data + "Total,France,1\n", byID, []string{first, "warning: f:3: …totals row", "3 #Total id=Total t=France n=1"}},
		{"a value of that name", data + "7,Total,1\n", byID, []string{first, "3 #7 id=7 t=Total n=1"}},
		{"a longer label", data + "Total sales,,1\n", byID, []string{first, "warning: f:3: …totals row", "3 #Total sales …"}},
		{"no label", data + ",,1\n", byNumber, []string{"2 …", "3 #2 …", "warning: f:3: …totals row"}},
	})
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"id,t\n1,", "x", "error: f:2: the record is longer than 16 MiB…"},
		{"id,t\n1,\"", "x\n", "error: f:2: …16 MiB…quote…"},
		{"id,t\n1" + strings.Repeat(",", 16384), "\n", "error: f:2: the row has more than 16384 columns…"},
	} {
		sourcetest.Expect(t, csvfile.Source{Store: sourcetest.Endless(c[0], c[1]), Key: "f"}, c[2])
	}
}

func TestSourceConforms(t *testing.T) {
	connectortest.Source(t, csvfile.Source{Store: sourcetest.Store("id,t\n1,a\n2\n3,c\n"), Key: "f", ID: "id"})
}

// FuzzSource also holds the source to encoding/csv, for any rows that it reads.
func FuzzSource(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"x\"\"\ny\"\n", "sep=;\nT\n\nid;;id\n1;\"a\nTotal;2", "\xFF\xFEa\x00", "a, b\r\"c\" ,d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		sourcetest.Sound(t, csvfile.Source{Store: sourcetest.Store(data), Key: "f"})
		sourcetest.Sound(t, csvfile.Source{Store: sourcetest.Store(data), Key: "f", ID: "id"})

		data = "first,row\n" + strings.NewReplacer("\r", "", "\uFFFD", "").Replace(strings.ToValidUTF8(data, ""))
		want, err := csv.NewReader(strings.NewReader(data)).ReadAll()
		if err != nil {
			return
		}
		want = slices.DeleteFunc(want, func(row []string) bool {
			return strings.TrimSpace(strings.NewReplacer("\x00", "", "\x1a", "", "\uFEFF", "", "\u200B", "").Replace(row[0]+row[1])) == ""
		})
		var got [][]string
		source := csvfile.Source{Store: sourcetest.Store(data), Key: "f", Separator: ',', Header: []string{"column one", "column two"}, Totals: csvfile.KeepTotals}
		for r, err := range source.Records(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, []string{r.Get("column one"), r.Get("column two")})
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q, and encoding/csv %q", got, want)
		}
	})
}

func BenchmarkSource(b *testing.B) {
	sourcetest.Benchmark(b, func(w io.Writer) {
		fmt.Fprint(w, "id")
		for i := range 19 {
			fmt.Fprint(w, ",field", i)
		}
		rest := strings.Repeat(",some plain words", 19)
		for i := range sourcetest.Rows {
			fmt.Fprint(w, "\n", i, rest)
		}
	}, func(store etl.Store) etl.Source { return csvfile.Source{Store: store, Key: "f", ID: "id"} })
}
