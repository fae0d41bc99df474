package sidecar_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/sidecar"
)

type files map[string]string

func (f files) store() etl.Store {
	fsys := fstest.MapFS{}
	for key, data := range f {
		fsys[key] = &fstest.MapFile{Data: []byte(data)}
	}
	return connector.FS("legacy", fsys)
}

// naming returns a punnet without IDs, with a content for each URL.
func naming(urls ...string) string {
	var contents string
	for _, url := range urls {
		contents += "<content><url>" + url + "</url></content>"
	}
	return "<punnet><documentset><document><contentset>" + contents + "</contentset></document></documentset></punnet>"
}

func TestSourceMatchesSidecarsWithContents(t *testing.T) {
	const stray = ": no sidecar names this file"
	large := strings.Repeat(" ", sidecar.MaxSize)
	for _, tt := range []struct {
		name   string
		source sidecar.Source
		files  files
		want   []string // the start of each record's summary, or of its origin and error
	}{
		{name: "relative URLs", files: files{"d/a.xml": naming("x.pdf", `sub\y.pdf`, "../z.pdf"), "d/x.pdf": "", "d/sub/y.pdf": "", "z.pdf": ""},
			want: []string{"d/a <d/x.pdf> <d/sub/y.pdf> <z.pdf>"}},
		{name: "stale URLs", files: files{"a.XML": naming("C:/export/x.pdf", `D:\y.pdf`, "file:///tmp/z%20z.pdf"), "x.pdf": "", "y.pdf": "", "z z.pdf": ""},
			want: []string{"a <x.pdf> <y.pdf> <z z.pdf>"}},
		{name: "the sidecar's stem", files: files{"a.xml": naming("C:/x.tmp"), "a.pdf": "", "a.1.xml": naming(""), "a.1.png": "", "b.pdf.xml": naming("gone"), "b.pdf": ""},
			want: []string{"a.1 <a.1.png>", "a <a.pdf>", "b.pdf <b.pdf>"}},
		{name: "two files with the stem", files: files{"a.xml": naming("x"), "a.pdf": "", "a.png": ""},
			want: []string{`a.xml: the content "x" could be "a.pdf" or "a.png"`, "a.pdf" + stray, "a.png" + stray}},
		{name: "one of two contents is missing", files: files{"a.xml": naming("a~2.pdf", "a.pdf"), "a.pdf": ""},
			want: []string{`a.xml: the content "a~2.pdf" is missing`}},
		{name: "no URL leads out", source: sidecar.Source{Prefix: "in"}, files: files{"in/a.xml": naming("../x.pdf", "/x.pdf"), "x.pdf": ""},
			want: []string{`in/a.xml: the content "../x.pdf" is missing`}},
		{name: "XML documents", files: files{"a.xml": "<invoice/>" + large, "b.xml": naming("a.xml"), "c.xml": "<memo/>"},
			want: []string{"b <a.xml>", "c.xml" + stray + ", and it is not a punnet: its root element is <memo>"}},
		{name: "documents that are punnets", files: files{"a.content.xml": naming(), "a.xml": naming("a.content.xml"), "b.xml": naming(), "b.xml.xml": naming("b.xml")},
			want: []string{"a <a.content.xml>", "b.xml <b.xml>"}},
		{name: "broken sidecars", files: files{"a.xml": "<punnet>\n<doc", "a.pdf": "", "b.xml": naming() + large, "c.xml": titled("caf\xe9"), "d.xml": titled("ok")},
			want: []string{"a.xml:2: the XML is broken", "b.xml: the sidecar is over the limit", "7 title=ok", "a.pdf" + stray, "c.xml"}},
		{name: "another size", files: files{"a.xml": strings.Replace(naming("a.pdf"), "<url>", `<property name="size" value="9"/><url>`, 1), "a.pdf": "cut"},
			want: []string{`a.xml: the content "a.pdf" has 3 bytes, and the sidecar says 9`}},
		{name: "metadata only", source: sidecar.Source{MetadataOnly: true}, files: files{"a.xml": naming("gone.pdf", "b.xml"), "b.xml": "<memo/>", "c.pdf": ""},
			want: []string{"a"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var got []string
			tt.source.Store = tt.files.store()
			for r, err := range tt.source.Records(t.Context()) {
				if _, ok := etl.OutcomeOf(err); !ok {
					t.Fatal(err)
				} else if err != nil {
					got = append(got, fmt.Sprintf("%v: %v", r.Origin, err))
				} else {
					got = append(got, summary(r))
				}
				if i := len(got) - 1; err != nil && i < len(tt.want) && strings.HasPrefix(got[i], tt.want[i]) {
					got[i] = tt.want[i]
				}
			}
			if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSourceConforms(t *testing.T) {
	connectortest.Source(t, sidecar.Source{Store: files{"a.xml": naming("a.pdf"), "a.pdf": "a", "b.xml": titled("b"), "c.pdf": "c"}.store()})
}

func TestSourceReadsEveryPage(t *testing.T) {
	many, n := files{}, 0
	for i := range 1200 {
		many[fmt.Sprint(i, ".xml")] = naming()
	}
	for _, err := range (sidecar.Source{Store: many.store()}).Records(t.Context()) {
		if n++; err != nil {
			t.Fatal(err)
		}
	}
	if n != len(many) {
		t.Errorf("got %d records, want %d", n, len(many))
	}
}

func TestTroubleIsReportedAndTheRestGoesOn(t *testing.T) {
	hashed := strings.Replace(naming("b.pdf"), "<url>", `<property name="hash" value="`+strings.Repeat("0", 64)+`"/><url>`, 1)
	source := sidecar.Source{Store: files{"a.xml": punnetOf("<stamp/>"), "b.xml": hashed, "b.pdf": "b", "c.xml": naming()}.store()}
	spoil := etl.Func("spoil", func(_ context.Context, r *etl.Record) error {
		if r.ID == "c" {
			r.SetText("Date Taken", "a\vb")
		}
		return nil
	})
	w := etltest.Open(t, &etl.Migration{Name: "test", Entities: []etl.Entity{{
		Name: "documents", Source: source, Rules: []etl.Rule{spoil}, Sink: connector.Sink{Store: connector.Dir(t.TempDir()), Sidecar: sidecar.Punnet{}},
	}}})
	err := w.Run(t.Context(), etl.RunOptions{})
	status, statusErr := w.Status(t.Context())
	if err != nil || statusErr != nil {
		t.Fatal(err, statusErr)
	}
	got := fmt.Sprint(etltest.Balance(t, w), status.Entities[0].Warnings)
	for _, want := range []string{"1 rejected, 1 loaded, 1 failed", "its SHA-256 is", `c: Date Taken: "a\vb" holds the character U+000B`, "the element <stamp> in <document>"} {
		if !strings.Contains(got, want) {
			t.Errorf("the status lacks %q:\n%s", want, got)
		}
	}
}

// BenchmarkSource reads 2,000 documents from a store in memory.
func BenchmarkSource(b *testing.B) {
	const documents = 2000
	place := files{}
	for i := range documents {
		name := fmt.Sprint(i)
		place[name+".xml"], place[name+".pdf"] = naming(name+".pdf"), "content"
	}
	source := sidecar.Source{Store: place.store()}
	for b.Loop() {
		for _, err := range source.Records(b.Context()) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.N*documents)/b.Elapsed().Seconds(), "documents/s")
}
