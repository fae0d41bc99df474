package connectortest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/waybill/waybill/etl"
)

// Store tests an [etl.WritableStore], and all that [ReadStore] does. It writes
// about a thousand small objects and one of 9 MiB under a prefix of its own,
// and deletes them again. With go test -short, it writes a few dozen.
//
// A store that cannot keep a promise, such as "create race" on a device without
// conditional writes, can be excused from it by name.
func Store(t testing.TB, store etl.Store, except ...string) {
	t.Helper()
	writable, ok := store.(etl.WritableStore)
	if !ok {
		t.Errorf("connectortest: %T lacks the Put or Delete of an etl.WritableStore; test a read-only store with ReadStore", store)
		return
	}
	s := &scratch{store: writable, prefix: "connectortest-" + strings.ToLower(rand.Text()[:8]) + "/", used: map[string]bool{}}
	if d, ok := store.(etl.Describer); ok {
		s.traits = d.Traits()
	}
	stock := s.shelf("read/", AwkwardFiles())
	hold(t, store, slices.Concat(
		[]promise{{"write", func(ctx context.Context) error { return s.fill(ctx, stock) },
			"Put must store the body under exactly its key, and describe the object, with a version, as Stat will. It is called concurrently."}},
		stock.promises(), s.writePromises(), s.keyPromises(), s.optionalPromises(),
		[]promise{{"delete", s.checkDelete, "Delete must remove the object, and succeed if it is absent."}},
	), except)
}

// A scratch is the part of a store in which the suite writes.
type scratch struct {
	store  etl.WritableStore
	traits etl.Traits
	prefix string

	mu   sync.Mutex
	used map[string]bool // the keys that writes have filled
}

// shelf places files in a folder, and leaves out those that the store's traits refuse.
func (s *scratch) shelf(folder string, files map[string]string) shelf {
	placed := shelf{s.store, s.prefix + folder, map[string]string{}}
	for name, data := range files {
		if key := placed.prefix + name; s.traits.CheckKey == nil || s.traits.CheckKey(key) == nil {
			placed.files[key] = data
		}
	}
	return placed
}

func (s *scratch) fill(ctx context.Context, sh shelf) error {
	if len(sh.files) == 0 {
		return fmt.Errorf("Traits.CheckKey refuses even %q", sh.prefix+"plain.txt")
	}
	return each(sh.keys(), func(key string) error {
		_, err := s.write(ctx, key, sh.files[key], sized(sh.files[key]))
		return err
	})
}

func sized(data string) etl.PutOptions { return etl.PutOptions{Size: int64(len(data))} }

// put makes one attempt. Like the engine's, its body can do nothing but Read.
func (s *scratch) put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (etl.Object, error) {
	object, evidence, err := s.store.Put(ctx, key, struct{ io.Reader }{body}, opts)
	if err != nil {
		return object, err
	}
	s.use(key)
	if evidence != etl.EvidenceSize && evidence != etl.EvidenceService {
		return object, fmt.Errorf("the evidence is %q; want %q or %q", evidence, etl.EvidenceSize, etl.EvidenceService)
	}
	return object, nil
}

func (s *scratch) use(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used[key] = true
}

// write is a put that must succeed and describe its object rightly.
func (s *scratch) write(ctx context.Context, key, data string, opts etl.PutOptions) (object etl.Object, err error) {
	err = etl.Retry(ctx, func(ctx context.Context) error {
		object, err = s.put(ctx, key, strings.NewReader(data), opts)
		return err
	})
	if err != nil {
		return object, fmt.Errorf("Put(%q): %w", key, err)
	}
	return object, s.checkWritten(ctx, "Put", object, key, len(data))
}

func (s *scratch) checkWritten(ctx context.Context, call string, object etl.Object, key string, size int) error {
	described, err := stat(ctx, s.store, key)
	switch {
	case err != nil:
		return fmt.Errorf("Stat(%q) after %s: %w", key, call, err)
	case object.Version == "" || object.Size == etl.UnknownSize:
		return fmt.Errorf("%s(%q) gives no version or no size", call, key)
	}
	return checkObject(call, object, key, size, described.Version)
}

func (s *scratch) checkDelete(ctx context.Context) error {
	s.mu.Lock()
	keys := slices.Sorted(maps.Keys(s.used))
	s.mu.Unlock()
	remove := func(key string) error {
		if err := etl.Retry(ctx, func(ctx context.Context) error { return s.store.Delete(ctx, key) }); err != nil {
			return fmt.Errorf("Delete(%q): %w", key, err)
		}
		return nil
	}
	if err := each(keys, remove); err != nil {
		return err
	}
	return errors.Join(
		checkAbsent(ctx, s.store, keys[0]), remove(keys[0]), remove(s.prefix+"never/written"),
		shelf{store: s.store}.checkListed(ctx, s.prefix))
}
