package connector

import (
	"bytes"
	"context"
	"io"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
)

// A Peeker is an [etl.Store] that can ask its server for the start of an object
// alone. [Files] uses that to sniff a media type, since a server that is asked
// for a whole object has sent much of it before the reader is closed.
type Peeker interface {
	// OpenStart is Open for at most the first n bytes.
	OpenStart(ctx context.Context, key string, n int64) (io.ReadCloser, etl.Object, error)
}

// peek returns enough of an object to sniff it, within the bandwidth limit.
// Unlike [etl.OpenFile], it does not record a small file as an input.
func peek(ctx context.Context, store etl.Store, key string) ([]byte, error) {
	head := bytes.NewBuffer(make([]byte, 0, sniffSize+bytes.MinRead))
	err := etl.Retry(ctx, func(ctx context.Context) error {
		body, _, err := openStart(ctx, store, key)
		if err != nil {
			return err
		}
		defer body.Close()
		head.Reset()
		_, err = head.ReadFrom(io.LimitReader(body, sniffSize))
		return err
	})
	for left := head.Len(); left > 0 && err == nil; left -= flow.Chunk(ctx, left) {
		err = flow.Moved(ctx, flow.Chunk(ctx, left))
	}
	return head.Bytes(), err
}

func openStart(ctx context.Context, store etl.Store, key string) (io.ReadCloser, etl.Object, error) {
	if peeker, ok := store.(Peeker); ok {
		return peeker.OpenStart(ctx, key, sniffSize)
	}
	return store.Open(ctx, key, 0)
}
