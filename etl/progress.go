package etl

import (
	"sync/atomic"
	"time"
)

// Progress tells how far a stage has come with one entity.
type Progress struct {
	Stage, Entity string
	// Done counts records, the Failed among them. Total is 0 if it is unknown.
	Done, Failed, Total int64
	// Bytes counts what has been read from stores.
	Bytes int64
	// Finished is set in the last call for this stage and entity.
	Finished bool
}

// A meter reports progress until it is stopped.
type meter struct {
	done, failed atomic.Int64
	stop         func()
}

func (w *Work) meter(stage, entity string, total int64) *meter {
	m := &meter{stop: func() {}}
	if w.opts.Progress == nil {
		return m
	}
	before := w.limits.Bytes.Load()
	report := func(finished bool) {
		w.opts.Progress(Progress{stage, entity, m.done.Load(), m.failed.Load(), total, w.limits.Bytes.Load() - before, finished})
	}
	report(false)
	quit := make(chan struct{})
	go func() {
		tick := time.NewTicker(100 * time.Millisecond)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				report(false)
			case <-quit:
				return
			}
		}
	}()
	m.stop = func() {
		quit <- struct{}{}
		report(true)
	}
	return m
}
