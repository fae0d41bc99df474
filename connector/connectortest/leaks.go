package connectortest

import (
	"context"
	"crypto/rand"
	"fmt"
	"runtime/pprof"
	"strings"
	"time"
)

const (
	leakRounds = 10
	leakGrace  = time.Second
)

// checkLeaks fails if every call of f leaves a goroutine behind, as an open
// response body or result set does. A pool of connections is no leak, so some
// calls go first to fill it. Goroutines inherit a profiler label, which tells
// those of f from those of parallel tests.
func checkLeaks(ctx context.Context, f func(ctx context.Context) error) (err error) {
	repeat := func(ctx context.Context) {
		for i := 0; i < leakRounds && err == nil; i++ {
			err = f(ctx)
		}
	}
	repeat(ctx)
	label := rand.Text()
	pprof.Do(ctx, pprof.Labels("connectortest", label), repeat)
	for deadline := time.Now().Add(leakGrace); err == nil; time.Sleep(10 * time.Millisecond) {
		n, stack := labelled(label)
		if n < leakRounds {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%d early stops left %d goroutines running, such as\n%s", leakRounds, n, stack)
		}
	}
	return err
}

// labelled returns the largest group of goroutines that have the label and the
// same stack.
func labelled(label string) (count int, stack string) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder takes everything
	_, groups, _ := strings.Cut(profile.String(), "\n")
	for group := range strings.SplitSeq(groups, "\n\n") {
		var n int
		if _, err := fmt.Sscan(group, &n); err == nil && n > count && strings.Contains(group, label) {
			count, stack = n, group
		}
	}
	return count, stack
}
