package sidecar_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/azurestore"
	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/internal/testserver"
	"github.com/waybill/waybill/sidecar"
)

// TestDocumentsComeBackEqual takes seeded, arbitrary records to a store with
// sidecars, from there to a folder, and reads them out of that.
func TestDocumentsComeBackEqual(t *testing.T) {
	s3 := func(server testserver.S3, t *testing.T) etl.Store {
		return s3store.New(s3store.Config{Bucket: server.Bucket(t), Prefix: "export", Client: server.Client()})
	}
	for name, open := range map[string]func(t *testing.T) etl.Store{
		"folder":    func(t *testing.T) etl.Store { return connector.Dir(t.TempDir()) },
		"versitygw": func(t *testing.T) etl.Store { return s3(testserver.Versitygw(t), t) },
		"MinIO":     func(t *testing.T) etl.Store { return s3(testserver.MinIO(t), t) },
		"Azurite": func(t *testing.T) etl.Store {
			server := testserver.Azurite(t)
			return azurestore.New(azurestore.Config{Container: server.Container(t), ConnectionString: server.ConnectionString()})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			there, back := open(t), connector.Dir(t.TempDir())
			source, legacy := arbitraryDocuments(40)
			for _, hop := range []struct {
				from etl.Source
				to   etl.Store
			}{{source, there}, {sidecar.Source{Store: there}, back}} {
				etltest.Run(t, &etl.Migration{Name: "trip", Entities: []etl.Entity{{
					Name: "documents", Source: hop.from, Sink: connector.Sink{Store: hop.to, Sidecar: sidecar.Punnet{}},
				}}})
			}
			if diff := cmp.Diff(whole(t, source, legacy), whole(t, sidecar.Source{Store: back}, back)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func arbitraryDocuments(n int) (etl.Source, etl.Store) {
	bytes := rapid.OneOf(rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }), rapid.Just(titled("a punnet as a content")))
	extensions := rapid.SliceOfN(rapid.SampledFrom([]string{".pdf", ".xml", ""}), 0, 3)
	contents := files{}
	var records []*etl.Record
	for seed := range n {
		r := anyRecord.Example(seed)
		r.ID = fmt.Sprint(r.ID, seed, []string{"", "/..", ".content", strings.Repeat("ß", 1500)}[seed%4])
		for i, ext := range extensions.Example(seed) {
			key := fmt.Sprint(seed, "-", i, ext)
			contents[key] = bytes.Example(seed*3 + i)
			r.Contents = append(r.Contents, etl.Content{Store: contents.store().Location(), Key: key, Name: key, Size: int64(len(contents[key]))})
		}
		records = append(records, r)
	}
	store := contents.store()
	return etl.WithStores(etltest.Source(records...), store), store
}

// whole spells each record with the names and bytes of its contents, by ID.
func whole(t *testing.T, source etl.Source, store etl.Store) map[string]string {
	all := map[string]string{}
	for r, err := range source.Records(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		for i, c := range r.Contents {
			file, err := etl.OpenFile(t.Context(), store, c.Key)
			if err != nil {
				t.Fatal(err)
			}
			data, err := io.ReadAll(file)
			if file.Close(); err != nil {
				t.Fatal(err)
			}
			r.Contents[i].Key = c.Name + ":" + string(data)
		}
		all[r.ID] = summary(r)
	}
	return all
}
