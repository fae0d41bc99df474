package httpstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/waybill/waybill/connector/rest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
	"github.com/waybill/waybill/internal/httpx"
	"github.com/waybill/waybill/internal/redact"
)

// errBeyond is the answer to a range that starts at or after a file's end.
var errBeyond = errors.New("the server answered 416 Range Not Satisfiable")

// Stat implements [etl.Store]. It asks for the file's first byte, since many
// servers, and all signed URLs, refuse a HEAD request.
func (s *Store) Stat(ctx context.Context, key string) (etl.Object, error) {
	body, object, err := s.OpenStart(ctx, key, 1)
	if err == nil {
		discard(body)
	}
	return object, err
}

// OpenStart is Open for the first n bytes, and asks the server for no more.
func (s *Store) OpenStart(ctx context.Context, key string, n int64) (io.ReadCloser, etl.Object, error) {
	r, err := s.get(ctx, key, fmt.Sprintf("bytes=0-%d", n-1))
	if errors.Is(err, errBeyond) { // the file is empty
		r, err = s.get(ctx, key, "")
	}
	if err != nil {
		return nil, etl.Object{}, s.fail(key, err)
	}
	r.body = struct {
		io.Reader
		io.Closer
	}{io.LimitReader(r.body, n), r.body}
	return s.readerAt(ctx, r, 0, min(n, r.object.Size))
}

// Open implements [etl.Store]. If the server ignores the range that it is
// asked for, Open reads past the bytes before offset.
func (s *Store) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	span := ""
	if offset > 0 {
		span = fmt.Sprintf("bytes=%d-", offset)
	}
	r, err := s.get(ctx, key, span)
	if errors.Is(err, errBeyond) && offset > 0 {
		object, err := s.Stat(ctx, key)
		if err != nil || object.Size >= 0 && offset >= object.Size {
			return http.NoBody, object, err
		}
	}
	if err != nil {
		return nil, etl.Object{}, s.fail(key, err)
	}
	return s.readerAt(ctx, r, offset, r.object.Size-offset)
}

func (s *Store) readerAt(ctx context.Context, r reply, offset, length int64) (io.ReadCloser, etl.Object, error) {
	if err := skip(ctx, r.body, offset-r.start); err != nil {
		r.body.Close()
		return nil, etl.Object{}, s.fail(r.object.Key, err)
	}
	return &reader{r.body, s, r.object.Key, length}, r.object, nil
}

// A reply is a file, or the part of it from start on.
type reply struct {
	object etl.Object
	start  int64
	body   io.ReadCloser
}

func (s *Store) get(ctx context.Context, key, span string) (reply, error) {
	u, err := s.url(ctx, key)
	if err != nil {
		return reply{}, err
	}
	// Naming the encoding also keeps any transport from undoing one.
	req := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"Accept-Encoding": {"identity"}, "User-Agent": {"waybill"}}}
	if span != "" {
		req.Header.Set("Range", span)
	}
	resp, err := s.client.Do(req.WithContext(ctx)) //nolint:bodyclose // discarded, or closed by the caller
	if err != nil {
		return reply{}, s.unreached(err)
	}
	r, err := describe(key, resp)
	if refusal := s.refusal(u, resp); refusal != nil || err != nil {
		discard(resp.Body)
		return reply{}, cmp.Or(refusal, err)
	}
	return r, nil
}

// unreached classifies the error of a request that got no reply, and takes the URL off it.
func (s *Store) unreached(err error) error {
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	cause := failed.Err
	if strings.HasPrefix(cause.Error(), "failed to parse Location header") {
		return errors.New("the server redirects to an invalid URL")
	}
	dns, unresolved := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if u, err := url.Parse(failed.URL); err == nil && origin(u) == origin(s.base) && (untrusted || unresolved && dns.IsNotFound) {
		return etl.Fatal(cause)
	}
	if etl.IsTransient(err) {
		return etl.Transient(cause)
	}
	return cause
}

// refusal returns why resp is not the file at asked.
func (s *Store) refusal(asked *url.URL, resp *http.Response) error {
	final := resp.Request.URL
	switch code := resp.StatusCode; {
	case code == http.StatusRequestedRangeNotSatisfiable:
		return errBeyond
	case code == http.StatusUnauthorized && origin(final) != origin(s.base):
		// Our credentials did not go there, so other files may well be read.
		return httpx.Meaning(fmt.Errorf("%s answered %s", final.Hostname(), httpx.Status(resp)), fs.ErrPermission)
	case code/100 != 2:
		return rest.CheckResponse(resp)
	case code == http.StatusAccepted:
		return etl.Throttled(errors.New("the server is still preparing the file"), httpx.RetryAfter(resp.Header))
	case code != http.StatusOK && code != http.StatusPartialContent:
		return fmt.Errorf("%s answered %s, and not with the file", final.Hostname(), httpx.Status(resp))
	}
	isPage := strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/html")
	if isPage && path.Base(final.Path) != path.Base(asked.Path) && !namesPage(asked) && !strings.HasPrefix(resp.Header.Get("Content-Disposition"), "attachment") {
		return errors.New("the server redirects to a web page, such as a login form, and not to the file; check the credentials")
	}
	return nil
}

func namesPage(u *url.URL) bool { return strings.HasPrefix(strings.ToLower(path.Ext(u.Path)), ".htm") }

func describe(key string, resp *http.Response) (reply, error) {
	header := resp.Header
	r := reply{body: resp.Body, object: etl.Object{Key: key, Size: resp.ContentLength, MediaType: header.Get("Content-Type")}}
	if encoding := header.Get("Content-Encoding"); !strings.EqualFold(encoding, "identity") {
		r.object.Encoding = encoding
	}
	r.object.Modified, _ = http.ParseTime(header.Get("Last-Modified")) // zero if there is none
	if r.object.Version = header.Get("ETag"); r.object.Version == "" || strings.HasPrefix(r.object.Version, "W/") {
		r.object.Version = header.Get("Last-Modified")
	}
	if resp.StatusCode != http.StatusPartialContent {
		return r, nil
	}
	var end int64
	var size string
	_, err := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%s", &r.start, &end, &size)
	if r.object.Size = etl.UnknownSize; err == nil && size != "*" {
		r.object.Size, err = strconv.ParseInt(size, 10, 64)
	}
	if err != nil || r.start < 0 {
		return r, errors.New("the server sent a part of the file without saying which")
	}
	return r, nil
}

// skip reads past n bytes, within the bandwidth limit.
func skip(ctx context.Context, body io.Reader, n int64) error {
	if n < 0 {
		return errors.New("the server sent another part of the file than it was asked for")
	}
	for n > 0 {
		skipped, err := io.CopyN(io.Discard, body, int64(flow.Chunk(ctx, int(min(n, 32<<10)))))
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return fmt.Errorf("the file has %w: it ends before the bytes that were already read", etl.ErrChanged)
		}
		resume := flow.Pause(ctx)
		err = cmp.Or(err, flow.Moved(ctx, int(skipped)))
		if resume(); err != nil {
			return err
		}
		n -= skipped
	}
	return nil
}

// discard closes a body, and keeps its connection if little is left to read.
func discard(body io.ReadCloser) {
	_, _ = io.CopyN(io.Discard, body, 4<<10)
	_ = body.Close()
}

// A reader holds a body against the file's size, as a server may send less than
// the range that it was asked for.
type reader struct {
	io.ReadCloser
	store *Store
	key   string
	left  int64 // negative if unknown
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.left -= int64(n)
	switch {
	case err == nil, err == io.EOF && r.left <= 0:
		return n, err
	case err == io.EOF:
		err = io.ErrUnexpectedEOF
	}
	return n, r.store.fail(r.key, err)
}

// fail says what went wrong with a key. A fatal error concerns no one key.
func (s *Store) fail(key string, err error) error {
	err = redact.Error(err)
	switch {
	case s.invalid != nil:
		return err
	case etl.IsFatal(err):
		return fmt.Errorf("%s: %w", s.location, err)
	case isURL(key):
		return fmt.Errorf("read %q: %w", bare(key), err)
	}
	return fmt.Errorf("read %q in %s: %w", key, s.location, err)
}
