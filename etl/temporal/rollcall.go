package temporal

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
)

const (
	// An empty fleet is reported after so many renewals of the lease that no
	// worker saw, and again after so many more.
	firstReport, nextReport = 2, 15
	// A live worker polls at least this often.
	pollInterval = 75 * time.Second
	// maxBadge stays below Temporal's limit for a worker's name.
	maxBadge = 900
)

// A rollCall tells the operator why batches wait.
type rollCall struct {
	client              client.Client
	taskQueue, identity string
	log                 *logger

	replies atomic.Int64 // since the last call
	silent  int          // calls in a row without a sign of a worker
}

// call looks for a sign of life. Any worker, however busy, runs the first task
// of the lease's workflow, whereas Temporal lists dead workers for minutes.
func (r *rollCall) call(ctx context.Context, lease string) {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	if r.replies.Swap(0) == 0 {
		d, err := describe(ctx, r.client, lease)
		if err != nil {
			return
		}
		if d.GetWorkflowExecutionInfo().GetHistoryLength() <= untouched {
			if r.silent++; r.silent%nextReport == firstReport {
				r.log.line("There is no worker for %q on the task queue %s. Waiting for one: "+
					"start this program's worker command with the same flags.", r.identity, cmp.Or(r.taskQueue, DefaultTaskQueue))
			}
			return
		}
	}
	if r.silent >= firstReport {
		r.log.line("A worker has joined.")
	}
	r.silent = 0
}

// nameRefused reports each worker on the task queue that has another identity, until ctx ends.
func (r *rollCall) nameRefused(ctx context.Context) {
	named := map[string]bool{}
	for ctx.Err() == nil {
		// A failure to ask costs only this advice, and the lease reports it.
		d, _ := r.client.DescribeTaskQueue(ctx, cmp.Or(r.taskQueue, DefaultTaskQueue), enums.TASK_QUEUE_TYPE_ACTIVITY)
		for _, p := range d.GetPollers() {
			name, identity, ok := strings.Cut(p.GetIdentity(), badgeWord)
			if ok && !named[name] && p.GetIdentity() != badge(name, r.identity) && time.Since(p.GetLastAccessTime().AsTime()) < pollInterval {
				named[name] = true
				r.log.line("The worker %q is refused: it is for %q, and this is %q.", name, identity, r.identity)
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(renewEvery):
		}
	}
}

const badgeWord = " for "

// badge returns the name under which a worker shows coordinators its identity.
func badge(name, identity string) string {
	text := name + badgeWord + identity
	return strings.ToValidUTF8(text[:min(len(text), maxBadge)], "")
}

// processName is what Temporal's own tools call a process.
func processName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%d@%s", os.Getpid(), host)
}

// A logger writes whole lines for the operator, by default to standard error.
type logger struct {
	w    io.Writer
	mu   sync.Mutex
	last string
}

func (l *logger) line(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write(fmt.Sprintf(format, args...))
}

// news writes a line unless it was the last one written.
func (l *logger) news(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text := fmt.Sprintf(format, args...); text != l.last {
		l.write(text)
	}
}

func (l *logger) write(text string) {
	if l.last = text; l.w == nil {
		l.w = os.Stderr
	}
	fmt.Fprintln(l.w, text)
}
