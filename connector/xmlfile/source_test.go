package xmlfile_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/xmlfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/sourcetest"
)

func TestNestingIsFlattenedWithoutLoss(t *testing.T) {
	for record, want := range map[string]string{
		`<r a="1"> <b> x </b><c/><d><![CDATA[<&]]>&nbsp;</d></r>`:                   "a=1 b= x  c= d=<&\u00a0",
		`<r><t>a</t><u>b</u><t>c</t></r>`:                                           "t=[a|c] u=b",
		`<r><f><n>a</n></f><f><n>b</n><size>2</size></f></r>`:                       "f.n=a f.2.n=b f.2.size=2",
		`<r><t xml:lang="en">a</t><t xml:lang="de">b</t></r>`:                       "t=a t.xml:lang=en t.2=b t.2.xml:lang=de",
		`<r id="1"><id>2</id></r>`:                                                  "@id=1 id=2",
		`<r k="1">text</r>`:                                                         "value=text k=1",
		`<r><p>a <b>bold</b> word</p></r>`:                                          "p=a bold word p.b=bold",
		`<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><a i:nil="1"/></r>`: "a=[]",
		`<r xmlns:a="urn:a" xmlns:b="urn:b"><a:t>1</a:t><b:t>2</b:t></r>`:           "a:t=1 b:t=2",
		`<r><a:t xmlns:a="urn:a">1</a:t><b:t xmlns:b="urn:a">2</b:t></r>`:           "a:t=[1|2]",
		`<r><a:t xmlns:a="urn:a">1</a:t><a:t xmlns:a="urn:b">2</a:t></r>`:           "a:t=1 a2:t=2",
		`<r><t>1</t><t xmlns="urn:a">2</t></r>`:                                     "t=1 ns2:t=2",
		`<r xmlns="urn:a" xmlns:x="urn:given"><t>1</t><x:t>2</x:t></r>`:             "t=1 g:t=2",
	} {
		source := xmlfile.Source{Store: sourcetest.Store(record), Key: "f", Element: "r", Prefixes: map[string]string{"urn:given": "g"}}
		sourcetest.Expect(t, source, "1 #1 "+want)
	}
}

func TestEncodingsAreRead(t *testing.T) {
	const body = "<all><r><t>café</t></r></all>"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + body)
	for _, data := range []string{
		"\uFEFF" + body, utf16, `<?xml version="1.1" encoding="utf-16"?>` + body,
		`<?xml version='1.0' encoding='ISO-8859-1'?>` + strings.Replace(body, "é", "\xE9", 1),
	} {
		sourcetest.Expect(t, xmlfile.Source{Store: sourcetest.Trickle(data), Key: "f"}, "1 #1 t=café")
	}
}

func TestRecordsAreFound(t *testing.T) {
	const two = `<r id="7"/><r id="8"/>`
	for _, c := range []struct {
		name, data, id, element string
		want                    []string
	}{
		{"under the root", "<all>\r\n<r><ID>7</ID></r>\r\n<!-- -->\r\n<r><ID>8</ID></r></all>", "id", "", []string{"2 #7 id=7", "4 #8 id=8"}},
		{"in a wrapper", "<x><made>today</made><all>" + two + "</all></x>", "", "", []string{"warning: f: skipped the values of x/made…", "1 #1 id=7", "1 #2 id=8"}},
		{"in a lone wrapper", "<x><all>" + two + "</all></x>", "", "", []string{"1 #1 id=7", "1 #2 id=8"}},
		{"beside a heading", "<x><made>today</made>" + two + "</x>", "", "", []string{"warning: f: skipped the values of x/made…", "1 #1 id=7", "1 #2 id=8"}},
		{"only one, with repeats inside", "<all><r><id>7</id><t>a</t><t>b</t></r></all>", "", "", []string{"1 #1 id=7 t=[a|b]"}},
		{"one record or a wrapper", `<x><all key="1">` + two + "</all></x>", "", "", []string{`error: f: …set Element to "all" or "r"`}},
		{"told by the ID", `<x><all key="1">` + two + "</all></x>", "id", "", []string{"warning: f: skipped the values of x/all…", "1 #7 id=7", "1 #8 id=8"}},
		{"two kinds", "<x>" + two + `<s n="1"/><s n="2"/></x>`, "", "", []string{`error: f: …set Element to "r" or "s"`}},
		{"a second kind far down", "<x>" + two + strings.Repeat(" ", 1<<20) + `<s n="1"/><s n="2"/></x>`, "", "",
			[]string{"1 #1 id=7", "1 #2 id=8", "warning: …", "error: f:1: both <r> and <s>…"}},
		{"only values", "<r><a>1</a><b>2</b></r>", "", "", []string{`error: f: …set Element to "a" or "b" or "r"`}},
		{"named, at any depth", `<x><r id="7"/><y><p:R xmlns:p="urn:p" id="8"/></y></x>`, "id", "r", []string{"1 #7 id=7", "1 #8 id=8"}},
		{"named wrongly", "<x>" + two + "</x>", "", "row", []string{`error: f has no <row> element; set Element to one of ["x" "r"]`}},
		{"only text", "<t>a</t>", "", "", []string{`error: f:1: …set Element to "t"…`}},
		{"the root, by name", "<t>a</t>", "", "t", []string{"1 #1 value=a"}},
		{"none", "<all/>", "", "", []string{"warning: f has no records"}},
		{"empty", "\n", "", "", []string{"error: f is empty…"}},
		{"not XML", "id,t\n", "", "", []string{"error: f:1: this is not XML…"}},
		{"a second root", `<x><r id="7"/></x>` + "\n<x/>", "", "r", []string{"1 #1 id=7", "error: f:2: <x> is a second root…"}},
		{"cut off", `<x><r id="7"/>` + "\n<r>", "", "", []string{"1 #1 id=7", "error: f:2: this is not well-formed XML…"}},
		{"an entity of its own", `<!DOCTYPE x [<!ENTITY e "text">]><x><r>&e;</r></x>`, "", "r", []string{"error: f:1: …&e;"}},
		{"not UTF-8", "<x>\n\xE9</x>", "", "", []string{"error: f:2: …declare its encoding…"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			sourcetest.Expect(t, xmlfile.Source{Store: sourcetest.Store(c.data), Key: "f", ID: c.id, Element: c.element}, c.want...)
		})
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"<x><r>", "x", "16 MiB"},
		{"<x><r>", "<a>", "64 deep"},
		{"<x>", "<a>", "64 deep"},
		{"<x><r>", "<a/>", "100000 values"},
	} {
		sourcetest.Expect(t, xmlfile.Source{Store: sourcetest.Endless(c[0], c[1]), Key: "f", Element: "r"}, "error: f:1: …"+c[2]+"…")
	}
}

func TestSourceConforms(t *testing.T) {
	connectortest.Source(t, xmlfile.Source{Store: sourcetest.Store(`<x><r id="1"/><r id="2"/></x>`), Key: "f", ID: "id"})
}

func FuzzSource(f *testing.F) {
	f.Add(`<?xml version="1.0" encoding="latin1"?><x xmlns:a="u"><r id="1"><id>2</id><a:b c="">t<d/></a:b></r><r/></x>`)
	f.Fuzz(func(t *testing.T, data string) {
		sourcetest.Sound(t, xmlfile.Source{Store: sourcetest.Store(data), Key: "f"})
		sourcetest.Sound(t, xmlfile.Source{Store: sourcetest.Store(data), Key: "f", ID: "id", Element: "r"})
	})
}

func BenchmarkSource(b *testing.B) {
	sourcetest.Benchmark(b, func(w io.Writer) {
		fmt.Fprint(w, "<all>")
		for i := range sourcetest.Rows {
			fmt.Fprintf(w, "<r id='%d'><title>some plain words</title><tag>a</tag><tag>b</tag><owner><name>archive</name></owner></r>\n", i)
		}
		fmt.Fprint(w, "</all>")
	}, func(store etl.Store) etl.Source { return xmlfile.Source{Store: store, Key: "f", ID: "id"} })
}
