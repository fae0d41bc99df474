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
	leakGrace  = 3 * time.Second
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
		total, alike, stack := labelled(label)
		switch settled := time.Now().After(deadline); {
		case total < leakRounds, settled && alike < leakRounds:
			return nil
		case settled:
			return fmt.Errorf("%d early stops left %d goroutines running, such as\n%s", leakRounds, total, stack)
		}
	}
	return err
}

// labelled counts the goroutines that have the label, and those among them that
// share the commonest stack.
func labelled(label string) (total, alike int, stack string) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a Builder takes everything
	_, groups, _ := strings.Cut(profile.String(), "\n")
	for group := range strings.SplitSeq(groups, "\n\n") {
		var n int
		if _, err := fmt.Sscan(group, &n); err != nil || !strings.Contains(group, label) {
			continue
		}
		if total += n; n > alike {
			alike, stack = n, group
		}
	}
	return total, alike, stack
}
