package etl

import (
	"cmp"
	"context"

	"github.com/waybill/waybill/internal/redact"
)

// An op is what is to be done for a task.
type op string

const (
	opWrite      op = "write"
	opVerify     op = "verify"
	opVerifyDeep op = "verify deep"
	opRemove     op = "remove"
)

// A task is the work on one record, with all that it needs from the datasets,
// so that it can be done on any machine.
type task struct {
	ID     string `json:"id"`
	Digest string `json:"digest,omitempty"`
	// Data is the encoded record. It is set only for the journey to a worker.
	Data string `json:"data,omitempty"`

	Key       string             `json:"key,omitempty"`
	Previous  *Receipt           `json:"previous,omitempty"`
	Refs      map[string]Receipt `json:"refs,omitempty"`
	Slots     []slot             `json:"slots,omitempty"`
	InDoubt   bool               `json:"inDoubt,omitempty"`
	Overwrite bool               `json:"overwrite,omitempty"`
	// FreeKey is the record's claim, if that was free before it was first announced.
	FreeKey string `json:"freeKey,omitempty"`
	// Superseded is set if the write in doubt was of another version.
	Superseded bool `json:"superseded,omitempty"`
	// Suspect is set if someone had changed Previous, and HalfRemoved if its removal was begun.
	Suspect     bool `json:"suspect,omitempty"`
	HalfRemoved bool `json:"halfRemoved,omitempty"`

	record       *Record
	state        state
	failedBefore bool
}

// An outcome is how a task ended.
type outcome struct {
	ID      string   `json:"id"`
	Digest  string   `json:"digest,omitempty"`
	Receipt Receipt  `json:"receipt,omitzero"`
	Checks  []check  `json:"checks,omitempty"`
	Retries []string `json:"retries,omitempty"`
	Error   string   `json:"error,omitempty"`
	Class   class    `json:"class,omitempty"`
	// Stopped is set if the stage's end, not the record, is why it did not succeed.
	Stopped bool `json:"stopped,omitempty"`
	InDoubt bool `json:"inDoubt,omitempty"`
}

func (o outcome) succeeded() bool { return o.Error == "" && !o.Stopped }

// ended returns the outcome of a task that ended with err.
func (t *task) ended(ctx context.Context, err error) outcome {
	o := outcome{ID: t.ID, Digest: t.Digest, InDoubt: t.InDoubt}
	if err != nil {
		o.Error, o.Class = cmp.Or(redact.Error(err).Error(), "an error without a text"), classOf(err)
		o.Stopped = o.Class == classFatal || ctx.Err() != nil
	}
	return o
}
