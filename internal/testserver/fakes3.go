package testserver

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// FakeS3 starts gofakes3 in this process, so it is never skipped. It checks no
// signature and no checksum but Content-MD5, and cannot copy parts.
// Each of wrappers is put around its handler.
func FakeS3(tb TB, wrappers ...func(http.Handler) http.Handler) S3 {
	var handler http.Handler = mended{gofakes3.New(s3mem.New()).Server()}
	for _, wrap := range wrappers {
		handler = wrap(handler)
	}
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Start()
	tb.Cleanup(server.Close)
	return newS3(server.URL)
}

// mended gives gofakes3 three habits of S3 that it lacks. A copy heeds its
// conditions on the source and the target, and a multipart upload reports the
// ETag that the object then has.
type mended struct{ fake http.Handler }

var etagElement = regexp.MustCompile(`<ETag>.*</ETag>`)

func (m mended) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	source, pin := r.Header.Get("X-Amz-Copy-Source"), r.Header.Get("X-Amz-Copy-Source-If-Match")
	switch {
	case pin != "" && m.etag("/"+source) != pin,
		source != "" && r.Header.Get("If-None-Match") == "*" && m.etag(r.URL.EscapedPath()) != "":
		http.Error(w, "<Error><Code>PreconditionFailed</Code></Error>", http.StatusPreconditionFailed)
	case r.Method == http.MethodPost && r.URL.Query().Has("uploadId"):
		reply := httptest.NewRecorder()
		m.fake.ServeHTTP(reply, r)
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, etagElement.ReplaceAllLiteralString(reply.Body.String(), "<ETag>"+m.etag(r.URL.EscapedPath())+"</ETag>"))
	default:
		m.fake.ServeHTTP(w, r)
	}
}

func (m mended) etag(path string) string {
	reply := httptest.NewRecorder()
	m.fake.ServeHTTP(reply, httptest.NewRequest(http.MethodHead, path, nil))
	return reply.Header().Get("ETag")
}
