package connector

import (
	"context"
	"iter"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
)

const (
	// inspectors is how many files are asked for at once, if the store names no number.
	inspectors = 64
	// lookAhead is how many files may wait behind a slow one.
	lookAhead = 1024
)

// A job is a value on its way through work. It is ready once done is closed.
type job[T any] struct {
	value T
	err   error
	done  chan struct{}
}

// inOrder passes the values through work, as many at once as suit the store,
// and yields them in their order. Those that come with an error skip the work.
func inOrder[T any](ctx context.Context, store etl.Store, values func(context.Context) iter.Seq2[T, error],
	work func(context.Context, T) (T, error),
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		queue := make(chan *job[T], lookAhead)
		go startJobs(ctx, store, values(ctx), work, queue)
		defer func() {
			cancel()
			for range queue { // it is closed when every goroutine has ended
			}
		}()
		for next := range queue {
			if <-next.done; ctx.Err() != nil {
				break
			}
			if _, goOn := etl.OutcomeOf(next.err); !yield(next.value, next.err) || !goOn {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(*new(T), err)
		}
	}
}

func startJobs[T any](ctx context.Context, store etl.Store, values iter.Seq2[T, error],
	work func(context.Context, T) (T, error), queue chan<- *job[T],
) {
	defer close(queue)
	var group errgroup.Group
	group.SetLimit(inspectors)
	if d, ok := store.(etl.Describer); ok && d.Traits().Concurrency > 0 {
		group.SetLimit(d.Traits().Concurrency)
	}
	defer group.Wait() //nolint:errcheck // errors travel in the queue
	gate := flow.From(ctx).Gate
	for value, err := range values {
		if ctx.Err() != nil {
			return
		}
		next := &job[T]{value, err, make(chan struct{})}
		queue <- next
		if err != nil {
			close(next.done)
			continue
		}
		group.Go(func() error {
			defer close(next.done)
			if next.err = gate.Enter(ctx); next.err == nil {
				next.value, next.err = work(ctx, value)
				gate.Leave(next.err == nil)
			}
			return nil
		})
	}
}
