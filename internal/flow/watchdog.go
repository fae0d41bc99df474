package flow

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// ErrStalled is the cause of a context that a [Watchdog] cancelled.
var ErrStalled = errors.New("stalled")

// A Watchdog cancels a call that makes no progress.
type Watchdog struct {
	started time.Time
	alive   atomic.Int64 // the last sign of life, as time since started
	idle    atomic.Int32 // the timer rests while this is positive
	timer   atomic.Pointer[time.Timer]
	cancel  context.CancelCauseFunc
}

type watchdogKey struct{}

// Watch returns a context that is cancelled after the stall time without a
// call of [Alive]. The caller must stop the watchdog.
func Watch(ctx context.Context) (context.Context, *Watchdog) {
	limit := From(ctx).Stall
	ctx, cancel := context.WithCancelCause(ctx)
	d := &Watchdog{started: time.Now(), cancel: cancel}
	var check func()
	check = func() {
		left := limit
		if d.idle.Load() <= 0 {
			left -= time.Since(d.started) - time.Duration(d.alive.Load())
		}
		if left <= 0 {
			cancel(fmt.Errorf("%w: no progress for %v", ErrStalled, limit))
		} else if ctx.Err() == nil {
			d.timer.Store(time.AfterFunc(left, check))
		}
	}
	d.timer.Store(time.AfterFunc(limit, check))
	return context.WithValue(ctx, watchdogKey{}, d), d
}

// Idle rests the timer until the matching Busy.
func (d *Watchdog) Idle() { d.idle.Add(1) }

// Busy starts the timer afresh after Idle.
func (d *Watchdog) Busy() {
	d.touch()
	d.idle.Add(-1)
}

// Stop ends the watch and cancels its context.
func (d *Watchdog) Stop() {
	d.cancel(nil)
	d.timer.Load().Stop()
}

func (d *Watchdog) touch() { d.alive.Store(int64(time.Since(d.started))) }

// Alive tells the watchdog of ctx, if any, that the call is making progress.
func Alive(ctx context.Context) {
	if d, ok := ctx.Value(watchdogKey{}).(*Watchdog); ok {
		d.touch()
	}
}

// Pause rests the watchdog of ctx, if any, while the call waits for something
// other than its server.
func Pause(ctx context.Context) (resume func()) {
	d, ok := ctx.Value(watchdogKey{}).(*Watchdog)
	if !ok {
		return func() {}
	}
	d.Idle()
	return d.Busy
}
