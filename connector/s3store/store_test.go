package s3store_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore/calls"
	"github.com/waybill/waybill/internal/testserver"
)

func TestOnGofakes3(t *testing.T) {
	t.Parallel()
	b := newBucket(t, testserver.FakeS3(t))
	b.Prefix = "in/side"
	connectortest.Store(t, b.store())
	calls.MustPeek(t, b.store())
	if _, evidence, err := calls.Put(t.Context(), b.store(), "unchecked", []byte("x")); err != nil || evidence != etl.EvidenceSize {
		t.Errorf("got the evidence %q, %v from a server that checks nothing; want size", evidence, err)
	}
}

func TestOnRealServers(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testserver.TB) testserver.S3{"versitygw": testserver.Versitygw, "MinIO": testserver.MinIO} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			for behaviour, test := range map[string]func(*testing.T, testserver.S3){
				"conformance":                            conformance,
				"the service confirms checksums":         checksumsAreConfirmed,
				"a copy keeps headers and tags":          copyKeepsHeaders,
				"a copy finds odd keys":                  copyFindsOddKeys,
				"an unfinished upload leaves nothing":    unfinishedUploadLeavesNothing,
				"sweep aborts only its keys":             sweepAbortsOnlyItsKeys,
				"a start is read alone":                  func(t *testing.T, s testserver.S3) { calls.MustPeek(t, newBucket(t, s).store()) },
				"gzip is kept":                           gzipIsKept,
				"a wrong setting is fatal in every call": wrongSettingsAreFatal,
			} {
				t.Run(behaviour, func(t *testing.T) { test(t, server) })
			}
		})
	}
}

func conformance(t *testing.T, server testserver.S3) {
	b := newBucket(t, server)
	b.Prefix = "in/side"
	connectortest.Store(t, b.store(), "copy create only") // both servers ignore that condition
}

func checksumsAreConfirmed(t *testing.T, server testserver.S3) {
	s := newBucket(t, server).store()
	for key, size := range map[string]int{"empty": 0, "small": 100, "one part": partSize, "two parts": partSize + 1} {
		data := calls.Noise(size)
		if _, evidence, err := calls.Put(t.Context(), s, key, data); err != nil || evidence != etl.EvidenceService {
			t.Errorf("%s: got the evidence %q, %v; want service", key, evidence, err)
		}
		calls.MustHold(t, s, key, data)
	}
}

func copyKeepsHeaders(t *testing.T, server testserver.S3) {
	from, to := newBucket(t, server), newBucket(t, server)
	for key, size := range map[string]int{"whole": 10, "parts": partSize + 1<<20} {
		data := calls.Noise(size)
		_, err := from.sdk.PutObject(t.Context(), &s3.PutObjectInput{
			Bucket: &from.Bucket, Key: &key, Body: bytes.NewReader(data), Tagging: new("team=a%20b"),
			ContentType: new("image/png"), ContentEncoding: new("br"), ContentLanguage: new("de"), CacheControl: new("no-store"),
			ContentDisposition: new("inline"), Expires: new(time.Date(2040, 1, 2, 0, 0, 0, 0, time.UTC)), Metadata: map[string]string{"id": "7"},
		})
		must(t, err)
		src, err := from.store().Stat(t.Context(), key)
		must(t, err)
		for target, opts := range map[string]etl.PutOptions{
			key + "-kept": {},
			key + "-set":  {MediaType: "image/gif", Metadata: map[string]string{"legacy_id": "8"}},
		} {
			copied, err := to.store().Copy(t.Context(), target, from.store(), src.Content(from.store()), opts)
			must(t, err)
			if got := calls.MustHold(t, to.store(), target, data); got.Version != copied.Version || strings.Contains(got.Version, "-") != (key == "parts") {
				t.Errorf("%s: Copy gave the version %s, and Open %s", target, copied.Version, got.Version)
			}
			want := headers(t, from, key)
			if opts.MediaType != "" {
				want["type"], want["legacy_id"] = "image/gif", "8"
			}
			got := headers(t, to, target)
			if target == "whole-kept" { // the server does it all, and MinIO forgets this one
				got["expires"] = want["expires"]
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", target, diff)
			}
		}
	}
}

func headers(t *testing.T, b bucket, key string) map[string]string {
	h, err := b.sdk.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &b.Bucket, Key: &key})
	must(t, err)
	tags, err := b.sdk.GetObjectTagging(t.Context(), &s3.GetObjectTaggingInput{Bucket: &b.Bucket, Key: &key})
	must(t, err)
	all := aws.ToStringMap(map[string]*string{
		"type": h.ContentType, "encoding": h.ContentEncoding, "language": h.ContentLanguage,
		"cache": h.CacheControl, "disposition": h.ContentDisposition, "expires": h.ExpiresString,
	})
	for name, value := range h.Metadata {
		all[name] = value
	}
	for _, tag := range tags.TagSet {
		all["tag "+*tag.Key] = *tag.Value
	}
	return all
}

func copyFindsOddKeys(t *testing.T, server testserver.S3) {
	s := newBucket(t, server).store()
	keys := []string{"a+b", "a b", "a%20b", "x%2fy", "é", "e\u0301", "take#2", "why?"}
	for _, key := range keys {
		calls.MustPut(t, s, key, []byte(key))
	}
	listed, err := calls.List(t.Context(), s)
	if err != nil || len(listed) != len(keys) {
		t.Fatalf("listed %v, %v; want %q", listed, err, keys)
	}
	for _, src := range listed {
		_, err := s.Copy(t.Context(), "copies/"+src.Key, s, src.Content(s), etl.PutOptions{})
		must(t, err)
		calls.MustHold(t, s, "copies/"+src.Key, []byte(src.Key))
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func unfinishedUploadLeavesNothing(t *testing.T, server testserver.S3) {
	b := newBucket(t, server)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for key, c := range map[string]struct {
		ctx context.Context
		end io.Reader
	}{
		"short":  {t.Context(), strings.NewReader("")},
		"broken": {t.Context(), iotest.ErrReader(io.ErrUnexpectedEOF)},
		"cancelled": {ctx, readerFunc(func(p []byte) (int, error) {
			cancel()
			return len(p), nil
		})},
	} {
		begun := false
		look := readerFunc(func([]byte) (int, error) {
			begun = b.uploads(t, key) == 1
			return 0, io.EOF
		})
		body := io.MultiReader(bytes.NewReader(calls.Noise(partSize+1)), look, c.end)
		_, _, err := b.store().Put(c.ctx, key, body, etl.PutOptions{Size: 3 * partSize})
		_, statErr := b.store().Stat(t.Context(), key)
		if left := b.uploads(t, key); !begun || err == nil || left != 0 || !errors.Is(statErr, fs.ErrNotExist) {
			t.Errorf("%s: begun: %v, Put: %v, Stat: %v, uploads left: %d", key, begun, err, statErr, left)
		}
	}
}

func sweepAbortsOnlyItsKeys(t *testing.T, server testserver.S3) {
	b := newBucket(t, server)
	b.Prefix = "p"
	for _, key := range []string{"p/a +é", "p/a +é", "p/a +é2"} {
		_, err := b.sdk.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: &b.Bucket, Key: &key})
		must(t, err)
	}
	must(t, b.store().Sweep(t.Context(), []string{"a +é"}))
	if other, all := b.uploads(t, "p/a +é2"), b.uploads(t, ""); other != 1 || all != 1 {
		t.Errorf("%d uploads are left, %d of the other key; want only that one", all, other)
	}
}

func gzipIsKept(t *testing.T, server testserver.S3) {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write([]byte("hello"))
	must(t, z.Close())
	b := newBucket(t, server)
	_, _, err := b.store().Put(t.Context(), "a", bytes.NewReader(packed.Bytes()), etl.PutOptions{Size: etl.UnknownSize, Encoding: "gzip"})
	must(t, err)
	for _, s := range []*s3store.Store{b.store(), s3store.New(s3store.Config{Bucket: b.Bucket, Client: b.sdk})} {
		if got := calls.MustHold(t, s, "a", packed.Bytes()); got.Encoding != "gzip" {
			t.Errorf("the encoding is %q", got.Encoding)
		}
	}
}

func wrongSettingsAreFatal(t *testing.T, server testserver.S3) {
	for want, spoil := range map[string]func(*bucket){
		"wrong or have expired (SignatureDoesNotMatch)": func(b *bucket) {
			b.Credentials = credentials.NewStaticCredentialsProvider(server.AccessKey, "hunter2", "")
		},
		"the credentials are wrong": func(b *bucket) {
			b.Credentials = credentials.NewStaticCredentialsProvider("nobody", "hunter2", "")
		},
		"no usable AWS credentials": func(b *bucket) { b.Credentials = credentials.NewStaticCredentialsProvider("", "", "") },
		"bucket does not exist":     func(b *bucket) { b.Bucket = "missing" },
		"check the endpoint":        func(b *bucket) { b.Endpoint = strings.Replace(b.Endpoint, "http:", "https:", 1) },
	} {
		b := newBucket(t, server)
		spoil(&b)
		ctx, s := calls.Quick(t), b.store()
		_, statErr := s.Stat(ctx, "a")
		_, _, openErr := s.Open(ctx, "a", 0)
		_, listErr := calls.List(ctx, s)
		_, _, putErr := calls.Put(ctx, s, "a", []byte("x"))
		_, copyErr := s.Copy(ctx, "b", s, etl.Content{Key: "a", Size: 1, Version: "v"}, etl.PutOptions{})
		for call, err := range map[string]error{"Stat": statErr, "Open": openErr, "List": listErr, "Put": putErr, "Copy": copyErr, "Delete": s.Delete(ctx, "a")} {
			if !etl.IsFatal(err) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s: got %v, want a fatal error with %q", call, err, want)
			}
		}
	}
}
