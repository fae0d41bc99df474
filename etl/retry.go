package etl

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/waybill/waybill/internal/flow"
)

const (
	// maxBackoffDoublings caps the pause between attempts at 64 times the first.
	maxBackoffDoublings = 6
	// throttlePatience is how many refusals of a busy server count as one failure.
	throttlePatience = 4
	// maxRetryAfter caps the wait that a server can ask for.
	maxRetryAfter = 5 * time.Minute
)

// Retry calls op until it succeeds, fails for good or has used its attempts,
// under the running stage's back-off, request rate and stall timer.
//
// The engine already retries each call of a sink, a store and a paged source.
// A connector needs Retry only where one call makes many requests, such as the
// pages of a listing. The context that op gets ends when op returns.
func Retry(ctx context.Context, op func(ctx context.Context) error) error {
	return retry(ctx, func() error { return request(ctx, op) })
}

// request makes one attempt, under the request rate and a stall timer.
func request(ctx context.Context, op func(ctx context.Context) error) error {
	if err := flow.Request(ctx); err != nil {
		return err
	}
	watched, dog := flow.Watch(ctx)
	defer dog.Stop()
	return stalled(watched, op(watched))
}

// stalled replaces the error of a call that the stall timer cancelled.
func stalled(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, flow.ErrStalled) {
		return Transient(cause)
	}
	return err
}

// retry repeats attempt after transient errors. The error of the last attempt
// is marked so that an outer retry does not start it all again.
func retry(ctx context.Context, attempt func() error) error {
	limits := flow.From(ctx)
	defer flow.Pause(ctx)()
	for tries, patience := 0, limits.Attempts*throttlePatience; ; tries++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return err
		}
		pause := limits.Backoff << min(tries, maxBackoffDoublings)
		pause = pause/2 + rand.N(pause/2+1)
		switch classOf(err) {
		case classTransient:
			patience -= throttlePatience
		case classThrottled:
			patience--
			limits.Gate.Throttle()
			if m, ok := errors.AsType[*marked](err); ok {
				pause = max(pause, min(m.wait, maxRetryAfter))
			}
		default:
			return err
		}
		if patience <= 0 {
			return mark(fmt.Errorf("gave up after repeated attempts: %w", err), classSpent)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}
