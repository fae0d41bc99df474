package httpx

import (
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/etl"
)

// Classify marks err, which describes a reply, with the meaning of its status:
//
//	401, 407            etl.Fatal
//	403                 fs.ErrPermission, which fails one record
//	404, 410            fs.ErrNotExist
//	429, 503            etl.Throttled, for as long as Retry-After asks
//	408 and other 5xx   etl.Transient, but for 501 and 505
//
// Any other status leaves err as it is. The text of err never changes.
func Classify(err error, status int, header http.Header) error {
	switch status {
	case http.StatusUnauthorized, http.StatusProxyAuthRequired:
		return etl.Fatal(err)
	case http.StatusForbidden:
		return Meaning(err, fs.ErrPermission)
	case http.StatusNotFound, http.StatusGone:
		return Meaning(err, fs.ErrNotExist)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return etl.Throttled(err, RetryAfter(header))
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return err
	}
	if status == http.StatusRequestTimeout || status >= http.StatusInternalServerError {
		return etl.Transient(err)
	}
	return err
}

// Status spells a reply's status. It does not use the server's own words, which
// can differ with each request.
func Status(resp *http.Response) string {
	return strings.TrimSpace(strconv.Itoa(resp.StatusCode) + " " + http.StatusText(resp.StatusCode))
}

// RetryAfter returns the wait that a reply asks for, or zero.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// Meaning returns an error with the text of err that also wraps sentinel.
func Meaning(err, sentinel error) error {
	return &reworded{err.Error(), []error{err, sentinel}}
}

// A reworded error has a text of its own and still wraps its causes.
type reworded struct {
	text   string
	causes []error
}

func (e *reworded) Error() string   { return e.text }
func (e *reworded) Unwrap() []error { return e.causes }
