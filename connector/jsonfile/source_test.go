package jsonfile_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/jsonfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/sourcetest"
)

func TestNestingIsFlattenedWithoutLoss(t *testing.T) {
	for record, want := range map[string]string{
		`{"n": 1.10, "big": 12345678901234567890, "e": 1E+2, "ok": true}`: "n=1.10 big=12345678901234567890 e=1E+2 ok=true",
		`{"a": null, "b": "", "c": [], "d": {}}`:                          "a=[] b= c=[] d=[]",
		`{"a": {"b": {"c": "\u00e9\ud83d\ude00"}}}`:                       "a.b.c=é😀",
		`{"a": [1, null, 3]}`:                                             "a=[1||3]",
		`{"a": [{"x": 1}, {"y": 2}, 3]}`:                                  "a.1.x=1 a.2.y=2 a.3=3",
		`{"a": [[1, 2], [3]]}`:                                            "a.1=[1|2] a.2=3",
		`{"a": 1, "A": 2, "a": 3}`:                                        "a=[1|3] A=2",
		`{"a.b": 1, "a": {"b": 2}}`:                                       "a.b=1 a.b (2)=2",
		`"text"`:                                                          "value=text",
		`[1, 2]`:                                                          "value=[1|2]",
	} {
		sourcetest.Expect(t, jsonfile.Source{Store: sourcetest.Store("[" + record + "]"), Key: "f"}, "1 #1 "+want)
	}
}

func TestRecordsAreFound(t *testing.T) {
	for _, c := range []struct {
		name, data, id, path string
		want                 []string
	}{
		{"array", "\uFEFF[\r\n{\"ID\": 7},\r\n\r\n {\"ID\": 8}]", "id", "", []string{"2 #7 id=7", "4 #8 id=8"}},
		{"lines", "{\"a\":1}\n \n{\"a\":[{\"b\":2}]}", "", "", []string{"1 #1 a=1", "3 #2 a.1.b=2"}},
		{"one after another", "{\n\"a\":1\n}\n{\n\"a\":2\n}", "", "", []string{"1 #1 a=1", "4 #2 a=2"}},
		{"one object", `{"id":7,"files":[{"a":1}]}`, "id", "", []string{"1 #7 id=7 files.1.a=1"}},
		{"a bare wrapper", `{"data":{"items":[{"a":1}]}}`, "", "", []string{"1 #1 a=1"}},
		{"a wrapper without the ID", `{"count":1,"items":[{"id":7}]}`, "id", "", []string{`warning: f: skipped "count"…`, "1 #7 id=7"}},
		{"a wrapper or a record", `{"count":1,"items":[{"id":7}]}`, "", "", []string{`error: f is one object …set Path to "items", or to "."…`}},
		{"the ID at two levels", `{"id":"export","items":[{"id":7}]}`, "id", "", []string{`error: f is one object …"items"…`}},
		{"two arrays", `{"a":[{"id":1}],"b":[{"id":2}]}`, "id", "", []string{`error: …"a" or "b"…`}},
		{"a second array far down", `{"a":[{"id":1}` + strings.Repeat(" ", 1<<20) + `],"b":[{"id":2}]}`, "id", "", []string{"1 #1 id=1", `error: f:1: both "a" and "b"…`}},
		{"the top", `{"items":[{"a":1}]}`, "", ".", []string{"1 #1 items.1.a=1"}},
		{"a path in each page", "{\"x\":[{}],\"d.e\":{\"f\":[1]}}\n{\"d\":{\"e\":{\"f\":[2]}}}", "", "d.e.f", []string{"1 #1 value=1", "2 #2 value=2"}},
		{"a wrong path", `{"items":[]}`, "", "rows", []string{`error: f:1: Path "rows" leads nowhere…["items"]`}},
		{"a path to a number", `{"n":1}`, "", "n", []string{`error: f:1: Path "n" leads to no array or object`}},
		{"no records", `[]`, "", "", []string{"warning: f has no records"}},
		{"empty", " \n", "", "", []string{"error: f is empty…"}},
		{"an error message", `"no such export"`, "", "", []string{"error: f:1: …no array or object"}},
		{"a broken line", "{\"id\":1}\n{\"id\":2,\"a\":\n{\"id\":3}\n", "id", "", []string{"1 #1 id=1", "2 #2 rejected: the line is not valid JSON…", "3 #3 id=3"}},
		{"a broken first line", "{\"id\":1,}\n{\"id\":2}\n", "", "", []string{"1 #1 rejected: …", "2 #2 id=2"}},
		{"a broken array", "[{\"a\":1},\n{\"a\":NaN}]", "", "", []string{"1 #1 a=1", "error: f:2: this is not valid JSON…"}},
		{"cut off", `[{"a":1},`, "", "", []string{"1 #1 a=1", "error: f:1: …cut off"}},
		{"cut off after a record", `[{"a":1}`, "", "", []string{"1 #1 a=1", "error: f:1: …cut off"}},
		{"text after the end", `[1]]`, "", "", []string{"1 #1 value=1", "error: f:1: this is not valid JSON…"}},
		{"half a surrogate pair", `["\ud83d"]`, "", "", []string{"error: f:1: this is not valid JSON…"}},
		{"not UTF-8", "[\n\"\xE9\"]", "", "", []string{"error: f:2: …Encoding…"}},
		{"bad IDs", `[{"a":1},{"id":[1,2]},{"id":1.2E+17}]`, "id", "", []string{`1 # rejected: id: …["a"]`, "1 # rejected: …several…", "1 #1.2E+17 rejected: …"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			sourcetest.Expect(t, jsonfile.Source{Store: sourcetest.Store(c.data), Key: "f", ID: c.id, Path: c.path}, c.want...)
		})
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`[{"a":"`, "x", "16 MiB"},
		{`[`, "[", "64 deep"},
		{`{"a":`, `{"a":`, "64 deep"},
		{`[[`, "1,", "100000 values"},
		{`[{"a":[` + strings.Repeat(`{"b":1},`, 20_000) + `1]}`, " ", "16384 fields"},
		{`[{"` + strings.Repeat("a", 2000) + `":1}`, " ", "1024 bytes"},
	} {
		sourcetest.Expect(t, jsonfile.Source{Store: sourcetest.Endless(c[0], c[1]), Key: "f"}, "error: f:1: …"+c[2]+"…")
	}
	sourcetest.Expect(t, jsonfile.Source{Store: sourcetest.Endless("{}\n{}\n", "x"), Key: "f"}, "1 #1", "2 #2", "error: f:3: …16 MiB…")
}

func TestSourceConforms(t *testing.T) {
	for _, data := range []string{`[{"id":1},{"id":2}]`, "{\"id\":1}\n{\"id\":2}\n"} {
		connectortest.Source(t, jsonfile.Source{Store: sourcetest.Store(data), Key: "f", ID: "id"})
	}
}

func FuzzSource(f *testing.F) {
	f.Add(`{"a":[{"id":1,"b":[[1],{"":null}],"b.1":2}],"c":3}`, "a")
	f.Add("{\"id\":1}\n{\"id\":\n", "")
	f.Fuzz(func(t *testing.T, data, path string) {
		sourcetest.Sound(t, jsonfile.Source{Store: sourcetest.Store(data), Key: "f", Path: path})
		sourcetest.Sound(t, jsonfile.Source{Store: sourcetest.Store(data), Key: "f", ID: "id"})
	})
}

func BenchmarkSource(b *testing.B) {
	sourcetest.Benchmark(b, func(w io.Writer) {
		before := "["
		for i := range sourcetest.Rows {
			fmt.Fprintf(w, `%s{"id":%d,"title":"some plain words","price":12.50,"tags":["a","b"],"owner":{"name":"archive"}}`, before, i)
			before = ",\n"
		}
		fmt.Fprint(w, "]")
	}, func(store etl.Store) etl.Source { return jsonfile.Source{Store: store, Key: "f", ID: "id"} })
}
