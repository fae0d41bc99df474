package httpstore

import (
	"errors"
	"net/http"
)

const maxRedirects = 10

// A guard adds the store's header to the requests for one origin. As it does so
// below the client, no redirect can carry the header on.
type guard struct {
	next   http.RoundTripper
	origin string
	header http.Header
}

func (g *guard) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Del("Referer") // after a redirect, it holds the query of the URL before
	if origin(req.URL) == g.origin {
		for name, values := range g.header {
			req.Header[http.CanonicalHeaderKey(name)] = values
		}
	}
	return g.next.RoundTrip(req)
}

func (g *guard) CloseIdleConnections() {
	(&http.Client{Transport: g.next}).CloseIdleConnections()
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	switch {
	case len(via) > maxRedirects:
		return errors.New("the server redirects without end")
	case req.URL.Scheme == "http" && via[len(via)-1].URL.Scheme == "https":
		return errors.New("the server redirects from HTTPS to plain HTTP")
	}
	return nil
}
