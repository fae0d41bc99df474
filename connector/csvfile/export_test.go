package csvfile_test

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/sourcetest"
)

func rowsOf(fields []string, records ...*etl.Record) etl.Rows {
	return etl.Rows{Fields: fields, Loaded: func(yield func(*etl.Result, error) bool) {
		result := &etl.Result{Outcome: etl.Planned}
		for _, result.Record = range records {
			if !yield(result, nil) {
				return
			}
		}
	}}
}

func TestExportWritesChosenColumns(t *testing.T) {
	one := etl.Row("1", []string{"a", "b"}, []string{"=1+1", "x,|y"})
	one.Path = etl.Path{"p", "q"}
	two := &etl.Record{ID: "2"}
	two.SetText("c", "m", "n")
	two.Set("a", etl.Integer(-5))
	for want, export := range map[string]csvfile.Export{
		"a,b,c\n=1+1,\"x,|y\",\n-5,,m|n\n": {},
		"C;b\n;x,|y\nm+n;\n":               {Columns: []string{"C", "b"}, Separator: ';', Join: "+"},
		"ID,at,A\n1,/p/q,=1+1\n2,,-5\n":    {Columns: []string{"a"}, Headers: map[string]string{"a": "A"}, IDColumn: "ID", PathColumn: "at"},
		"c\n\"\"\nm|n\n":                   {Columns: []string{"c"}},
	} {
		var got strings.Builder
		if err := export.Export(t.Context(), &got, rowsOf([]string{"a", "b", "c"}, one, two)); err != nil || got.String() != want {
			t.Errorf("got %q, %v; want %q", got.String(), err, want)
		}
	}
}

func TestExportRefusesTwoColumnsOfOneName(t *testing.T) {
	if err := (csvfile.Export{IDColumn: "id"}).Export(t.Context(), io.Discard, rowsOf([]string{"id"})); err == nil {
		t.Error("no error")
	}
}

func TestCheckRejectsValuesThatJoiningWouldGarble(t *testing.T) {
	for _, c := range []struct {
		export csvfile.Export
		values []string
		ok     bool
	}{
		{csvfile.Export{}, []string{"a|b"}, true},
		{csvfile.Export{}, []string{"a|b", "c"}, false},
		{csvfile.Export{Join: ";"}, []string{"a|b", "c"}, true},
		{csvfile.Export{Join: "||"}, []string{"a|", "c"}, false},
		{csvfile.Export{Columns: []string{"other"}}, []string{"a|b", "c"}, true},
		{csvfile.Export{Columns: []string{"TAGS"}}, []string{"a|b", "c"}, false},
	} {
		r := &etl.Record{}
		r.SetText("tags", c.values...)
		if err := c.export.Check(r); (err == nil) != c.ok {
			t.Errorf("%+v, %q: got %v", c.export, c.values, err)
		}
	}
}

func TestExportKeepsEveryValue(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		names := []string{"a", "b", "c"}[:rapid.IntRange(1, 3).Draw(rt, "width")]
		value := rapid.StringOf(rapid.RuneFrom([]rune("x\"\n,;§ ='")))
		want := rapid.SliceOf(rapid.SliceOfN(value, len(names), len(names))).Draw(rt, "rows")
		var records []*etl.Record
		for _, row := range want {
			records = append(records, etl.Row("", names, row))
		}
		export := csvfile.Export{Separator: rapid.SampledFrom([]rune(",;§")).Draw(rt, "separator")}
		var file strings.Builder
		if err := export.Export(t.Context(), &file, rowsOf(names, records...)); err != nil {
			rt.Fatal(err)
		}
		reader := csv.NewReader(strings.NewReader(file.String()))
		reader.Comma = export.Separator
		if got, err := reader.ReadAll(); err != nil || !slices.EqualFunc(got[1:], want, slices.Equal) {
			rt.Fatalf("%q reads as %q, %v", file.String(), got, err)
		}
	})
}

func TestExportConforms(t *testing.T) {
	connectortest.Exporter(t, csvfile.Export{Store: connector.Dir(t.TempDir()), Key: "out.csv", IDColumn: "id"})
}

func BenchmarkExport(b *testing.B) {
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("field", i))
	}
	r := etl.Row("1", names, slices.Repeat([]string{"some plain words"}, len(names)))
	rows := rowsOf(names, slices.Repeat([]*etl.Record{r}, sourcetest.Rows)...)
	b.ReportAllocs()
	for b.Loop() {
		if err := (csvfile.Export{}).Export(b.Context(), io.Discard, rows); err != nil {
			b.Fatal(err)
		}
	}
}
