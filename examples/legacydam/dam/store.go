package dam

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"

	"github.com/waybill/waybill/etl"
)

// Stat implements [etl.Store]. A file's key is the ID of its asset.
func (c *Client) Stat(ctx context.Context, key string) (etl.Object, error) {
	body, object, err := c.file(ctx, http.MethodHead, key, 0)
	if err != nil {
		return object, err
	}
	return object, body.Close()
}

// Open implements [etl.Store].
func (c *Client) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	return c.file(ctx, http.MethodGet, key, offset)
}

// List implements [etl.Store]. The API knows files only through their assets.
func (c *Client) List(context.Context, string) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) { yield(etl.Object{}, errors.ErrUnsupported) }
}

// Traits implements [etl.Describer]. The system is still in use, so it gets few
// requests at once.
func (c *Client) Traits() etl.Traits { return etl.Traits{Concurrency: 4} }

func (c *Client) file(ctx context.Context, method, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	header := http.Header{"Accept-Encoding": {"identity"}} // the stored bytes, with their length
	if offset > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	resp, err := c.call(ctx, method, "/file?id="+url.QueryEscape(key), header)
	if err != nil {
		return nil, etl.Object{}, err
	}
	if offset > 0 && resp.StatusCode != http.StatusPartialContent {
		resp.Body.Close()
		return nil, etl.Object{}, errors.New("the asset system cannot resume a download")
	}
	object := etl.Object{Key: key, Size: etl.UnknownSize, Version: resp.Header.Get("ETag"), MediaType: resp.Header.Get("Content-Type")}
	if resp.ContentLength >= 0 {
		object.Size = offset + resp.ContentLength
	}
	return resp.Body, object, nil
}
