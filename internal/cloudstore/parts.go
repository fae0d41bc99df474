// Package cloudstore holds what the S3 and Azure stores have in common: cutting
// uploads and copies into parts, conditions on versions, and kinds of failure.
package cloudstore

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
)

const (
	// DefaultPartSize is the size of an uploaded part unless a store sets another.
	DefaultPartSize = 8 << 20
	// partsAtOnce is how many parts of one object are in flight.
	partsAtOnce = 4
	// peekSize is how much of a body of unknown size is read before it takes a
	// whole part's buffer from the budget.
	peekSize = 64 << 10
	// slowestCopy is the rate, in bytes a second, at which a silent service is
	// still believed to be working, for longestCopy at most.
	slowestCopy = 1 << 20
	longestCopy = 2 * time.Hour
)

// A Layout says how a service lets an object be cut.
type Layout struct {
	PartSize    int64 // used wherever MaxParts allows it
	MaxPartSize int64
	MaxParts    int
}

// sizeOf returns the size of part i, from 0, of an object of total bytes. If the
// total is unknown, the size doubles with each tenth of MaxParts.
func (l Layout) sizeOf(i int, total int64) (int64, error) {
	if total < 0 {
		if i >= l.MaxParts {
			return 0, fmt.Errorf("the object needs more than the %d parts that the service allows; give its size", l.MaxParts)
		}
		return min(l.PartSize<<(i*10/l.MaxParts), l.MaxPartSize), nil
	}
	if limit := l.MaxPartSize * int64(l.MaxParts); total > limit {
		return 0, fmt.Errorf("the object has %d bytes, and the service allows %d", total, limit)
	}
	return min(max(l.PartSize, (total-1)/int64(l.MaxParts)+1), l.MaxPartSize), nil
}

// An Upload is the requests that send one object. P is the proof of one part.
type Upload[P any] struct {
	// Whole sends an object that fits in one part. It is tried once.
	Whole func(ctx context.Context, data []byte) error
	// Begin is called once before the first Part of any other object.
	Begin func(ctx context.Context) error
	// Part sends part i, from 0. It is called concurrently, under [etl.Retry].
	Part func(ctx context.Context, i int, data []byte) (P, error)
	// Commit is called once, after the body has ended well and all parts are in.
	Commit func(ctx context.Context, parts []P, size int64) error
}

// Send uploads body, which has size bytes or an unknown number, and returns its
// length. It commits nothing unless body ends, at that size, in [io.EOF].
func (u Upload[P]) Send(ctx context.Context, layout Layout, body io.Reader, size int64) (int64, error) {
	if size < 0 {
		head, err := io.ReadAll(io.LimitReader(body, peekSize))
		if err != nil {
			return 0, err
		}
		if len(head) < peekSize {
			return int64(len(head)), u.Whole(ctx, head)
		}
		body = io.MultiReader(bytes.NewReader(head), body)
	}
	c := cutter{layout: layout, body: body, size: size}
	data, release, err := c.next(ctx)
	if err != nil {
		return 0, err
	}
	if c.ended {
		defer release()
		return c.read, u.Whole(ctx, data)
	}
	if err := u.Begin(ctx); err != nil {
		release()
		return 0, err
	}
	parts, err := inParts(ctx, func(ctx context.Context, i int) (p part[P], err error) {
		if i > 0 {
			if c.ended {
				return p, nil
			}
			if data, release, err = c.next(ctx); err != nil {
				return p, err
			}
			if len(data) == 0 {
				release()
				return p, nil
			}
		}
		data := data
		return part[P]{func(ctx context.Context) (P, error) { return u.Part(ctx, i, data) }, release}, nil
	})
	if err != nil {
		return 0, err
	}
	return c.read, u.Commit(ctx, parts, c.read)
}

// CopyRanges calls copyRange for each part of an object of size bytes,
// concurrently and under [etl.Retry], and returns the results in order.
func CopyRanges[P any](ctx context.Context, layout Layout, size int64,
	copyRange func(ctx context.Context, i int, offset, length int64) (P, error),
) ([]P, error) {
	step, err := layout.sizeOf(0, size)
	if err != nil {
		return nil, err
	}
	return inParts(ctx, func(_ context.Context, i int) (p part[P], _ error) {
		offset := int64(i) * step
		if length := min(step, size-offset); length > 0 {
			p.release = func() {}
			p.send = func(ctx context.Context) (P, error) {
				defer Await(ctx, length)()
				return copyRange(ctx, i, offset, length)
			}
		}
		return p, nil
	})
}

// Await rests the stall timer while the service, which shows no progress, may
// still be copying or joining size bytes. The caller must call done.
func Await(ctx context.Context, size int64) (done func()) {
	if size < slowestCopy {
		return func() {}
	}
	resume := flow.Pause(ctx)
	timer := time.AfterFunc(min(time.Duration(size/slowestCopy)*time.Second, longestCopy), resume)
	return func() {
		if timer.Stop() {
			resume()
		}
	}
}

// A part is ready to be sent. The zero part marks the end.
type part[P any] struct {
	send    func(ctx context.Context) (P, error)
	release func()
}

// inParts sends the parts that next gives, until the end or the first error.
func inParts[P any](ctx context.Context, next func(ctx context.Context, i int) (part[P], error)) ([]P, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var group errgroup.Group
	group.SetLimit(partsAtOnce)
	var slots []*P
	for i := 0; i == 0 || ctx.Err() == nil; i++ {
		p, err := next(ctx, i)
		if err != nil {
			cancel(err)
		}
		if p.send == nil {
			break
		}
		slot := new(P)
		slots = append(slots, slot)
		group.Go(func() error {
			defer p.release()
			err := etl.Retry(ctx, func(ctx context.Context) (err error) {
				*slot, err = p.send(ctx)
				return err
			})
			if err != nil {
				cancel(err)
			}
			return nil
		})
	}
	_ = group.Wait() // the first error is the context's cause
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	results := make([]P, len(slots))
	for i, slot := range slots {
		results[i] = *slot
	}
	return results, nil
}

// Evidence returns that of an upload whose checksums were confirmed, or were not.
func Evidence(confirmed bool) etl.Evidence {
	if confirmed {
		return etl.EvidenceService
	}
	return etl.EvidenceSize
}
