// Package httpx holds what the stores that speak HTTP have in common: the
// transport, request bodies, and the meaning and wording of errors.
package httpx

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// idleConnections is above the number of requests that a load has in flight,
	// so that no connection is closed only to be dialled again.
	idleConnections = 1024
	writeBuffer     = 32 << 10
)

// NewTransport returns a transport that is set up by [Tune].
func NewTransport() *http.Transport {
	t := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
	}
	Tune(t)
	return t
}

// Tune suits t to hundreds of workers that move stored bytes. It keeps their
// connections alive and never undoes a Content-Encoding. It speaks HTTP/1.1,
// as HTTP/2 would put all transfers on one connection, where they stall together.
func Tune(t *http.Transport) {
	t.MaxIdleConns, t.MaxIdleConnsPerHost = idleConnections, idleConnections
	t.IdleConnTimeout = time.Minute
	t.WriteBufferSize = writeBuffer
	t.DisableCompression = true
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
}

// A Sender is the HTTP client of a cloud SDK. It follows no redirect, so that a
// signed request reaches only the host that it was signed for.
type Sender struct{ Transport http.RoundTripper }

// Do sends one request. It puts a small body in a form that the transport knows
// to be in memory, and so sends in one write with the headers.
func (s Sender) Do(req *http.Request) (*http.Response, error) {
	if req.Body == nil || req.ContentLength <= 0 || req.ContentLength > smallBody {
		return s.Transport.RoundTrip(req)
	}
	buf := smallBodies.Get().(*[smallBody]byte)
	data := buf[:req.ContentLength]
	_, err := io.ReadFull(req.Body, data)
	if err = errors.Join(err, req.Body.Close()); err != nil {
		return nil, err
	}
	req = req.WithContext(req.Context())
	req.Body = io.NopCloser(bytes.NewReader(data))
	resp, err := s.Transport.RoundTrip(req)
	if err == nil && resp.StatusCode < http.StatusMultipleChoices { // only then is the transport surely done with it
		smallBodies.Put(buf)
	}
	return resp, err
}

// smallBody leaves room for the headers in the transport's buffer.
const smallBody = writeBuffer - 8<<10

var smallBodies = sync.Pool{New: func() any { return new([smallBody]byte) }}
