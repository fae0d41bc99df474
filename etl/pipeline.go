package etl

import (
	"context"
	"iter"

	"golang.org/x/sync/errgroup"
)

// mapPages converts each element of each page.
func mapPages[T, U any](pages iter.Seq2[[]T, error], convert func(T) (U, error)) iter.Seq2[[]U, error] {
	return func(yield func([]U, error) bool) {
		for page, err := range pages {
			converted := make([]U, len(page))
			for i := 0; i < len(page) && err == nil; i++ {
				converted[i], err = convert(page[i])
			}
			if !yield(converted, err) || err != nil {
				return
			}
		}
	}
}

// flatten yields the elements of pages, and ends at the first error.
func flatten[T any](pages iter.Seq2[[]T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, err := range pages {
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, v := range page {
				if !yield(v, nil) {
					return
				}
			}
		}
	}
}

// ahead fetches pages in a goroutine of its own, while the caller works on earlier ones.
func ahead[T any](ctx context.Context, pages iter.Seq2[[]T, error]) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		ready := make(chan []T, 8)
		var g errgroup.Group
		defer func() { cancel(); _ = g.Wait() }() // after an early stop, its error is ours
		g.Go(func() error {
			defer close(ready)
			for page, err := range pages {
				if err != nil {
					return err
				}
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				select {
				case ready <- page:
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			}
			return nil
		})
		for page := range ready {
			if !yield(page, nil) {
				return
			}
		}
		if err := g.Wait(); err != nil {
			yield(nil, err)
		}
	}
}

// failing is the sequence of nothing but err.
func failing[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		yield(none, err)
	}
}

// A rota hands out turns, which goroutines take in that order.
type rota struct{ last chan struct{} }

type turn struct{ before, done chan struct{} }

func (r *rota) next() turn {
	t := turn{r.last, make(chan struct{})}
	r.last = t.done
	return t
}

// take runs f after the turn before. If f fails, no later turn comes, and the
// caller must end ctx.
func (t turn) take(ctx context.Context, f func() error) error {
	if t.before != nil {
		select {
		case <-t.before:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if err := f(); err != nil {
		return err
	}
	close(t.done)
	return nil
}
