// Package httpx holds what the stores that speak HTTP have in common: the
// transport, request bodies, and the meaning and wording of errors.
package httpx

import (
	"net"
	"net/http"
	"time"
)

// idleConnections is above the number of requests that a load has in flight,
// so that no connection is closed only to be dialled again.
const idleConnections = 1024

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
	t.DisableCompression = true
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
}

// A Sender is the HTTP client of a cloud SDK. It follows no redirect, so that a
// signed request reaches only the host that it was signed for.
type Sender struct{ Transport http.RoundTripper }

// Do sends one request.
func (s Sender) Do(req *http.Request) (*http.Response, error) { return s.Transport.RoundTrip(req) }
