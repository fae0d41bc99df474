package azurestore_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector/azurestore"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore/calls"
	"github.com/waybill/waybill/internal/testserver"
)

const blockSize = 1000

func TestOnAzurite(t *testing.T) {
	server := testserver.Azurite(t)
	for behaviour, test := range map[string]func(*testing.T, place){
		"conformance":                            conformance,
		"the service confirms checksums":         checksumsAreConfirmed,
		"a copy keeps headers":                   copyKeepsHeaders,
		"a copy heeds both versions":             copyHeedsVersions,
		"a copy finds odd keys":                  copyFindsOddKeys,
		"a SAS is enough and stays secret":       sasIsEnough,
		"a start is read alone":                  func(t *testing.T, p place) { calls.MustPeek(t, p.store()) },
		"gzip is kept":                           gzipIsKept,
		"folders and archives are marked":        listingMarksBlobs,
		"a wrong setting is fatal in every call": wrongSettingsAreFatal,
	} {
		t.Run(behaviour, func(t *testing.T) {
			name := server.Container(t)
			test(t, place{azurestore.Config{
				ConnectionString: server.ConnectionString(), Container: name, BlockSize: blockSize, CopySize: blockSize,
			}, server, server.Client(t, name)})
		})
	}
}

// A place is a new container, and a client that sees it without the store.
type place struct {
	azurestore.Config
	server testserver.Azure
	sdk    *container.Client
}

func (p place) store() *azurestore.Store { return azurestore.New(p.Config) }

func conformance(t *testing.T, p place) {
	p.Prefix, p.BlockSize = "in/side", 0
	connectortest.Store(t, p.store())
}

func checksumsAreConfirmed(t *testing.T, p place) {
	for key, size := range map[string]int{"empty": 0, "one block": blockSize, "eleven blocks": 10*blockSize + 1} {
		if _, evidence, err := calls.Put(t.Context(), p.store(), key, calls.Noise(size)); err != nil || evidence != etl.EvidenceService {
			t.Errorf("%s: got the evidence %q, %v; want service", key, evidence, err)
		}
		calls.MustHold(t, p.store(), key, calls.Noise(size))
	}
}

func copyKeepsHeaders(t *testing.T, p place) {
	from, to := p.store(), p
	to.Container = p.server.Container(t)
	for key, size := range map[string]int{"empty": 0, "whole": 10, "blocks": 2*blockSize + 1} {
		headers := blob.HTTPHeaders{
			BlobContentType: new("image/png"), BlobContentEncoding: new("br"), BlobContentLanguage: new("de"),
			BlobCacheControl: new("no-store"), BlobContentDisposition: new("inline"),
		}
		_, err := p.sdk.NewBlockBlobClient(key).UploadBuffer(t.Context(), calls.Noise(size), &blockblob.UploadBufferOptions{
			HTTPHeaders: &headers, Metadata: map[string]*string{"Id": new("7")},
		})
		must(t, err)
		src := calls.MustHold(t, from, key, calls.Noise(size))
		for name, opts := range map[string]etl.PutOptions{
			"kept": {}, "metadata": {Metadata: map[string]string{"legacy_id": "8"}}, "type": {MediaType: "image/gif"},
		} {
			target, want, wantMetadata := key+"-"+name, headers, map[string]string{"id": "7"}
			switch name {
			case "metadata":
				wantMetadata["legacy_id"] = "8"
			case "type":
				want.BlobContentType = new("image/gif")
			}
			copied, err := to.store().Copy(t.Context(), target, from, src.Content(from), opts)
			must(t, err)
			object := calls.MustHold(t, to.store(), target, calls.Noise(size))
			properties, err := p.server.Client(t, to.Container).NewBlobClient(target).GetProperties(t.Context(), nil)
			must(t, err)
			got := blob.ParseHTTPHeaders(properties)
			got.BlobContentMD5 = nil
			if diff := cmp.Diff(want, got) + cmp.Diff(wantMetadata, object.Metadata) + cmp.Diff(copied.Version, object.Version); diff != "" {
				t.Errorf("%s (-want +got):\n%s", target, diff)
			}
		}
	}
}

func copyHeedsVersions(t *testing.T, p place) {
	s := p.store()
	for key, size := range map[string]int{"whole": 10, "blocks": blockSize + 1} {
		src, taken := calls.MustPut(t, s, key, calls.Noise(size)).Content(s), calls.MustPut(t, s, key+"-taken", nil)
		if _, err := s.Copy(t.Context(), taken.Key, s, src, etl.PutOptions{}); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s, to a taken key: got %v", key, err)
		}
		_, err := s.Copy(t.Context(), taken.Key, s, src, etl.PutOptions{Replace: taken.Version})
		must(t, err)
		src.Version = "0x1"
		if _, err := s.Copy(t.Context(), "free", s, src, etl.PutOptions{}); !errors.Is(err, etl.ErrChanged) {
			t.Errorf("%s, from another version: got %v", key, err)
		}
	}
}

func copyFindsOddKeys(t *testing.T, p place) {
	s := p.store()
	for _, key := range []string{"a+b", "a b", "a%20b", "x%2fy", "é", "e\u0301", "take#2", "why?", "in/side"} {
		_, err := s.Copy(t.Context(), "copies/"+key, s, calls.MustPut(t, s, key, []byte(key)).Content(s), etl.PutOptions{})
		must(t, err)
		calls.MustHold(t, s, "copies/"+key, []byte(key))
	}
}

func sasIsEnough(t *testing.T, p place) {
	with := func(permissions sas.ContainerPermissions) *azurestore.Store {
		signed, err := p.sdk.GetSASURL(permissions, time.Now().Add(time.Hour), nil)
		must(t, err)
		_, query, _ := strings.Cut(signed, "?")
		return azurestore.New(azurestore.Config{Endpoint: p.server.Endpoint + "?" + query, Container: p.Container})
	}
	reader, writer := with(sas.ContainerPermissions{Read: true}), with(sas.ContainerPermissions{Write: true})
	_, err := writer.Copy(t.Context(), "b", reader, calls.MustPut(t, writer, "a", calls.Noise(blockSize+1)).Content(reader), etl.PutOptions{})
	must(t, err)
	calls.MustHold(t, reader, "b", calls.Noise(blockSize+1))
	if _, _, err := calls.Put(t.Context(), reader, "c", nil); !etl.IsFatal(err) || strings.Contains(err.Error(), "sig=") {
		t.Errorf("a write with a SAS for reading: got %v", err)
	}
	if reader.Location() != p.store().Location() {
		t.Errorf("the location is %s with a SAS, and %s without", reader.Location(), p.store().Location())
	}
}

func gzipIsKept(t *testing.T, p place) {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write([]byte("hello"))
	must(t, z.Close())
	_, _, err := p.store().Put(t.Context(), "a", bytes.NewReader(packed.Bytes()), etl.PutOptions{Size: etl.UnknownSize, Encoding: "gzip"})
	must(t, err)
	for _, s := range []*azurestore.Store{p.store(), azurestore.New(azurestore.Config{Client: p.sdk})} {
		if got := calls.MustHold(t, s, "a", packed.Bytes()); got.Encoding != "gzip" {
			t.Errorf("the encoding is %q", got.Encoding)
		}
	}
}

func listingMarksBlobs(t *testing.T, p place) {
	_, _, err := p.store().Put(t.Context(), "folder", strings.NewReader(""), etl.PutOptions{Metadata: map[string]string{"hdi_isfolder": "true"}})
	must(t, err)
	calls.MustPut(t, p.store(), "folder/empty", nil)
	calls.MustPut(t, p.store(), "old", []byte("x"))
	_, err = p.sdk.NewBlobClient("old").SetTier(t.Context(), blob.AccessTierArchive, nil)
	must(t, err)
	got, err := calls.List(t.Context(), p.store())
	if err != nil || len(got) != 3 || !got[0].Folder || got[1].Folder || got[1].Problem != "" || !strings.Contains(got[2].Problem, "restore") {
		t.Errorf("listed %+v, %v", got, err)
	}
	if _, _, err := p.store().Open(t.Context(), "old", 0); err == nil || etl.IsFatal(err) || etl.IsTransient(err) || !strings.Contains(err.Error(), "restore") {
		t.Errorf("reading an archived blob: got %v", err)
	}
}

func wrongSettingsAreFatal(t *testing.T, p place) {
	wrongKey, missing := p, p
	wrongKey.ConnectionString = strings.Replace(p.ConnectionString, p.server.Key, base64.StdEncoding.EncodeToString([]byte("wrong")), 1)
	missing.Container = "missing"
	mustBeFatal(t, wrongKey.store(), "credentials")
	mustBeFatal(t, missing.store(), "container does not exist")
}

func mustBeFatal(t *testing.T, s *azurestore.Store, want string) {
	t.Helper()
	ctx := calls.Quick(t)
	_, statErr := s.Stat(ctx, "a")
	_, _, openErr := s.Open(ctx, "a", 0)
	_, listErr := calls.List(ctx, s)
	_, _, putErr := calls.Put(ctx, s, "a", []byte("x"))
	_, copyErr := s.Copy(ctx, "b", s, etl.Content{Key: "a", Size: 1, Version: "v"}, etl.PutOptions{})
	for call, err := range map[string]error{"Stat": statErr, "Open": openErr, "List": listErr, "Put": putErr, "Copy": copyErr, "Delete": s.Delete(ctx, "a")} {
		if !etl.IsFatal(err) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a fatal error with %q", call, err, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
