package cloudstore_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
	"github.com/waybill/waybill/internal/flow"
)

// recorder returns an upload that puts what is committed in stored.
func recorder(stored *[]byte, layout cloudstore.Layout) cloudstore.Upload[[]byte] {
	return cloudstore.Upload[[]byte]{
		Whole: func(_ context.Context, data []byte) error {
			*stored = append([]byte{}, data...)
			return nil
		},
		Begin: func(context.Context) error { return nil },
		Part: func(_ context.Context, i int, data []byte) ([]byte, error) {
			if i >= layout.MaxParts || len(data) == 0 || int64(len(data)) > layout.MaxPartSize {
				return nil, fmt.Errorf("part %d has %d bytes", i, len(data))
			}
			return bytes.Clone(data), nil
		},
		Commit: func(_ context.Context, parts [][]byte, _ int64) error {
			*stored = bytes.Join(parts, nil)
			return nil
		},
	}
}

func TestOnlyABodyThatEndsWellIsCommitted(t *testing.T) {
	layout := cloudstore.Layout{PartSize: 4 << 10, MaxPartSize: 64 << 10, MaxParts: 20}
	rapid.Check(t, func(t *rapid.T) {
		data := make([]byte, max(rapid.IntRange(0, 40).Draw(t, "parts")<<12+rapid.IntRange(-1, 1).Draw(t, "odd bytes"), 0))
		for i := range data {
			data[i] = byte(i % 251)
		}
		length := int64(len(data))
		size := rapid.SampledFrom([]int64{length, etl.UnknownSize, length + 1, max(length-1, 0)}).Draw(t, "size")
		end := rapid.SampledFrom([]error{io.EOF, io.ErrUnexpectedEOF, fmt.Errorf("reset: %w", io.EOF)}).Draw(t, "end")
		body := iotest.HalfReader(io.MultiReader(bytes.NewReader(data), iotest.ErrReader(end)))
		if rapid.Bool().Draw(t, "the error comes with the last bytes") {
			body = iotest.DataErrReader(body)
		}
		const budget = 16 << 10
		ctx, cancel := context.WithTimeout(flow.With(t.Context(), flow.New(flow.Settings{Memory: budget})), time.Minute)
		defer cancel()

		var stored []byte
		n, err := recorder(&stored, layout).Send(ctx, layout, body, size)
		if good := end == io.EOF && (size == length || size < 0); good { //nolint:errorlint // a wrapped EOF is a fault
			if err != nil || n != length || stored == nil || !bytes.Equal(stored, data) {
				t.Fatalf("stored %d of %d bytes: %v", len(stored), length, err)
			}
		} else if err == nil || stored != nil {
			t.Fatalf("stored %d bytes of a bad body: %v", len(stored), err)
		}
		if _, _, err := flow.Buffer(ctx, budget); err != nil {
			t.Fatal("a buffer was not given back")
		}
	})
}

func TestAnObjectOverTheLimitIsRefusedUnread(t *testing.T) {
	layout, body := cloudstore.Layout{PartSize: 1, MaxPartSize: 2, MaxParts: 10}, bytes.NewReader(make([]byte, 21))
	if _, err := recorder(new([]byte), layout).Send(t.Context(), layout, body, 21); err == nil || body.Len() != 21 {
		t.Errorf("got %v with %d bytes unread", err, body.Len())
	}
}

func TestRangesCoverTheObjectOnce(t *testing.T) {
	layout := cloudstore.Layout{PartSize: 5, MaxPartSize: 50, MaxParts: 10}
	for size := range int64(501) {
		ranges, err := cloudstore.CopyRanges(t.Context(), layout, size, func(_ context.Context, _ int, offset, length int64) ([2]int64, error) {
			return [2]int64{offset, offset + length}, nil
		})
		var at int64
		for _, r := range ranges {
			if r[0] == at && r[1]-r[0] <= layout.MaxPartSize {
				at = r[1]
			}
		}
		if err != nil || at != size || len(ranges) > layout.MaxParts {
			t.Fatalf("%d bytes: got %v, %v", size, ranges, err)
		}
	}
}

func TestASilentCopyGetsTimeForItsSizeAndNoMore(t *testing.T) {
	for silence, wantErr := range map[time.Duration]error{10 * time.Minute: nil, time.Hour: flow.ErrStalled} {
		synctest.Test(t, func(t *testing.T) {
			ctx, dog := flow.Watch(flow.With(t.Context(), flow.New(flow.Settings{Attempts: 1})))
			defer dog.Stop()
			var copied atomic.Int32
			layout := cloudstore.Layout{PartSize: 1 << 30, MaxPartSize: 1 << 30, MaxParts: 100}
			_, err := cloudstore.CopyRanges(ctx, layout, 20<<30, func(ctx context.Context, _ int, _, _ int64) (int32, error) {
				select {
				case <-time.After(silence):
					return copied.Add(1), nil
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			})
			if !errors.Is(err, wantErr) || err == nil && copied.Load() != 20 {
				t.Errorf("silent for %v: got %v after %d parts, want %v", silence, err, copied.Load(), wantErr)
			}
		})
	}
}
