package temporal

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// DefaultTaskQueue is the task queue of a [Fleet] or a [Worker] that names none.
const DefaultTaskQueue = "waybill"

// The names of the workflows and the activity in Temporal.
const (
	batchWorkflow = "waybill.batch"
	leaseWorkflow = "waybill.lease"
	partWorkflow  = "waybill.part"
	batchActivity = "waybill.do"
)

const (
	// A batch moves on when its worker has been silent for deadAfter, and is
	// given up when maxAttempts workers have gone silent over it.
	deadAfter   = 12 * time.Second
	maxAttempts = 10
	// untouched is the length of a history that no worker has seen.
	untouched = 2
	// Temporal demands a limit, but a batch may be one file of any size.
	longestBatch = 365 * 24 * time.Hour
)

// queueOf returns the task queue of one migration and its targets, so that no
// batch reaches a worker that was built for others.
func queueOf(taskQueue, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s-%x", cmp.Or(taskQueue, DefaultTaskQueue), sum[:8])
}

// An order is a batch, and the ID of the lease under which it may run.
type order struct {
	Lease   string  `json:"lease"`
	Payload message `json:"payload"`
}

// runBatch has one worker do one batch, so its history has about a dozen
// events however many records a load has.
func runBatch(ctx workflow.Context, o order) (reply message, _ error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestBatch,
		HeartbeatTimeout:    deadAfter,
		RetryPolicy:         &sdk.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 1, MaximumAttempts: maxAttempts},
	})
	err := workflow.ExecuteActivity(ctx, batchActivity, o).Get(ctx, &reply)
	return reply, err
}

// holdLease runs until it is renewed, ended or timed out. See [lease].
func holdLease(ctx workflow.Context) error {
	return workflow.Await(ctx, func() bool { return false })
}

// keepPart holds a part of a [message] as its result.
func keepPart(_ workflow.Context, part []byte) ([]byte, error) { return part, nil }

// describe returns the state of a workflow's latest run.
func describe(ctx context.Context, c client.Client, id string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	d, err := c.DescribeWorkflow(ctx, id, "")
	if err != nil {
		return nil, err
	}
	return d.RawResponse, nil
}
