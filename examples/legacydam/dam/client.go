// Package dam connects Waybill to an invented asset system with a REST API.
// It is what a partner would publish: a source for the records, and a
// read-only store for their files.
package dam

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/waybill/waybill/connector/rest"
	"github.com/waybill/waybill/etl"
)

// A Client talks to one asset system. It makes one attempt at each request and
// says what kind of error it met, which leaves waiting and retrying to the engine.
type Client struct {
	// URL is the base of the API, such as "https://dam.example/api".
	URL string
	// Secret is exchanged for tokens, which soon expire.
	Secret string
	// HTTP makes the requests. If it is nil, [http.DefaultClient] does.
	HTTP *http.Client

	mu    sync.Mutex
	token string
}

// Location implements [etl.Store].
func (c *Client) Location() string { return strings.TrimRight(c.URL, "/") }

// call makes a request with the current token. The caller closes the body.
func (c *Client) call(ctx context.Context, method, path string, header http.Header) (*http.Response, error) {
	token, err := c.signIn(ctx)
	if err != nil {
		return nil, err
	}
	resp, err := c.send(ctx, method, path, token, header)
	if etl.IsFatal(err) { // a 401, which here means only that the token has expired
		c.forget(token)
		return nil, etl.Transient(errors.New("the asset system refused a token that it had issued"))
	}
	return resp, err
}

// signIn returns the token, and fetches one for all callers if there is none.
// A refusal of the secret stays fatal.
func (c *Client) signIn(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token != "" {
		return c.token, nil
	}
	resp, err := c.send(ctx, http.MethodPost, "/token", c.Secret, nil)
	if err != nil {
		return "", fmt.Errorf("sign in with the secret: %w", err)
	}
	defer resp.Body.Close()
	var reply struct{ Token string }
	err = json.NewDecoder(resp.Body).Decode(&reply)
	c.token = reply.Token
	return c.token, err
}

func (c *Client) forget(token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token == token {
		c.token = ""
	}
}

func (c *Client) send(ctx context.Context, method, path, bearer string, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.Location()+path, nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	req.Header.Set("Authorization", "Bearer "+bearer)
	resp, err := cmp.Or(c.HTTP, http.DefaultClient).Do(req)
	if err != nil {
		return nil, err
	}
	if err := rest.CheckResponse(resp); err != nil {
		resp.Body.Close()
		return nil, err
	}
	return resp, nil
}
