// Package flow paces the engine's calls to stores and sinks: bandwidth, request
// rate, concurrency, memory for buffers and the stall timer. The limits travel
// in a context, so that no connector needs settings for them.
package flow

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

// Settings are the operator's limits. A zero field means its default.
type Settings struct {
	Bandwidth int64         // bytes a second; no limit by default
	Requests  float64       // calls a second; no limit by default
	Memory    int64         // bytes for all buffers together
	Stall     time.Duration // how long a call may make no progress
	Attempts  int           // how often a call is tried
	Backoff   time.Duration // the pause before the second attempt
}

// Limits are settings in force, with the state that all calls share.
type Limits struct {
	Settings
	// Gate bounds the calls in flight.
	Gate *Gate
	// Bytes counts what has been read.
	Bytes atomic.Int64

	bandwidth, requests *rate.Limiter
	memory              *semaphore.Weighted
}

// New puts settings in force.
func New(s Settings) *Limits {
	s.Memory = cmp.Or(s.Memory, 64<<20)
	s.Stall = cmp.Or(s.Stall, time.Minute)
	s.Attempts = cmp.Or(s.Attempts, 8)
	s.Backoff = cmp.Or(s.Backoff, 150*time.Millisecond)
	l := &Limits{Settings: s, Gate: new(Gate), memory: semaphore.NewWeighted(s.Memory)}
	if s.Bandwidth > 0 {
		l.bandwidth = rate.NewLimiter(rate.Limit(s.Bandwidth), int(min(max(s.Bandwidth/20, 1), 1<<30)))
	}
	if s.Requests > 0 {
		l.requests = rate.NewLimiter(rate.Limit(s.Requests), 1)
	}
	return l
}

type limitsKey struct{}

// With returns a context that carries l.
func With(ctx context.Context, l *Limits) context.Context {
	return context.WithValue(ctx, limitsKey{}, l)
}

// From returns the limits of ctx, or new default ones.
func From(ctx context.Context) *Limits {
	if l, ok := ctx.Value(limitsKey{}).(*Limits); ok {
		return l
	}
	return New(Settings{})
}

// Request waits until the request rate allows one more call.
func Request(ctx context.Context) error {
	if l := From(ctx); l.requests != nil {
		return l.requests.Wait(ctx)
	}
	return nil
}

// Chunk returns how many of n bytes may be read at once.
func Chunk(ctx context.Context, n int) int {
	if l := From(ctx); l.bandwidth != nil {
		return min(n, l.bandwidth.Burst())
	}
	return n
}

// Moved counts a chunk of n bytes, and waits until the bandwidth allows it.
func Moved(ctx context.Context, n int) error {
	l := From(ctx)
	l.Bytes.Add(int64(n))
	if l.bandwidth != nil {
		return l.bandwidth.WaitN(ctx, n)
	}
	return nil
}
