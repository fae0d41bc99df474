package sidecar

import (
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
)

const (
	// fetchers is how many sidecars are read at once, if the store names no number.
	fetchers = 64
	// pageLength and pageBytes bound the sidecars that are in memory together.
	pageLength = 512
	pageBytes  = 32 << 20
	// startSize is how much of an oversized file is read to find its root element.
	startSize = 64 << 10
)

// A fetched object has its bytes, or the reason why it alone cannot be read.
type fetched struct {
	entry
	data []byte
	err  error
}

// wanted returns how many of an object's bytes to read at most.
func wanted(size int64) int64 {
	switch {
	case size > MaxSize:
		return startSize
	case size < 0:
		return MaxSize + 1
	}
	return size + 1
}

// fetch reads as many of the entries as fit in memory, and at least one.
func fetch(ctx context.Context, store etl.Store, entries []entry) ([]fetched, error) {
	var files []fetched
	for room := int64(pageBytes); room > 0 && len(files) < len(entries); {
		next := entries[len(files)]
		files, room = append(files, fetched{entry: next}), room-wanted(next.Size)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchers)
	if d, ok := store.(etl.Describer); ok && d.Traits().Concurrency > 0 {
		group.SetLimit(d.Traits().Concurrency)
	}
	gate := flow.From(ctx).Gate
	for i := range files {
		group.Go(func() error {
			if err := gate.Enter(ctx); err != nil {
				return err
			}
			f := &files[i]
			f.err = etl.Retry(ctx, func(ctx context.Context) error { return f.read(ctx, store) })
			gate.Leave(f.err == nil)
			if etl.IsFatal(f.err) || etl.IsTransient(f.err) {
				return f.err
			}
			return ctx.Err()
		})
	}
	return files, group.Wait()
}

func (f *fetched) read(ctx context.Context, store etl.Store) error {
	if f.Problem != "" {
		return errors.New(f.Problem)
	}
	body, object, err := store.Open(ctx, f.Key, 0)
	if err != nil {
		return err
	}
	defer body.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(wanted(object.Size), startSize)+bytes.MinRead))
	n, err := data.ReadFrom(io.LimitReader(body, wanted(object.Size)))
	if err == nil && n < min(object.Size, wanted(object.Size)) {
		err = io.ErrUnexpectedEOF
	}
	f.data, f.Size = data.Bytes(), max(object.Size, n)
	return err
}
