package connectortest_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/waybill/waybill/etl"
)

// memory is a sound store, which the tests break in one way at a time.
type memory struct {
	mu      sync.Mutex
	objects map[string]etl.Object
	bytes   map[string]string
	writes  int
}

func newMemory() *memory {
	return &memory{objects: map[string]etl.Object{}, bytes: map[string]string{}}
}

func (m *memory) Location() string { return "memory://test" }

func (m *memory) Stat(ctx context.Context, key string) (etl.Object, error) {
	_, object, err := m.Open(ctx, key, 0)
	return object, err
}

func (m *memory) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	object, ok := m.objects[key]
	if !ok || ctx.Err() != nil {
		return nil, object, cmp.Or(ctx.Err(), fs.ErrNotExist)
	}
	return io.NopCloser(strings.NewReader(m.bytes[key][offset:])), object, nil
}

func (m *memory) List(ctx context.Context, prefix string) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) {
		m.mu.Lock()
		objects := maps.Clone(m.objects)
		m.mu.Unlock()
		for _, key := range slices.Sorted(maps.Keys(objects)) {
			if strings.HasPrefix(key, prefix) && !yield(objects[key], ctx.Err()) {
				return
			}
		}
	}
}

func (m *memory) Put(_ context.Context, key string, body io.Reader, opts etl.PutOptions) (etl.Object, etl.Evidence, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return etl.Object{}, "", err
	}
	if opts.Size >= 0 && opts.Size != int64(len(data)) {
		return etl.Object{}, "", errors.New("the body is not of the announced size")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if old, ok := m.objects[key]; ok && old.Version != opts.Replace && opts.Replace != anyVersion {
		return etl.Object{}, "", fs.ErrExist
	}
	m.writes++
	m.bytes[key] = string(data)
	m.objects[key] = etl.Object{Key: key, Size: int64(len(data)), Version: fmt.Sprint(m.writes), MediaType: opts.MediaType, Metadata: opts.Metadata}
	return m.objects[key], etl.EvidenceSize, nil
}

// anyVersion lets a broken store replace whatever is there.
const anyVersion = "*"

func (m *memory) Copy(ctx context.Context, key string, from etl.Store, src etl.Content, opts etl.PutOptions) (etl.Object, error) {
	body, object, err := from.Open(ctx, src.Key, 0)
	if err != nil {
		return object, err
	}
	if src.Version != anyVersion && src.Version != object.Version {
		return object, etl.ErrChanged
	}
	opts.Size = object.Size
	object, _, err = m.Put(ctx, key, body, opts)
	return object, err
}

func (m *memory) Delete(_ context.Context, key string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.objects, key)
	delete(m.bytes, key)
	return nil
}
