package flow

import (
	"context"
	"sync"
	"time"
)

// throttleWindow is how long refusals count as one: those of calls that were
// already in flight say nothing new.
const throttleWindow = 200 * time.Millisecond

// A Gate bounds the calls in flight. It starts wide open, halves whenever a
// server throttles, and widens again as calls succeed.
type Gate struct {
	mu        sync.Mutex
	limit     float64 // zero until the first Throttle
	inside    int
	throttled time.Time
	waiting   []chan struct{}
}

// Enter waits for room. The caller must call Leave unless it gets an error.
func (g *Gate) Enter(ctx context.Context) error {
	g.mu.Lock()
	if g.limit == 0 || g.inside < int(g.limit) {
		g.inside++
		g.mu.Unlock()
		return nil
	}
	turn := make(chan struct{})
	g.waiting = append(g.waiting, turn)
	g.mu.Unlock()
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
		go func() { // hand the turn on when it comes
			<-turn
			g.Leave(false)
		}()
		return ctx.Err()
	}
}

// Leave ends a call.
func (g *Gate) Leave(succeeded bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inside--
	if succeeded && g.limit > 0 {
		g.limit += 0.1
	}
	for len(g.waiting) > 0 && g.inside < int(g.limit) {
		close(g.waiting[0])
		g.waiting = g.waiting[1:]
		g.inside++
	}
}

// Throttle halves the calls in flight.
func (g *Gate) Throttle() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.throttled) < throttleWindow {
		return
	}
	g.throttled = time.Now()
	width := float64(g.inside + 1)
	if g.limit > 0 {
		width = min(width, g.limit)
	}
	g.limit = max(width/2, 1)
}
