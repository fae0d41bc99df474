// Package rest makes the requests of a connector to an HTTP API, so that a
// source or a sink need only say what to send and what the reply means.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/redact"
)

// maxReply bounds the body of a reply, which is held in memory.
const maxReply = 64 << 20

// A Call is one request to an API.
type Call struct {
	// Method is GET if it is empty.
	Method string
	// URL is sent as it is, so escape the values in it.
	URL string
	// Header is the place for credentials, conditions and [etl.Item.IdempotencyKey].
	Header http.Header
	// Body, if set, is sent: an [io.Reader] as it is, and all else as JSON.
	Body any
	// Into, if set, points at what takes the JSON of a successful reply. Where
	// it has an any, a number becomes a [json.Number] and keeps its digits.
	Into any
	// Client is [http.DefaultClient] if it is nil.
	Client *http.Client
}

// A Reply is the server's answer. It is zero if none came.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do makes one attempt. Its error holds neither the URL's query nor the reply's
// body, and tells the engine what to do, as that of [CheckResponse]
// does. Status 412 wraps [etl.ErrChanged]. The reply is returned beside an
// error too, for an API that explains its refusals.
//
// Do follows no redirect, as that can turn a write into a read that succeeds,
// or take a credential to another host. A write whose reply cannot be read is
// [etl.Transient], since it has happened.
func (c Call) Do(ctx context.Context) (Reply, error) {
	req, err := c.request(ctx)
	if err != nil {
		return Reply{}, err
	}
	client := *cmp.Or(c.Client, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := client.Do(req)
	if err != nil {
		return Reply{}, redact.Error(err)
	}
	defer resp.Body.Close()
	body, readErr := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	reply := Reply{Status: resp.StatusCode, Header: resp.Header, Body: body}
	if err := refusal(resp); err != nil {
		return reply, err
	}
	if err = cmp.Or(readErr, c.decode(body)); err == nil {
		return reply, nil
	}
	err = redact.Error(fmt.Errorf("read the reply of %s: %w", req.URL.Hostname(), err))
	if readErr != nil || req.Method != http.MethodGet {
		err = etl.Transient(err)
	}
	return reply, err
}

func (c Call) request(ctx context.Context) (*http.Request, error) {
	body, raw := c.Body.(io.Reader)
	header := http.Header{}
	if c.Body != nil && !raw {
		data, err := json.Marshal(c.Body)
		if err != nil {
			return nil, fmt.Errorf("write the request: %w", err)
		}
		body = bytes.NewReader(data)
		header.Set("Content-Type", "application/json")
	}
	if c.Into != nil {
		header.Set("Accept", "application/json")
	}
	for name, values := range c.Header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	req, err := http.NewRequestWithContext(ctx, c.Method, c.URL, body)
	if err != nil {
		// The cause would quote the URL, in a form that may hide its secrets from redaction.
		return nil, errors.New("the request's method or URL is malformed; escape the values in the URL")
	}
	if req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, etl.Fatal(errors.New("the API's URL must start with https:// or http:// and a host"))
	}
	req.Header = header
	return req, nil
}

func refusal(resp *http.Response) error {
	err := CheckResponse(resp)
	switch {
	case resp.StatusCode == http.StatusPreconditionFailed:
		return fmt.Errorf("%w: %w", etl.ErrChanged, err)
	case resp.StatusCode == http.StatusSeeOther && resp.Request.Method != http.MethodGet:
		return etl.Transient(err) // some servers answer so when they have written
	case resp.StatusCode/100 == 3:
		return fmt.Errorf("%w, and redirects are not followed; check the URL and the credentials", err)
	}
	return err
}

func (c Call) decode(body []byte) error {
	switch {
	case len(body) > maxReply:
		return fmt.Errorf("it is longer than the limit of %d MiB; ask for smaller pages", maxReply>>20)
	case c.Into == nil:
		return nil
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	// Package json would replace bad bytes, and stop after the first value.
	if !utf8.Valid(body) || !json.Valid(body) {
		return errors.New("it is not JSON in UTF-8; check the URL and the credentials")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	return decoder.Decode(c.Into)
}
