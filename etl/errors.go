package etl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

var (
	// ErrChanged means that something is no longer what was recorded: a source
	// file since extraction, or a loaded object since its receipt.
	ErrChanged = errors.New("changed")
	// ErrConflict means that the target holds something else under the same
	// name, which is not ours to replace.
	ErrConflict = errors.New("conflict")
)

// An Outcome is what became of a record.
type Outcome string

// The outcomes. Every extracted record is planned, excluded or rejected.
const (
	Planned  Outcome = "planned"  // to be loaded
	Excluded Outcome = "excluded" // left out on purpose
	Rejected Outcome = "rejected" // cannot be loaded as it is
	Failed   Outcome = "failed"   // planned, but its load went wrong
)

type class uint8

const (
	classExcluded class = iota + 1
	classRejected
	classTransient
	classThrottled
	classSpent // transient, but every attempt is used up
	classFatal
)

// A marked error carries its class. The outermost mark counts.
type marked struct {
	error
	class class
	wait  time.Duration
}

func (m *marked) Unwrap() error { return m.error }

func mark(err error, c class) error {
	if err == nil {
		return nil
	}
	return &marked{error: err, class: c}
}

func classOf(err error) class {
	if err == nil {
		return 0
	}
	if m, ok := errors.AsType[*marked](err); ok {
		return m.class
	}
	if errors.Is(err, syscall.ENOSPC) {
		return classFatal
	}
	_, network := errors.AsType[*net.OpError](err)
	if network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded) || os.IsTimeout(err) {
		return classTransient
	}
	// An HTTP client reports a connection that was closed before the reply so.
	if ne, ok := errors.AsType[net.Error](err); ok && errors.Is(ne, io.EOF) {
		return classTransient
	}
	return 0
}

// Exclude returns the error with which a rule or a source drops a record on
// purpose. The reason appears in the report.
func Exclude(reason string) error { return mark(errors.New(reason), classExcluded) }

// Reject marks an error of a [Source] as the fault of one record, so that the
// extraction goes on. Rules need no mark: any error of theirs rejects.
// The error need not name the record's origin, which is kept beside it.
func Reject(err error) error { return mark(err, classRejected) }

// Transient marks an error that may pass, such as a lost reply or an HTTP 502.
// The engine tries again, and assumes that a write may have happened.
// Network errors and timeouts are transient without a mark.
func Transient(err error) error { return mark(err, classTransient) }

// Throttled marks the refusal of a busy server, such as an HTTP 429. Nothing
// was written. The engine lowers its concurrency, and tries again after wait
// or, if that is zero, after its own back-off.
func Throttled(err error, wait time.Duration) error {
	if err == nil {
		return nil
	}
	return &marked{err, classThrottled, wait}
}

// Fatal marks an error that every other record would meet too, such as wrong
// credentials. It stops the stage, and the record stays pending.
func Fatal(err error) error { return mark(err, classFatal) }

// IsTransient reports whether trying again later may succeed.
func IsTransient(err error) bool {
	c := classOf(err)
	return c == classTransient || c == classThrottled || c == classSpent
}

// IsFatal reports whether err stops a stage. See [Fatal].
func IsFatal(err error) bool { return classOf(err) == classFatal }

// OutcomeOf tells what an error from a [Source] means for the record beside it.
// If ok is false, the error concerns no single record and ends the extraction.
func OutcomeOf(err error) (outcome Outcome, ok bool) {
	switch c := classOf(err); {
	case err == nil:
		return Planned, true
	case c == classExcluded:
		return Excluded, true
	default:
		return Rejected, c == classRejected
	}
}

// guard calls users' code, and turns its panic into an error.
func guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %v", errPanic, p)
		}
	}()
	return f()
}

var errPanic = errors.New("panic")
