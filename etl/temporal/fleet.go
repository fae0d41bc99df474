package temporal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/waybill/waybill/etl"
)

// maxStarting is how many batches are handed to Temporal at once. A rush would
// delay the first of them, for which the workers wait.
const maxStarting = 4

// A Fleet is the coordinator's side: an [etl.Fleet] for [etl.Options].
// It must be closed, and must not be copied after its first use.
type Fleet struct {
	// Client decides the server, the namespace, TLS and the payload codec.
	Client client.Client
	// TaskQueue must be that of the workers. The default is [DefaultTaskQueue].
	TaskQueue string
	// Log gets a line when there is no worker, when one is refused, and when
	// Temporal does not answer. The default is standard error.
	Log io.Writer

	mu       sync.Mutex
	leases   map[string]*lease // by identity
	log      *logger
	starting chan struct{}
}

// Run implements [etl.Fleet]. While there is no worker it waits, and says so.
func (f *Fleet) Run(ctx context.Context, b etl.Batch) ([]byte, error) {
	l, err := f.lease(ctx, b.Identity)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", etl.ErrNotBegun, err)
	}
	defer context.AfterFunc(ctx, l.stop)()
	if err := f.start(ctx, l, b); err != nil {
		return nil, err
	}
	waiting, giveUp := context.WithCancelCause(l.lost)
	defer giveUp(nil)
	defer context.AfterFunc(ctx, func() { giveUp(f.recall(waiting, l, b.ID)) })()
	reply, err := f.await(waiting, l, b.ID)
	if failure, ok := errors.AsType[*sdk.ApplicationError](err); ok && failure.Type() == refusal {
		return nil, fmt.Errorf("%w: %s", etl.ErrNotBegun, failure.Message())
	}
	if errors.As(err, new(*sdk.WorkflowExecutionError)) {
		if ctx.Err() != nil && sdk.IsTerminatedError(err) {
			<-waiting.Done() // recall knows why
			return nil, context.Cause(waiting)
		}
		return nil, fmt.Errorf("the workers could not do a batch: %w", err)
	}
	return reply, err
}

// Collect implements [etl.Fleet]. A reply is kept for the namespace's retention period.
func (f *Fleet) Collect(ctx context.Context, b etl.Batch) ([]byte, error) {
	l, err := f.lease(ctx, b.Identity)
	if err != nil {
		return nil, err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer context.AfterFunc(l.lost, func() { giveUp(context.Cause(l.lost)) })()
	reply, err := f.await(ctx, l, b.ID)
	if errors.As(err, new(*sdk.WorkflowExecutionError)) {
		return nil, nil
	}
	return reply, err
}

// Close stops every batch that is still out. It leaves the client open.
func (f *Fleet) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.leases {
		l.stop()
		<-l.ended
	}
	return nil
}

// lease returns the lease in force for an identity, and takes one if need be.
func (f *Fleet) lease(ctx context.Context, identity string) (*lease, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Client == nil {
		return nil, errors.New("the temporal.Fleet has no Client")
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if f.leases == nil {
		f.leases, f.log, f.starting = map[string]*lease{}, &logger{w: f.Log}, make(chan struct{}, maxStarting)
	}
	if l := f.leases[identity]; l != nil && l.held.Err() == nil {
		return l, nil
	}
	roll := &rollCall{client: f.Client, taskQueue: f.TaskQueue, identity: identity, log: f.log}
	l, err := takeLease(ctx, f.Client, queueOf(f.TaskQueue, identity), roll)
	if err != nil {
		return nil, fmt.Errorf("cannot start a workflow in Temporal: %w", err)
	}
	f.leases[identity] = l
	return l, nil
}

// start starts a batch's workflow.
func (f *Fleet) start(ctx context.Context, l *lease, b etl.Batch) error {
	select {
	case f.starting <- struct{}{}:
		defer func() { <-f.starting }()
	case <-ctx.Done():
	}
	var payload message
	err := ctx.Err()
	if err == nil {
		payload, err = send(ctx, f.Client, l.queue, b.ID, b.Payload)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", etl.ErrNotBegun, err)
	}
	// A stop does not cut this call short, which would leave the batch in doubt.
	opts := client.StartWorkflowOptions{ID: b.ID, TaskQueue: l.queue, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE}
	return persist(l.lost, func() error {
		_, err := f.Client.ExecuteWorkflow(l.lost, opts, batchWorkflow, order{l.id, payload})
		return err
	})
}

// await returns the reply of a batch's workflow.
func (f *Fleet) await(ctx context.Context, l *lease, id string) (reply []byte, _ error) {
	err := persist(ctx, func() error {
		var m message
		err := f.Client.GetWorkflow(ctx, id, "").Get(ctx, &m)
		if isNotFound(err) {
			return fmt.Errorf("batch %s: %w", id, fs.ErrNotExist)
		}
		if err == nil {
			l.roll.replies.Add(1)
			reply, err = m.receive(ctx, f.Client)
		}
		return err
	})
	return reply, err
}

// recall follows a batch whose lease is ending, and returns when no reply is
// to be expected. Workers hand back what they have, and what is queued; but
// there may be none.
func (f *Fleet) recall(ctx context.Context, l *lease, id string) error {
	<-l.ended
	const unattended = 5 // looks in a row, a second apart
	for idle := 0; idle < unattended; {
		select {
		case <-time.After(2 * leaseMemory):
		case <-ctx.Done():
			return nil
		}
		d, err := describe(ctx, f.Client, id)
		if err != nil {
			return err
		}
		// By now every worker knows that the lease is over, and begins nothing.
		queued := d.GetWorkflowExecutionInfo().GetHistoryLength() <= untouched
		idle++
		for _, a := range d.GetPendingActivities() {
			if a.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
				idle = 0
			} else {
				queued = a.GetAttempt() == 1
			}
		}
		if queued && l.revoked {
			// If this fails, the workflow ends when a worker next sees it.
			_ = f.Client.TerminateWorkflow(ctx, id, "", "the coordinator has stopped")
			return etl.ErrNotBegun
		}
	}
	return fmt.Errorf("no worker has handed back the batch %s", id)
}

// persist repeats a call while Temporal is out of reach, until ctx ends.
func persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !errors.As(err, new(*serviceerror.Unavailable)) && !errors.As(err, new(*serviceerror.DeadlineExceeded)) &&
			!errors.As(err, new(*serviceerror.ResourceExhausted)) && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}
