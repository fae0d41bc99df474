// Package calls shortens the calls that the tests of both cloud stores make.
package calls

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
)

// Quick returns a context in which retries do not wait.
func Quick(t *testing.T) context.Context {
	return flow.With(t.Context(), flow.New(flow.Settings{Attempts: 3, Backoff: time.Millisecond}))
}

// Noise returns n bytes that are the same each time.
func Noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// Put makes one attempt to store data under a free key.
func Put(ctx context.Context, s etl.WritableStore, key string, data []byte) (etl.Object, etl.Evidence, error) {
	return s.Put(ctx, key, bytes.NewReader(data), etl.PutOptions{Size: int64(len(data))})
}

// MustPut is [Put], and ends the test if that fails.
func MustPut(t *testing.T, s etl.WritableStore, key string, data []byte) etl.Object {
	t.Helper()
	object, _, err := Put(Quick(t), s, key, data)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

// MustHold checks the bytes under key, and describes the object.
func MustHold(t *testing.T, s etl.WritableStore, key string, want []byte) etl.Object {
	t.Helper()
	body, object, err := s.Open(t.Context(), key, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	got, err := io.ReadAll(body)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("%q holds %d bytes that differ from the %d wanted", key, len(got), len(want))
	}
	return object
}

// List returns what a listing yields before its end or its error.
func List(ctx context.Context, s etl.WritableStore) (objects []etl.Object, err error) {
	for object, err := range s.List(ctx, "") {
		if err != nil {
			return objects, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// MustPeek checks that OpenStart gives only the start of objects of several
// sizes, and describes the whole.
func MustPeek(t *testing.T, s interface {
	etl.WritableStore
	OpenStart(ctx context.Context, key string, n int64) (io.ReadCloser, etl.Object, error)
},
) {
	t.Helper()
	const n = 100
	for key, size := range map[string]int{"empty": 0, "shorter": n - 1, "longer": 5 * n} {
		want := MustPut(t, s, key, Noise(size))
		body, object, err := s.OpenStart(t.Context(), key, n)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(body)
		_ = body.Close()
		if err != nil || !bytes.Equal(got, Noise(size)[:min(size, n)]) || object.Size != want.Size || object.Version != want.Version {
			t.Errorf("%s: got %d bytes of %+v, %v", key, len(got), object, err)
		}
	}
}
