package temporal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

const (
	// A lease is renewed every renewEvery, and lapses leaseTerm after the last time.
	renewEvery = 2 * time.Second
	leaseTerm  = 10 * time.Second
	// A worker trusts what it has learned of a lease for this long.
	leaseMemory = 500 * time.Millisecond
	// A coordinator gives up when Temporal has not answered for this long.
	patience = time.Minute
	// callTimeout bounds a single call to Temporal.
	callTimeout = 5 * time.Second
)

// A lease shows workers that a coordinator still waits for its batches. It is
// a workflow with a short timeout, which the coordinator starts anew while it
// lives. Workers run a batch only while that workflow runs, so the batches of
// a coordinator that was stopped or killed write nothing later. Only
// Temporal's clock counts.
type lease struct {
	client    client.Client
	id, queue string
	roll      *rollCall

	// held ends with the lease, and lost if Temporal is out of reach.
	held, lost context.Context
	stop       context.CancelFunc
	ended      chan struct{} // closed once Temporal has been told
	revoked    bool          // whether it heard
}

// takeLease starts a lease, and renews it until it is stopped.
func takeLease(ctx context.Context, c client.Client, queue string, roll *rollCall) (*lease, error) {
	l := &lease{client: c, id: "waybill-lease-" + strings.ToLower(rand.Text()), queue: queue, roll: roll, ended: make(chan struct{})}
	if err := l.renew(ctx); err != nil {
		return nil, err
	}
	var lose context.CancelCauseFunc
	l.lost, lose = context.WithCancelCause(context.Background())
	l.held, l.stop = context.WithCancel(l.lost)
	go func() {
		defer close(l.ended)
		if err := l.keep(); err != nil {
			lose(err)
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		err := c.TerminateWorkflow(ctx, l.id, "", "the coordinator has stopped")
		if l.revoked = err == nil || isNotFound(err); !l.revoked {
			lose(fmt.Errorf("cannot reach Temporal: %w", err))
		}
	}()
	return l, nil
}

func (l *lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	_, err := l.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: l.id, TaskQueue: l.queue, WorkflowExecutionTimeout: leaseTerm,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
	}, leaseWorkflow)
	return err
}

// keep renews the lease until it is stopped, or Temporal is given up.
func (l *lease) keep() error {
	var calling sync.WaitGroup
	defer calling.Wait()
	calling.Go(func() { l.roll.nameRefused(l.held) })
	renewed, warned := time.Now(), false
	for {
		select {
		case <-l.held.Done():
			return nil
		case <-time.After(renewEvery):
		}
		l.roll.call(l.held, l.id)
		switch err := l.renew(l.held); {
		case err == nil:
			renewed, warned = time.Now(), false
		case time.Since(renewed) > patience:
			l.stop()
			return fmt.Errorf("gave up on Temporal, which has not answered for a minute: %w; repeat the command when it is back", err)
		case !warned:
			l.roll.log.line("Temporal does not answer: %v. Trying on for a minute.", err)
			warned = true
		}
	}
}

// leases are what a worker knows of coordinators' leases.
type leases struct {
	client client.Client

	mu      sync.Mutex
	id      string
	asked   time.Time
	running bool
}

// holds reports whether the lease id is in force.
func (ls *leases) holds(ctx context.Context, id string) (bool, error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if id == ls.id && time.Since(ls.asked) < leaseMemory {
		return ls.running, nil
	}
	asked := time.Now()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	d, err := describe(ctx, ls.client, id)
	if err != nil && !isNotFound(err) {
		return false, err
	}
	ls.id, ls.asked = id, asked
	ls.running = d.GetWorkflowExecutionInfo().GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	return ls.running, nil
}

func isNotFound(err error) bool { return errors.As(err, new(*serviceerror.NotFound)) }
