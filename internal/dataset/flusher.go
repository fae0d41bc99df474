package dataset

import (
	"time"

	"golang.org/x/sync/errgroup"
)

const flushEvery = 250 * time.Millisecond

// A flusher has the disk write a growing file in the background, so that little
// is left to wait for at the end.
type flusher struct {
	path  string
	last  time.Time
	group errgroup.Group
}

// nudge starts a flush if it is time, and none is running.
func (f *flusher) nudge() {
	if f.last.IsZero() {
		f.group.SetLimit(1)
		f.last = time.Now()
	}
	if time.Since(f.last) > flushEvery && f.group.TryGo(func() error { return syncFile(f.path) }) {
		f.last = time.Now()
	}
}

func (f *flusher) wait() error { return f.group.Wait() }
