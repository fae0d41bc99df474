package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/waybill/waybill/etl"
)

const (
	// Under a bandwidth limit one batch fills the line and a second bridges
	// the gap to the next. More would be kept from idle workers at the end.
	defaultBatches, limitedBatches = 4, 2

	heartbeatEvery = 2 * time.Second
	// stopTimeout outlasts the time that [etl.Worker.Do] gives calls in flight.
	stopTimeout = 45 * time.Second
	// lastReplies is how long a worker that stops passes replies on, in case it is the last.
	lastReplies = time.Second

	// refusal is the type of the error for a batch that a worker cannot begin.
	refusal = "waybill.refused"
)

// A Worker is the other side of a [Fleet]. It needs no work folder.
type Worker struct {
	// Client decides the server, the namespace, TLS and the payload codec.
	Client client.Client
	// TaskQueue must be the coordinator's. The default is [DefaultTaskQueue].
	TaskQueue string
	// Batches is how many it does at once: by default 4, or 2 under a
	// bandwidth limit. A file of 256 MiB or more ends its batch.
	Batches int
	// Log gets a line at the start, at the end, and for an error that stops a
	// load. The default is standard error.
	Log io.Writer
}

// Serve does batches of m, within the limits of opts, until ctx ends. It then
// hands back what it has not finished, with every receipt, and returns nil.
func (w Worker) Serve(ctx context.Context, m *etl.Migration, opts etl.Options) error {
	if w.Client == nil || w.Batches < 0 {
		return errors.New("a temporal.Worker needs a Client, and Batches must not be negative")
	}
	engine, err := etl.NewWorker(m, opts)
	if err != nil {
		return err
	}
	if opts.Bandwidth > 0 {
		w.Batches = cmp.Or(w.Batches, limitedBatches)
	}
	failed := make(chan error, 1)
	s := &shift{engine: engine, client: w.Client, leases: leases{client: w.Client}, log: &logger{w: w.Log}}
	newPoller := func(queue string, o worker.Options) worker.Worker {
		o.WorkerStopTimeout, o.MaxHeartbeatThrottleInterval = stopTimeout, heartbeatEvery
		o.OnFatalError = func(err error) {
			select {
			case failed <- err:
			default:
			}
		}
		return worker.New(w.Client, queue, o)
	}
	queue, taskQueue, name := queueOf(w.TaskQueue, engine.Identity()), cmp.Or(w.TaskQueue, DefaultTaskQueue), processName()

	// Workflows have a poller of their own, which outlives that of the batches.
	workflows := newPoller(queue, worker.Options{LocalActivityWorkerOnly: true, DisableEagerActivities: true, StickyScheduleToStartTimeout: 2 * time.Second})
	workflows.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: batchWorkflow})
	workflows.RegisterWorkflowWithOptions(holdLease, workflow.RegisterOptions{Name: leaseWorkflow})
	workflows.RegisterWorkflowWithOptions(keepPart, workflow.RegisterOptions{Name: partWorkflow})
	batches := newPoller(queue, worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: cmp.Or(w.Batches, defaultBatches)})
	batches.RegisterActivityWithOptions(s.do, activity.RegisterOptions{Name: batchActivity})
	// Nothing is sent to the common queue. Polling it shows this worker to
	// coordinators of other identities, which can then say why it stays idle.
	presence := newPoller(taskQueue, worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityTaskPollers: 1, Identity: badge(name, engine.Identity())})
	presence.RegisterActivityWithOptions(s.do, activity.RegisterOptions{Name: batchActivity})

	for _, poller := range []worker.Worker{presence, workflows, batches} {
		if err := poller.Start(); err != nil {
			return fmt.Errorf("cannot poll Temporal: %w", err)
		}
		defer poller.Stop()
	}
	s.log.line("The worker %s serves %q on the task queue %s, and refuses any other migration or target.", name, engine.Identity(), taskQueue)
	select {
	case err := <-failed:
		return fmt.Errorf("cannot poll Temporal: %w", err)
	case <-ctx.Done():
	}
	if batches.Stop(); s.done.Load() > 0 {
		time.Sleep(lastReplies)
	}
	s.log.line("The worker has stopped. Batches done or handed back: %d.", s.done.Load())
	return nil
}

// A shift is one call of Serve.
type shift struct {
	engine *etl.Worker
	client client.Client
	leases leases
	log    *logger
	done   atomic.Int64
}

// do is the activity. Whatever stops it, it returns the receipts that it has.
func (s *shift) do(ctx context.Context, o order) (message, error) {
	info := activity.GetInfo(ctx)
	working, stop := context.WithCancel(ctx)
	attending, leave := context.WithCancel(ctx)
	var attendants sync.WaitGroup
	defer func() { stop(); leave(); attendants.Wait() }()
	attendants.Go(func() { every(attending, heartbeatEvery/2, func() { activity.RecordHeartbeat(ctx) }) })

	payload, err := o.Payload.receive(ctx, s.client)
	if err != nil {
		return message{}, err
	}
	check := func() error {
		held, err := s.leases.holds(attending, o.Lease)
		if err == nil && !held {
			stop()
		}
		return err
	}
	if err := check(); err != nil {
		return message{}, err
	}
	// While Temporal is out of reach, it is the heartbeat that stops the batch.
	attendants.Go(func() { every(attending, leaseMemory, func() { _ = check() }) })
	attendants.Go(func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			stop()
		case <-working.Done():
		}
	})

	repeat := info.Attempt > 1
	reply, err := s.engine.Do(working, payload, repeat)
	if err != nil {
		s.log.news("Error: %v", err)
	}
	if reply == nil {
		kind := refusal
		if repeat { // an earlier worker may have begun it
			kind = ""
		}
		return message{}, sdk.NewNonRetryableApplicationError(fmt.Sprintf("%s refuses it: %v", processName(), err), kind, nil)
	}
	s.done.Add(1)
	return send(ctx, s.client, info.TaskQueue, fmt.Sprintf("%s-reply-%d", info.WorkflowExecution.ID, info.Attempt), reply)
}

// every calls f at intervals until ctx ends.
func every(ctx context.Context, interval time.Duration, f func()) {
	for {
		select {
		case <-time.After(interval):
			f()
		case <-ctx.Done():
			return
		}
	}
}
