package s3store_test

import (
	"context"
	"io"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore/calls"
	"github.com/waybill/waybill/internal/flow"
	"github.com/waybill/waybill/internal/testserver"
)

func BenchmarkSmallObjects(b *testing.B) {
	s, data := newBucket(b, testserver.Versitygw(b)).store(), calls.Noise(16<<10)
	ctx := flow.With(b.Context(), flow.New(flow.Settings{}))
	src, _, err := calls.Put(ctx, s, "source", data)
	must(b, err)
	var keys atomic.Int64
	for name, write := range map[string]func(ctx context.Context, key string) error{
		"Put": func(ctx context.Context, key string) error {
			_, _, err := calls.Put(ctx, s, key, data)
			return err
		},
		"Copy": func(ctx context.Context, key string) error {
			_, err := s.Copy(ctx, key, s, src.Content(s), etl.PutOptions{})
			return err
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(128)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := write(ctx, strconv.FormatInt(keys.Add(1), 10)); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}

func BenchmarkLargeObject(b *testing.B) {
	const size = 512 << 20
	bucket := newBucket(b, testserver.Versitygw(b))
	bucket.PartSize = 0
	s, ctx := bucket.store(), flow.With(b.Context(), flow.New(flow.Settings{}))
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		body := io.LimitReader(readerFunc(func(p []byte) (int, error) { clear(p); return len(p), nil }), size)
		_, _, err := s.Put(ctx, "large", body, etl.PutOptions{Size: size})
		must(b, err)
		must(b, s.Delete(ctx, "large"))
	}
}
