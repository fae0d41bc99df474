package httpx

import (
	"bytes"
	"context"
	"sync"

	"github.com/waybill/waybill/internal/flow"
)

// A Body sends a borrowed buffer as the body of a request, and tells the stall
// timer of its progress.
type Body struct {
	ctx  context.Context
	mu   sync.Mutex
	data bytes.Reader
}

// NewBody returns a body that reads data until it is closed.
func NewBody(ctx context.Context, data []byte) *Body {
	b := &Body{ctx: ctx}
	b.data.Reset(data)
	return b
}

// Read implements [io.Reader].
func (b *Body) Read(p []byte) (int, error) {
	flow.Alive(b.ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Read(p)
}

// Seek implements [io.Seeker].
func (b *Body) Seek(offset int64, whence int) (int64, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Seek(offset, whence)
}

// Close gives the buffer back. A transport can go on reading a body after its
// request has failed, so the buffer must not be used again before Close.
func (b *Body) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data.Reset(nil)
	return nil
}
