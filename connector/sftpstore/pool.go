package sftpstore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
)

// busy is the number of calls on a session at which another is worth its login.
const busy = 8

var errClosed = etl.Fatal(errors.New("the store is closed"))

// A pool hands out sessions. It dials one at a time, so that wrong credentials
// are offered once, however many calls are waiting.
type pool struct {
	cfg Config

	mu       sync.Mutex
	sessions []*session
	full     bool // the server refused one more
	dialing  *dialing
	fatal    error
}

type dialing struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// get returns the least busy session. The caller must release it.
func (p *pool) get(ctx context.Context) (*session, error) {
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s, d, err := p.pick(ctx)
		if d == nil {
			return s, err
		}
		select {
		case <-d.done:
			if d.err != nil {
				return nil, d.err
			}
		case <-ctx.Done():
		}
	}
}

func (s *session) release() { s.users.Add(-1) }

// pick returns a session, a dial to wait for, or an error.
func (p *pool) pick(ctx context.Context) (*session, *dialing, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fatal != nil {
		return nil, nil, p.fatal
	}
	p.sessions = slices.DeleteFunc(p.sessions, func(s *session) bool { return s.ended.Load() })
	if len(p.sessions) == 0 {
		p.grow(ctx)
		return nil, p.dialing, nil
	}
	s := slices.MinFunc(p.sessions, func(a, b *session) int { return cmp.Compare(a.users.Load(), b.users.Load()) })
	if s.users.Add(1) > busy && !p.full && s.tcp != nil && len(p.sessions) < cmp.Or(p.cfg.Connections, 2) {
		p.grow(ctx)
	}
	return s, nil, nil
}

// grow starts a dial unless one is under way. It outlives the call that asked.
func (p *pool) grow(ctx context.Context) {
	if p.dialing != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flow.From(ctx).Stall)
	d, extra := &dialing{cancel: cancel, done: make(chan struct{})}, len(p.sessions) > 0
	p.dialing = d
	go func() {
		defer close(d.done)
		defer cancel()
		s, err := dial(ctx, p.cfg)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.dialing = nil
		switch {
		case err == nil:
			p.sessions = append(p.sessions, s)
		case extra:
			p.full = true
		case etl.IsFatal(err):
			p.fatal = err
		default:
			d.err = err
		}
	}()
}

func (p *pool) close() {
	p.mu.Lock()
	p.fatal = errClosed
	d := p.dialing
	p.mu.Unlock()
	if d != nil {
		d.cancel()
		<-d.done
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.sessions {
		s.drop()
	}
}

// call makes requests on one of the pool's sessions, and returns when they are
// done or ctx ends.
func call[T any](ctx context.Context, p *pool, requests func(*session) (T, error)) (value T, err error) {
	s, err := p.get(ctx)
	if err != nil {
		return value, err
	}
	defer s.release()
	return await(ctx, s, ask(func() (T, error) { return requests(s) }))
}
