package connector_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/sidecar"
)

// filed returns a record with a content for each key.
func filed(id string, path etl.Path, keys ...string) *etl.Record {
	r := etltest.Record(id, "country", "Côte d'Ivoire", "city", "")
	r.Path = path
	for _, key := range keys {
		key, mediaType, _ := strings.Cut(key, " ")
		r.Contents = append(r.Contents, etl.Content{Key: key, MediaType: mediaType})
	}
	return r
}

func TestSinkNamesFiles(t *testing.T) {
	plain, punnets := connector.Sink{}, connector.Sink{Sidecar: sidecar.Punnet{}}
	pattern := func(p string) connector.Sink { return connector.Sink{Sidecar: sidecar.Punnet{}, Pattern: p} }
	byFunc := connector.Sink{Name: func(r *etl.Record) (etl.Path, error) { return etl.Path{"..", "x" + r.ID}, nil }}
	for _, tt := range []struct {
		name   string
		sink   connector.Sink
		record *etl.Record
		want   string
	}{
		{"by ID", punnets, filed("7", nil, "in/Scan.PDF"), "7.pdf 7.xml"},
		{"an XML document", punnets, filed("7", nil, "a.XML"), "7.content.xml 7.xml"},
		{"an XML document without a sidecar", plain, filed("7", nil, "a.xml"), "7.xml"},
		{"two of one type", punnets, filed("7", nil, "a.pdf", "b.pdf", "c.xml"), "7.pdf 7~2.pdf 7~3.content.xml 7.xml"},
		{"by media type", plain, filed("7", nil, "4711 image/svg+xml", "v1.2021 Text/Plain; charset=utf-8", ".x"), "7.svg 7~2.txt 7~3.bin"},
		{"an Office type", plain, filed("7", nil, "a application/vnd.openxmlformats-officedocument.wordprocessingml.document"), "7.docx"},
		{"an ID like a path", punnets, filed("../a/b", nil), "%2E.%2Fa%2Fb.xml"},
		{"an ID like another's file", punnets, filed("7.content", nil), "7%2Econtent.xml"},
		{"an ID like a device", punnets, filed("nul", nil), "%6Eul.xml"},
		{"by path", punnets, filed("7", etl.Path{"a b", "c#.pdf"}, "x", "y.png"), "a b/c#.pdf a b/c#.pdf~2.png a b/c#.pdf.xml"},
		{"an XML document by path", punnets, filed("7", etl.Path{"a.xml"}, "x"), "a.xml a.xml.xml"},
		{"a sidecar alone by path", punnets, filed("7", etl.Path{"Peru", "7.xml"}), "Peru/7.xml"},
		{"by pattern", pattern("{country}/doc-{.ID}"), filed("7", etl.Path{"old"}), "Côte d'Ivoire/doc-7.xml"},
		{"by hash", pattern("{.ID}-{.Hash}"), filed("a", nil), "a-ca978112.xml"},
		{"by function", byFunc, filed("7", nil, "a.pdf"), "%2E%2E/x7.pdf"},

		{"nothing to write", plain, filed("7", nil), "error: the record has no content"},
		{"a slash in a path", plain, filed("7", etl.Path{"a/b"}, "x"), `error: the name "a/b" holds a slash`},
		{"dots in a path", plain, filed("7", etl.Path{"..", "b"}, "x"), `error: the path "/../b" holds ".."`},
		{"an empty field", pattern("{city}/{.ID}"), filed("7", nil), "error: city: has no value"},
		{"an open brace", pattern("{.ID"), filed("7", nil), "error: the sink's Pattern"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			files, err := tt.sink.Files(tt.record)
			var keys []string
			for _, f := range files {
				keys = append(keys, f.Key)
			}
			if got := strings.Join(keys, " "); got != tt.want && (err == nil || !strings.HasPrefix("error: "+err.Error(), tt.want)) {
				t.Errorf("got %q and %v, want %q", got, err, tt.want)
			}
		})
	}
}

func TestDistinctIDsGetDistinctKeysThatFit(t *testing.T) {
	sink := connector.Sink{Store: connector.Dir(t.TempDir()), Sidecar: sidecar.Punnet{}}
	piece := rapid.SampledFrom([]string{"7", ".", "/", `\`, " ", "~2", "%2F", ".content", ".pdf", ".xml", "con", "\n", strings.Repeat("é", 99), strings.Repeat("?", 700)})
	id := rapid.Map(rapid.SliceOfN(piece, 1, 4), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		owners := map[string]string{}
		for _, id := range rapid.SliceOfNDistinct(id, 20, 40, rapid.ID).Draw(t, "ids") {
			files, err := sink.Files(filed(id, nil, "a.xml", "b.pdf", "c.pdf"))
			if err != nil {
				t.Fatal(err)
			}
			for _, f := range files {
				if other, taken := owners[f.Key]; taken || len(f.Key) > 255 || strings.Contains(f.Key, "/") {
					t.Fatalf("%q got the key %q (also that of %q)", id, f.Key, other)
				}
				if err := sink.Store.(etl.Describer).Traits().CheckKey(f.Key); err != nil {
					t.Fatal(err)
				}
				owners[f.Key] = id
				stored := f.Metadata["legacy_id"]
				if back, err := url.PathUnescape(stored); err != nil || len(stored) > 1024 || len(id) < 300 && back != id {
					t.Fatalf("%q has the legacy_id %q (%v)", id, stored, err)
				}
			}
		}
	})
}

func TestSidecarDoesNotDependOnStores(t *testing.T) {
	var sidecars [2]string
	for i := range sidecars {
		r := filed("7", nil, fmt.Sprint(i, "/a.pdf"))
		r.Contents[0].Store, r.Contents[0].Version, r.Origin.Line = fmt.Sprint("source", i), fmt.Sprint(i), i
		files, err := connector.Sink{Store: connector.Dir(fmt.Sprint(i)), Sidecar: sidecar.Punnet{}}.Files(r)
		if err != nil {
			t.Fatal(err)
		}
		sidecars[i] = string(files[1].Data)
	}
	if sidecars[0] != sidecars[1] {
		t.Errorf("two sidecars of one record differ:\n%s\n%s", sidecars[0], sidecars[1])
	}
}

func TestSinkConforms(t *testing.T) {
	connectortest.Sink(t, connector.Sink{Store: connector.Dir(t.TempDir()), Sidecar: sidecar.Punnet{}}, connectortest.Target{})
}

func BenchmarkSinkFiles(b *testing.B) {
	sink := connector.Sink{Sidecar: sidecar.Punnet{}, Pattern: "{country}/{.ID}"}
	r := filed("4711", nil, "scan.pdf", "invoice.xml")
	b.ReportAllocs()
	for b.Loop() {
		if _, err := sink.Files(r); err != nil {
			b.Fatal(err)
		}
	}
}
