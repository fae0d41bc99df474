package s3store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore/calls"
)

var (
	newerThanSnowball = regexp.MustCompile(`(?i)checksum|trailer|aws-chunked|streaming-|unsigned-payload|if-match|if-none-match|copy-source|list-type|mp-object-size`)
	listedObject      = regexp.MustCompile(`(?s)<Contents>.*?</Contents>`)
)

// snowball refuses what a Snowball's adapter lacks, and lists all keys at once
// and backwards.
func snowball(w http.ResponseWriter, r *http.Request, fake http.Handler) {
	if newerThanSnowball.MatchString(fmt.Sprint(r.Header, r.URL.RawQuery)) {
		refuse(w, r, http.StatusNotImplemented, "NotImplemented")
		return
	}
	if r.Method != http.MethodGet || strings.Contains(strings.Trim(r.URL.Path, "/"), "/") || r.URL.Query().Has("uploads") {
		fake.ServeHTTP(w, r)
		return
	}
	var objects []string
	for marker, more := "", true; more; {
		page, next := httptest.NewRecorder(), r.Clone(r.Context())
		query := next.URL.Query()
		query.Set("marker", marker)
		next.URL.RawQuery = query.Encode()
		fake.ServeHTTP(page, next)
		objects = append(objects, listedObject.FindAllString(page.Body.String(), -1)...)
		if more = strings.Contains(page.Body.String(), "<IsTruncated>true"); more {
			marker = regexp.MustCompile(`<Key>(.*)</Key>`).FindStringSubmatch(objects[len(objects)-1])[1]
		}
	}
	slices.Reverse(objects)
	fmt.Fprintf(w, "<ListBucketResult><Name>device</Name>%s</ListBucketResult>", strings.Join(objects, ""))
}

func TestPlainModeSuitsASnowball(t *testing.T) {
	t.Parallel()
	b := mock(t, snowball)
	if _, _, err := calls.Put(t.Context(), b.store(), "a", nil); err == nil || !strings.Contains(err.Error(), "set Plain") {
		t.Errorf("without Plain: got %v, want the advice to set it", err)
	}
	b.Plain = true
	connectortest.Store(t, b.store(), "create race")
	for _, size := range []int{1, partSize + 1} {
		if _, evidence, err := calls.Put(t.Context(), b.store(), fmt.Sprint(size), calls.Noise(size)); err != nil || evidence != etl.EvidenceSize {
			t.Errorf("%d bytes: got the evidence %q, %v; want size", size, evidence, err)
		}
	}
}

func TestAPlainWriteThatIsGivenUpKeepsTheOldObject(t *testing.T) {
	b := mock(t, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploads") { // a Snowball starts by deleting
			fake.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(r.Context(), http.MethodDelete, r.URL.Path, nil))
		}
		fake.ServeHTTP(w, r)
	})
	b.Plain = true
	s, data, givenUp := b.store(), calls.Noise(partSize+1), errors.New("given up")
	opts := etl.PutOptions{Size: etl.UnknownSize, Replace: calls.MustPut(t, s, "a", []byte("old")).Version}
	if _, _, err := s.Put(t.Context(), "a", io.MultiReader(bytes.NewReader(data), iotest.ErrReader(givenUp)), opts); !errors.Is(err, givenUp) {
		t.Errorf("got %v, want the body's error", err)
	}
	calls.MustHold(t, s, "a", []byte("old"))
	_, _, err := s.Put(t.Context(), "a", bytes.NewReader(data), opts)
	must(t, err)
	calls.MustHold(t, s, "a", data)
}

func TestAPlainListingThatCannotGoOnIsAnError(t *testing.T) {
	b := mock(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		fmt.Fprint(w, "<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>a</Key></Contents></ListBucketResult>")
	})
	b.Plain = true
	if got, err := calls.List(t.Context(), b.store()); err == nil || len(got) != 1 {
		t.Errorf("listed %v, %v; want one key and an error", got, err)
	}
}
