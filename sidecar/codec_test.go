package sidecar_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/testserver"
	"github.com/waybill/waybill/sidecar"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	os.Exit(m.Run())
}

// summary spells a record's ID, path, fields with text, and content keys.
func summary(r *etl.Record) string {
	parts := []string{r.ID + r.Path.String()}
	for f := range r.Fields() {
		if f.Join("") != "" {
			parts = append(parts, f.Name+"="+f.Join("|"))
		}
	}
	for _, c := range r.Contents {
		parts = append(parts, "<"+c.Key+">")
	}
	return strings.Join(parts, " ")
}

// punnetOf wraps the inside of document 7.
func punnetOf(document string) string {
	return `<punnet><documentset><document documentId="7">` + document + `</document></documentset></punnet>`
}

func titled(value string) string {
	return punnetOf(`<dataset><data name="title"><value>` + value + `</value></data></dataset>`)
}

func inUTF16(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

var variations = []struct {
	name, xml    string
	want, unread []string
}{
	{name: "prefixes differ by element", want: []string{"7 a=1"},
		xml: `<p:punnet xmlns:p="http://www.arondor.com/xml/document"><documentset><x:document documentId="7">
			<dataset xmlns="http://www.arondor.com/xml/document"><data name="a" type="string"><p:value>1</p:value></data></dataset>
			</x:document></documentset></p:punnet>`},
	{name: "a content container", want: []string{"7 <C:/out/a.pdf>"},
		xml: punnetOf(`<contentset><com.arondor.fast2p8.model.punnet.ContentContainer contentStorage="URL">
			<url>C:/out/a.pdf</url></com.arondor.fast2p8.model.punnet.ContentContainer></contentset>`)},
	{name: "no ID, a name, and stray text", want: []string{" document.name=Lease"},
		xml: `<punnet><documentset>...<document name="Lease" canCreate="true"><dataset>...</dataset></document></documentset></punnet>`},
	{name: "no document", want: []string{"p punnet.batch=3"},
		xml: `<punnet punnetId="p"><dataset><data name="batch"><value>3</value></data></dataset></punnet>`},
	{name: "versions share the punnet's data", want: []string{"7 punnet.batch=3", "7#2 punnet.batch=3", "p punnet.batch=3"},
		xml: `<punnet punnetId="p"><documentset><document documentId="7"/><document documentId="7"/><document/></documentset>
			<dataset><data name="batch"><value>3</value></data></dataset></punnet>`},
	{name: "nested folders", want: []string{"7/top/a/b/x.pdf folder.class=Case <x.pdf>"},
		xml: punnetOf(`<contentset><content><url>x.pdf</url></content></contentset><folderset><folder parent-path="/top" name="a">
			<folder name="b"><dataset><data name="class"><value>Case</value></data></dataset></folder></folder></folderset>`)},
	{name: "several folders", want: []string{"7/a/7 folder.paths=/a|/b"},
		xml: punnetOf(`<folderset><folder name="a"/><folder parent-path="/" name="b"/></folderset>`)},
	{name: "a Java date and a padded int keep their text", want: []string{"7 at=Mon Dec 27 14:10:47 CET 2021 n=007"},
		xml: punnetOf(`<dataset><data name="at" type="Date"><value>Mon Dec 27 14:10:47 CET 2021</value></data>
			<data name="n" type="int"><value>007</value></data></dataset>`)},
	{name: "repeated data", want: []string{"7 a=1|2 A=3"},
		xml: punnetOf(`<dataset><data name="a"><value>1</value></data><data name="a"><value>2</value></data><data name="A"><value>3</value></data></dataset>`)},
	{name: "Latin-1", want: []string{"7 title=café"}, xml: `<?xml version="1.0" encoding="ISO-8859-1"?>` + titled("caf\xe9")},
	{name: "UTF-16", want: []string{"7 title=café"}, xml: inUTF16(`<?xml version="1.0" encoding="UTF-16"?>` + titled("café"))},
	{name: "XML 1.1, nbsp and CDATA", want: []string{"7 title=a\u00a0<b>"}, xml: `<?xml version="1.1"?>` + titled("a&nbsp;<![CDATA[<b>]]>")},
	{name: "an unknown element", want: []string{"7"}, unread: []string{"the element <annotation> in <annotationset>"},
		xml: punnetOf(`<annotationset><annotation><page>1</page></annotation><annotation/></annotationset>`)},
	{name: "a foreign namespace", want: []string{"7 a=1"}, unread: []string{"the element <{urn:b}value> in <data>"},
		xml: punnetOf(`<dataset><data name="a"><value>1</value><b:value xmlns:b="urn:b">2</b:value></data></dataset>`)},
	{name: "a hash that cannot be checked", want: []string{"7 content.hash=q83v <a>"}, unread: []string{"a hash that is neither SHA-256 nor MD5 in hex"},
		xml: punnetOf(`<contentset><content><property name="hash" value="q83v"/><url>a</url></content></contentset>`)},
}

func TestUnmarshalAcceptsVariations(t *testing.T) {
	for _, tt := range variations {
		t.Run(tt.name, func(t *testing.T) {
			records, unread, err := sidecar.Unmarshal([]byte(tt.xml))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, r := range records {
				got = append(got, summary(r))
			}
			if diff := cmp.Diff([][]string{tt.want, tt.unread}, [][]string{got, unread}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestUnmarshalRefuses(t *testing.T) {
	var manyFields strings.Builder
	for i := range 20_000 + 1 {
		fmt.Fprintf(&manyFields, `<data name="f%d"/>`, i)
	}
	for _, tt := range []struct {
		name, xml, want string
		notPunnet       bool
	}{
		{"another root", "<invoice/>", "its root element is <invoice>", true},
		{"an empty file", "", "no XML element", true},
		{"a cut file", "<punnet>\n<documentset>", "line 2: the XML is broken", false},
		{"a second root", "<punnet/><punnet/>", "follows the end", false},
		{"unescaped markup", titled("a <b>c</b>"), "<value> holds the element <b>", false},
		{"a control character", titled("&#xB;"), "U+000B", false},
		{"a declared entity", `<!DOCTYPE punnet [<!ENTITY e "text">]>` + titled("&e;"), "&e;", false},
		{"data without a name", punnetOf("<dataset><data/></dataset>"), "has no name", false},
		{"too deep", "<punnet>" + strings.Repeat("<a>", 64), "limit of 64", false},
		{"too large", titled(strings.Repeat("a", sidecar.MaxSize)), "limit of 8 MiB", false},
		{"too many fields", punnetOf("<dataset>" + manyFields.String() + "</dataset>"), "limit of 20000 fields", false},
		{"too many documents", "<punnet><documentset>" + strings.Repeat("<document/>", 1000+1), "limit of 1000 documents", false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, _, err := sidecar.Unmarshal([]byte(tt.xml))
			if err == nil || !strings.Contains(err.Error(), tt.want) || errors.Is(err, sidecar.ErrNotPunnet) != tt.notPunnet {
				t.Errorf("got %v, want %q (not a punnet: %v)", err, tt.want, tt.notPunnet)
			}
		})
	}
}

func TestMarshalRefusesWhatXMLCannotHold(t *testing.T) {
	for _, tt := range []struct{ id, name, value, want string }{
		{"7", "Date Taken", "a\vb", `Date Taken: "a\vb" holds the character U+000B`},
		{"7", "title", "\uFFFE", "U+FFFE"},
		{"7", "title", "caf\xe9", `title: "caf\xe9" is not UTF-8`},
		{"7", "a\x00", "x", "a field's name: "},
		{"7", "", "x", "a field has no name"},
		{"7\x01", "title", "x", "the ID: "},
		{"7", "title", strings.Repeat("a", sidecar.MaxSize), "limit of 8 MiB"},
	} {
		_, err := sidecar.Marshal(etl.Row(tt.id, []string{tt.name}, []string{tt.value}))
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("got %v, want %q", err, tt.want)
		}
	}
}

func TestTypesSurviveWhereJavaHoldsThem(t *testing.T) {
	r := &etl.Record{ID: "7"}
	r.Set("small", etl.Integer(-5), etl.Integer(6))
	r.Set("flag", etl.Boolean(true))
	r.Set("large", etl.Integer(1<<40))
	r.Set("mixed", etl.Integer(1), etl.Text("x"))
	back := reread(t, r)
	for name, want := range map[string]etl.Kind{"small": etl.KindInteger, "flag": etl.KindBoolean, "large": etl.KindText, "mixed": etl.KindText} {
		if got := back.Values(name)[0].Kind(); got != want || back.Get(name) != r.Get(name) {
			t.Errorf("%s came back as the %v %q, want %v", name, got, back.Get(name), want)
		}
	}
}

func reread(t rapid.TB, r *etl.Record) *etl.Record {
	t.Helper()
	data, err := sidecar.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	records, unread, err := sidecar.Unmarshal(data)
	if err != nil || len(unread) > 0 || len(records) != 1 {
		t.Fatalf("%d records, unread %q, error %v, from\n%s", len(records), unread, err, data)
	}
	return records[0]
}

var (
	xmlRune = rapid.OneOf(rapid.RuneFrom([]rune("ab.~%/\\<>&\"' \t\r\n]\u0085\u2028\uFEFF\uFFFD")),
		rapid.Rune().Filter(func(c rune) bool { return c >= ' ' && c != 0xFFFE && c != 0xFFFF }))
	anyText  = rapid.StringOfN(xmlRune, 0, 12, -1)
	someText = rapid.StringOfN(xmlRune, 1, 8, -1)

	anyValue = rapid.OneOf(rapid.Map(anyText, etl.Text), rapid.Map(rapid.Int64(), etl.Integer), rapid.Map(rapid.Bool(), etl.Boolean))

	// anyRecord has no contents and no path.
	anyRecord = rapid.Custom(func(t *rapid.T) *etl.Record {
		r := &etl.Record{ID: someText.Draw(t, "id")}
		for _, name := range rapid.SliceOfN(rapid.OneOf(someText, rapid.Just("name")), 0, 6).Draw(t, "names") {
			r.Add(name, rapid.SliceOfN(anyValue, 0, 3).Draw(t, "values")...)
		}
		return r
	})
)

func TestRecordsSurviveTheCodec(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := anyRecord.Draw(t, "record")
		for i := range rapid.IntRange(0, 3).Draw(t, "contents") {
			r.Contents = append(r.Contents, etl.Content{
				Key: fmt.Sprint(i, ".pdf"), Name: "a" + someText.Draw(t, "name"), MediaType: anyText.Draw(t, "type"),
				Size:   rapid.Int64Min(etl.UnknownSize).Draw(t, "size"),
				SHA256: rapid.StringMatching(`([0-9a-f]{64})?`).Draw(t, "sha256"), MD5: rapid.StringMatching(`([0-9a-f]{32})?`).Draw(t, "md5"),
			})
		}
		if folder := rapid.SliceOfN(someText, 0, 3).Draw(t, "folder"); len(folder) > 0 && len(r.Contents) > 0 {
			r.Path = append(folder, r.Contents[0].Name)
		}
		back := reread(t, r)
		if diff := cmp.Diff(summary(r), summary(back)) + cmp.Diff(r.Contents, back.Contents); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestXmllintAcceptsSidecars(t *testing.T) {
	xmllint, dir := testserver.Need(t, "xmllint", "apt install libxml2-utils"), t.TempDir()
	args := []string{"--noout", "--nonet"}
	for seed := range 200 {
		r := anyRecord.Example(seed)
		r.Path = etl.Path{r.ID, r.ID, r.ID}
		r.Contents = []etl.Content{{Key: r.ID, Name: r.ID, MediaType: r.ID}}
		data, err := sidecar.Marshal(r)
		file := filepath.Join(dir, fmt.Sprint(seed, ".xml"))
		if err := errors.Join(err, os.WriteFile(file, data, 0o600)); err != nil {
			t.Fatal(err)
		}
		args = append(args, file)
	}
	if out, err := exec.Command(xmllint, args...).CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("xmllint: %v\n%s", err, out)
	}
}

// FuzzUnmarshal checks that whatever is read can be written and read again, and
// that the quick way to read plain XML agrees with encoding/xml, which a comment
// in the file calls in.
func FuzzUnmarshal(f *testing.F) {
	for _, tt := range variations {
		f.Add([]byte(tt.xml))
	}
	for seed := range 20 {
		data, _ := sidecar.Marshal(anyRecord.Example(seed))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		records, unread, err := sidecar.Unmarshal(data)
		if err != nil {
			return
		}
		if bytes.HasSuffix(bytes.TrimSpace(data), []byte("punnet>")) && !bytes.Contains(data, []byte{0}) {
			again, unreadAgain, err := sidecar.Unmarshal(slices.Concat(data, []byte("<!---->")))
			if err != nil || !reflect.DeepEqual(records, again) || !slices.Equal(unread, unreadAgain) {
				t.Errorf("a comment changed the result (error %v)", err)
			}
		}
		for _, r := range records {
			r.ID, r.Path = "x"+r.ID, nil
			if got, want := summary(reread(t, r)), summary(r); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func twentyFields() *etl.Record {
	r := &etl.Record{ID: "4711", Path: etl.Path{"contracts", "2021", "lease.pdf"}, Contents: []etl.Content{
		{Key: "4711.pdf", Size: 48213, MediaType: "application/pdf", SHA256: strings.Repeat("5e", 32)},
	}}
	for i := range 20 {
		r.SetText(fmt.Sprint("field_", i), fmt.Sprint("Größe & weight, no. ", i))
	}
	return r
}

func BenchmarkMarshal(b *testing.B) {
	r := twentyFields()
	for b.Loop() {
		if _, err := sidecar.Marshal(r); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "punnets/s")
}

func BenchmarkUnmarshal(b *testing.B) {
	data, err := sidecar.Marshal(twentyFields())
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, _, err := sidecar.Unmarshal(data); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "punnets/s")
}
