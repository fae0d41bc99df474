package rest

import (
	"fmt"
	"net/http"

	"github.com/waybill/waybill/internal/httpx"
)

// CheckResponse returns nil for a 2xx reply, and otherwise an error that tells
// the engine what to do. It is for requests that [Call] cannot make, such as a
// download that must stream.
//
//	401, 407            etl.Fatal: the stage stops
//	403                 wraps fs.ErrPermission: the record fails
//	404, 410            wraps fs.ErrNotExist: the record fails
//	429, 503            etl.Throttled, for as long as Retry-After asks
//	408 and other 5xx   etl.Transient, but for 501 and 505
//	any other           the record fails
//
// The error names the host and the status. It leaves out the rest of the URL
// and the body, which may hold secrets. CheckResponse does not close the body.
func CheckResponse(resp *http.Response) error {
	if resp.StatusCode/100 == 2 {
		return nil
	}
	server, advice := "the server", ""
	if resp.Request != nil {
		server = resp.Request.URL.Hostname()
	}
	if resp.StatusCode == http.StatusUnauthorized {
		advice = "; check the credentials"
	}
	return httpx.Classify(fmt.Errorf("%s answered %s%s", server, httpx.Status(resp), advice), resp.StatusCode, resp.Header)
}
