package s3store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore/calls"
	"github.com/waybill/waybill/internal/flow"
)

func classOf(err error) string {
	switch {
	case err == nil:
		return "none"
	case etl.IsFatal(err):
		return "fatal"
	case etl.IsTransient(err):
		return "transient"
	case errors.Is(err, fs.ErrExist):
		return "taken"
	case errors.Is(err, fs.ErrNotExist):
		return "absent"
	case errors.Is(err, errors.ErrUnsupported):
		return "unsupported"
	}
	return "record"
}

func TestARefusalIsClassedByItsCodeAndTriedOnce(t *testing.T) {
	for _, c := range []struct {
		status           int
		code, call, want string
	}{
		{503, "SlowDown", "Put", "transient"},
		{500, "InternalError", "Put", "transient"},
		{409, "ConditionalRequestConflict", "Put", "transient"},
		{400, "BadDigest", "Put", "transient"},
		{412, "PreconditionFailed", "Put", "taken"},
		{200, "InternalError", "Put", "transient"},
		{200, "PreconditionFailed", "Put", "taken"},
		{403, "AccessDenied", "Put", "fatal"},
		{400, "ExpiredToken", "Put", "fatal"},
		{400, "MetadataTooLarge", "Put", "record"},
		{301, "PermanentRedirect", "Open", "fatal"},
		{403, "AccessDenied", "Open", "record"},
		{403, "InvalidObjectState", "Open", "record"},
		{404, "NoSuchKey", "Open", "absent"},
		{404, "NoSuchThing", "Open", "record"},
		{403, "AccessDenied", "List", "fatal"},
		{404, "NotFound", "List", "fatal"},
		{403, "AccessDenied", "Sweep", "none"},
		{501, "NotImplemented", "Sweep", "none"},
	} {
		var requests atomic.Int32
		b := mock(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			requests.Add(1)
			refuse(w, r, c.status, c.code)
		})
		for _, s := range []*s3store.Store{b.store(), s3store.New(s3store.Config{Bucket: b.Bucket, Client: b.sdk})} {
			var err error
			switch c.call {
			case "Put":
				_, _, err = calls.Put(t.Context(), s, "a", []byte("x"))
			case "Open":
				_, _, err = s.Open(t.Context(), "a", 0)
			case "List":
				_, err = calls.List(t.Context(), s)
			case "Sweep":
				err = s.Sweep(t.Context(), []string{"a"})
			}
			if n := requests.Swap(0); classOf(err) != c.want || n != 1 || strings.Contains(fmt.Sprint(err), "REQUEST-ID") {
				t.Errorf("%v: got the class %s after %d requests: %v", c, classOf(err), n, err)
			}
		}
	}
}

func TestOneDeniedKeyFailsAlone(t *testing.T) {
	s := mock(t, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		if strings.Contains(r.URL.Path, "secret") || strings.Contains(r.Header.Get("X-Amz-Copy-Source"), "unshared") {
			refuse(w, r, http.StatusForbidden, "AccessDenied")
			return
		}
		fake.ServeHTTP(w, r)
	}).store()
	unshared := calls.MustPut(t, s, "unshared", []byte("x"))
	_, statErr := s.Stat(t.Context(), "secret")
	_, _, putErr := calls.Put(t.Context(), s, "secret", nil)
	_, copyErr := s.Copy(t.Context(), "b", s, etl.Content{Key: "secret", Version: "v"}, etl.PutOptions{})
	for call, err := range map[string]error{"Stat": statErr, "Put": putErr, "Copy": copyErr} {
		if classOf(err) != "record" || !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: got the class %s: %v", call, classOf(err), err)
		}
	}
	if _, err := s.Copy(t.Context(), "b", s, unshared.Content(s), etl.PutOptions{}); classOf(err) != "unsupported" {
		t.Errorf("a copy from a source that only its own store may read: got %v, want it left to streaming", err)
	}
}

func TestASmallObjectTakesOneRequest(t *testing.T) {
	var requests atomic.Int32
	b := mock(t, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		requests.Add(1)
		for name, want := range map[string]string{
			"If-None-Match": "*", "X-Amz-Storage-Class": "STANDARD_IA",
			"X-Amz-Server-Side-Encryption": "aws:kms", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": "alias/dam",
		} {
			if got := r.Header.Get(name); got != want {
				t.Errorf("%s is %q, want %q", name, got, want)
			}
		}
		fake.ServeHTTP(w, r)
	})
	b.StorageClass, b.KMSKeyID = "STANDARD_IA", "alias/dam"
	s := b.store()
	_, err := s.Copy(t.Context(), "b", s, calls.MustPut(t, s, "a", []byte("x")).Content(s), etl.PutOptions{})
	if err != nil || requests.Load() != 2 {
		t.Errorf("a Put and a Copy took %d requests: %v", requests.Load(), err)
	}
}

func TestAnotherChecksumInTheReplyIsAnError(t *testing.T) {
	s := mock(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("X-Amz-Checksum-Sha256", "AAAA")
	}).store()
	if _, _, err := calls.Put(t.Context(), s, "a", []byte("x")); classOf(err) != "transient" {
		t.Errorf("got %v, want a transient error", err)
	}
}

func TestAListingDecodesKeysAndNamesProblems(t *testing.T) {
	const rest = `<Contents><Key>a%10b+c%2B</Key><Size>1</Size></Contents>
		<Contents><Key>marker/</Key><Size>0</Size></Contents><Contents><Key>data/</Key><Size>5</Size></Contents>
		<Contents><Key>cold</Key><StorageClass>GLACIER</StorageClass></Contents>
		<Contents><Key>thawing</Key><StorageClass>DEEP_ARCHIVE</StorageClass><RestoreStatus><IsRestoreInProgress>true</IsRestoreInProgress></RestoreStatus></Contents>
		<Contents><Key>thawed</Key><StorageClass>GLACIER</StorageClass><RestoreStatus><RestoreExpiryDate>2040-01-02T00:00:00Z</RestoreExpiryDate></RestoreStatus></Contents>
		<Contents><Key>instant</Key><StorageClass>GLACIER_IR</StorageClass></Contents></ListBucketResult>`
	const archived = "it is archived and needs a restore before it can be read"
	for echo, first := range map[string]string{"<EncodingType>url</EncodingType>": "a\x10b c+", "": "a%10b+c%2B"} {
		got, err := calls.List(t.Context(), mock(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			_, _ = io.WriteString(w, "<ListBucketResult><IsTruncated>false</IsTruncated>"+echo+rest)
		}).store())
		must(t, err)
		want := []etl.Object{
			{Key: first, Size: 1}, {Key: "marker/", Folder: true}, {Key: "data/", Size: 5},
			{Key: "cold", Problem: archived}, {Key: "thawing", Problem: archived}, {Key: "thawed"}, {Key: "instant"},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestAListingThatFailsOnPageTwoIsRetriedOrAnError(t *testing.T) {
	for name, fail := range map[string]func(w http.ResponseWriter, r *http.Request){
		"status 500": func(w http.ResponseWriter, r *http.Request) {
			refuse(w, r, http.StatusInternalServerError, "InternalError")
		},
		"empty page": func(http.ResponseWriter, *http.Request) {},
		"cut short": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "<ListBucketResult><IsTruncated>false</IsTruncated><Contents>")
		},
	} {
		for _, failures := range []int32{1, 100} {
			var tries atomic.Int32
			got, err := calls.List(calls.Quick(t), mock(t, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
				if r.Method == http.MethodGet && r.URL.Query().Has("continuation-token") && tries.Add(1) <= failures {
					fail(w, r)
					return
				}
				r.URL.RawQuery += "&max-keys=1"
				fake.ServeHTTP(w, r)
			}).filled(t, "a", "b"))
			if whole := err == nil && len(got) == 2; failures == 1 && !whole || failures > 1 && err == nil {
				t.Errorf("%s, %d times: listed %v, %v", name, failures, got, err)
			}
		}
	}
}

func (b bucket) filled(t *testing.T, keys ...string) *s3store.Store {
	s := b.store()
	for _, key := range keys {
		calls.MustPut(t, s, key, []byte(key))
	}
	return s
}

func TestALostReplyEndsInTheObjectOrAClash(t *testing.T) {
	data := calls.Noise(partSize + 1)
	for name, loses := range map[string]func(*http.Request) bool{
		"begin":  func(r *http.Request) bool { return r.Method == http.MethodPost },
		"part":   func(r *http.Request) bool { return r.URL.Query().Get("partNumber") == "2" },
		"commit": isCommit,
	} {
		var lost atomic.Bool
		b := mock(t, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
			if loses(r) && !lost.Swap(true) {
				fake.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			fake.ServeHTTP(w, r)
		})
		err := etl.Retry(calls.Quick(t), func(ctx context.Context) error {
			_, _, err := calls.Put(ctx, b.store(), "a", data)
			return err
		})
		if clash := errors.Is(err, fs.ErrExist); !lost.Load() || clash != (name == "commit") || !clash && err != nil {
			t.Errorf("%s: got %v", name, err)
		}
		calls.MustHold(t, b.store(), "a", data)
		if left := b.uploads(t, "a"); left != 0 {
			t.Errorf("%s: %d uploads are left", name, left)
		}
	}
}

func TestBytesThatMissTheirStoredChecksumHaveChanged(t *testing.T) {
	s := mock(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("X-Amz-Checksum-Crc32", "AAAAAA==")
		_, _ = io.WriteString(w, "rotten")
	}).store()
	body, _, err := s.Open(t.Context(), "a", 0)
	must(t, err)
	defer body.Close()
	if _, err := io.ReadAll(body); !errors.Is(err, etl.ErrChanged) {
		t.Errorf("got %v, want etl.ErrChanged", err)
	}
}

func TestAnUploadThatLosesARaceStartsAgain(t *testing.T) {
	var commits atomic.Int32
	s := mock(t, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		if isCommit(r) {
			commits.Add(1)
			refuse(w, r, http.StatusConflict, "ConditionalRequestConflict")
			return
		}
		fake.ServeHTTP(w, r)
	}).store()
	if _, _, err := calls.Put(calls.Quick(t), s, "a", calls.Noise(partSize+1)); classOf(err) != "transient" || commits.Load() != 1 {
		t.Errorf("got %v after %d commits, want a transient error after one", err, commits.Load())
	}
}

func TestASilentCopyDoesNotStall(t *testing.T) {
	t.Parallel()
	const stall = time.Second
	s := mock(t, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		if r.Header.Get("X-Amz-Copy-Source") != "" {
			time.Sleep(stall * 3 / 2)
		}
		fake.ServeHTTP(w, r)
	}).store()
	src := calls.MustPut(t, s, "a", calls.Noise(partSize)).Content(s)
	must(t, etl.Retry(flow.With(t.Context(), flow.New(flow.Settings{Stall: stall, Attempts: 1})), func(ctx context.Context) error {
		_, err := s.Copy(ctx, "b", s, src, etl.PutOptions{})
		return err
	}))
}

func TestACopyThatTheServerCannotMakeIsLeftToStreaming(t *testing.T) {
	pass := func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		if r.URL.Query().Has("tagging") {
			refuse(w, r, http.StatusNotImplemented, "NotImplemented")
			return
		}
		fake.ServeHTTP(w, r)
	}
	here, elsewhere := mock(t, pass).store(), mock(t, pass).store()
	for name, c := range map[string]struct {
		from *s3store.Store
		size int
	}{"another server": {elsewhere, 1}, "no part copies": {here, partSize + 1}} {
		src := calls.MustPut(t, c.from, name, calls.Noise(c.size)).Content(c.from)
		_, err := here.Copy(calls.Quick(t), "copy", c.from, src, etl.PutOptions{})
		if _, statErr := here.Stat(t.Context(), "copy"); classOf(err) != "unsupported" || classOf(statErr) != "absent" {
			t.Errorf("%s: Copy: %v, Stat: %v", name, err, statErr)
		}
	}
}
