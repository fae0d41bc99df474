package cloudstore

import (
	"context"
	"fmt"
	"io"

	"github.com/waybill/waybill/internal/flow"
)

// A cutter reads a body into one buffer after another.
type cutter struct {
	layout Layout
	body   io.Reader
	size   int64 // as declared; negative if unknown

	parts int
	read  int64
	ended bool
}

// next returns the next part. It gives the last bytes of a declared size only
// once the body has ended there.
func (c *cutter) next(ctx context.Context) (data []byte, release func(), err error) {
	length, err := c.layout.sizeOf(c.parts, c.size)
	if err != nil {
		return nil, nil, err
	}
	if c.size >= 0 {
		length = min(length, c.size-c.read)
	}
	buf, release, err := flow.Buffer(ctx, int(length))
	if err != nil {
		return nil, nil, err
	}
	c.parts++
	n, err := c.fill(ctx, buf)
	if err == nil && c.read == c.size && !c.ended {
		_, err = c.fill(ctx, make([]byte, 1))
	}
	switch {
	case err != nil || c.size < 0:
	case c.read > c.size:
		err = fmt.Errorf("the body is longer than its declared %d bytes", c.size)
	case c.ended && c.read < c.size:
		err = fmt.Errorf("the body ended after %d of %d bytes: %w", c.read, c.size, io.ErrUnexpectedEOF)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return buf[:n], release, nil
}

// fill is [io.ReadFull], except that it cannot take a broken stream's
// [io.ErrUnexpectedEOF] for a short last part, or drop an error that comes with
// the last byte.
func (c *cutter) fill(ctx context.Context, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = c.body.Read(buf[n:])
		n += more
		flow.Alive(ctx)
	}
	c.read += int64(n)
	if err == io.EOF { // a wrapped EOF is a broken connection
		c.ended, err = true, nil
	}
	return n, err
}
