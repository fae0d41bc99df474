package etl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
)

var errReplyLost = etl.Transient(errors.New("the reply was lost"))

// A faultyStore is a folder whose calls can fail before or after they take effect.
type faultyStore struct {
	connector.Dir
	puts          atomic.Int64
	before, after func(key string) error
	folds         bool
}

func (s *faultyStore) around(key string, call func() error) error {
	if s.before != nil {
		if err := s.before(key); err != nil {
			return err
		}
	}
	if err := call(); err != nil || s.after == nil {
		return err
	}
	return s.after(key)
}

func (s *faultyStore) Put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (o etl.Object, e etl.Evidence, err error) {
	err = s.around(key, func() (err error) {
		if o, e, err = s.Dir.Put(ctx, key, body, opts); err == nil {
			s.puts.Add(1)
		}
		return err
	})
	return o, e, err
}

func (s *faultyStore) Delete(ctx context.Context, key string) error {
	return s.around(key, func() error { return s.Dir.Delete(ctx, key) })
}

// Sync is left out, since it would flush all that other tests have written too.
func (s *faultyStore) Sync(context.Context) error { return nil }

func (s *faultyStore) Traits() etl.Traits {
	traits := s.Dir.Traits()
	traits.FoldsNames = s.folds
	return traits
}

// A registry is a remote system that invents IDs and honours idempotency keys.
type registry struct {
	mu      sync.Mutex
	entries map[string]entry // by generated ID
	replies map[string]etl.Receipt
	calls   int
	// before can refuse a write, and after can lose its reply.
	before, after func(*etl.Item) error
}

type entry struct{ Name, Parent string }

func (g *registry) Location() string { return "registry" }

func (g *registry) Repeatable() bool { return true }

func (g *registry) Write(_ context.Context, item *etl.Item) (etl.Receipt, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.calls++; g.entries == nil {
		g.entries, g.replies = map[string]entry{}, map[string]etl.Receipt{}
	}
	if g.before != nil {
		if err := g.before(item); err != nil {
			return etl.Receipt{}, err
		}
	}
	receipt, seen := g.replies[item.IdempotencyKey]
	if !seen {
		receipt = etl.Receipt{ID: fmt.Sprint("g", len(g.replies)+1), Version: item.Get("name")}
		if item.Previous != nil {
			receipt.ID = item.Previous.ID
		}
		g.entries[receipt.ID], g.replies[item.IdempotencyKey] = entry{item.Get("name"), item.Ref("parent").ID}, receipt
	}
	if g.after != nil {
		if err := g.after(item); err != nil {
			return etl.Receipt{}, err
		}
	}
	return receipt, nil
}

func (g *registry) check(r etl.Receipt) error {
	if e, ok := g.entries[r.ID]; !ok {
		return fs.ErrNotExist
	} else if e.Name != r.Version {
		return etl.ErrChanged
	}
	return nil
}

func (g *registry) Verify(_ context.Context, item *etl.Item) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.check(*item.Previous)
}

func (g *registry) Undo(_ context.Context, r etl.Receipt) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.check(r); errors.Is(err, etl.ErrChanged) {
		return err
	}
	for _, e := range g.entries {
		if e.Parent == r.ID {
			return errors.New("it has children")
		}
	}
	delete(g.entries, r.ID)
	return nil
}

// paths returns how often each entry's path of names occurs.
func (g *registry) paths() map[string]int {
	paths := map[string]int{}
	for _, e := range g.entries {
		path := e.Name
		for ; e.Parent != ""; path = e.Name + "/" + path {
			e = g.entries[e.Parent]
		}
		paths[path]++
	}
	return paths
}
