package sftpstore

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pkg/sftp"

	"github.com/waybill/waybill/internal/flow"
)

// handles bounds the open files at what the server turns out to allow.
//
// The protocol has no code for "too many", only a general failure. So an open
// that fails beside others lowers the bound and is tried again, and only one
// that fails alone is believed.
type handles struct {
	mu      sync.Mutex
	limit   int // zero for none
	open    int
	granted int // how many turns there have been
	queue   []chan turn
}

// A turn is the right to one open file.
type turn struct {
	number int
	alone  bool
}

// A refusal wraps the error of a request that would have opened a handle.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// opening marks the error of such a request, if a limit may be its cause.
func opening(err error) error {
	if hasCode(err, sftp.ErrSSHFxFailure) {
		return refusal{err}
	}
	return err
}

// with runs use in its turn, until it is not refused or is refused alone.
// Each run must call done once, when its handle is closed, even after it returns.
func (h *handles) with(ctx context.Context, use func(done func()) error) error {
	for {
		t, err := h.take(ctx)
		if err != nil {
			return err
		}
		// The turn passes on only when the bound has been corrected, too.
		var finished atomic.Int32
		done := func() {
			if finished.Add(1) == 2 {
				h.giveBack()
			}
		}
		err = use(done)
		_, refused := errors.AsType[refusal](err)
		again := refused && h.narrow(t)
		done()
		if !again {
			return err
		}
	}
}

func (h *handles) take(ctx context.Context) (turn, error) {
	next := make(chan turn, 1)
	h.mu.Lock()
	h.queue = append(h.queue, next)
	h.admit()
	h.mu.Unlock()
	defer flow.Pause(ctx)()
	select {
	case t := <-next:
		return t, nil
	case <-ctx.Done():
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.Index(h.queue, next); i >= 0 {
		h.queue = slices.Delete(h.queue, i, i+1)
	} else {
		h.open--
		h.admit()
	}
	return turn{}, ctx.Err()
}

func (h *handles) giveBack() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open--
	h.admit()
}

func (h *handles) admit() {
	for len(h.queue) > 0 && (h.limit == 0 || h.open < h.limit) {
		h.open++
		h.granted++
		h.queue[0] <- turn{h.granted, h.open == 1}
		h.queue = h.queue[1:]
	}
}

// narrow lowers the bound after a refusal, and reports whether to try again.
func (h *handles) narrow(t turn) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t.alone && t.number == h.granted {
		h.limit = 0 // the fault lay with the file
		return false
	}
	if others := max(h.open-1, 1); h.limit == 0 || others < h.limit {
		h.limit = others
	}
	return true
}
