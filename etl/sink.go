package etl

import (
	"context"
	"fmt"
	"io"
)

// A Sink writes records to a target, one at a time. The engine adds retries,
// concurrency and bookkeeping. A sink can do more by being a [Checker],
// [FieldChecker], [Claimer], [Prober], [Preflighter], [Repeater], [BatchSink], [Verifier],
// [Undoer], [BatchUndoer], [Describer] or [ObjectSink].
type Sink interface {
	// Location identifies the target. Receipts belong to it, so it must be the
	// same for the same target however that was spelled, and hold no secret.
	// Sinks with one location must be able to undo each other's receipts, so
	// name the table or the endpoint too.
	Location() string
	// Write writes one record, whole or not at all. It is called concurrently.
	//
	// An error fails the record, unless it is [Transient], [Throttled] or
	// [Fatal]. Its text should be the same for the same cause, since reports
	// group by it and waivers lapse with it.
	Write(ctx context.Context, item *Item) (Receipt, error)
}

// An Item is a planned record, with all that a sink needs to write it once.
// A sink must not change it.
type Item struct {
	*Record
	// IdempotencyKey is the same for every attempt at this write, in this run
	// or a later one, and differs for any other write.
	IdempotencyKey string
	// Previous is the receipt for an earlier version of this record that the
	// target still holds. If it is not nil, update that and create nothing.
	Previous *Receipt
	// InDoubt is set if an earlier attempt may have reached the target.
	// Only a [Repeater] gets such items.
	InDoubt bool
	// KeyWasFree is set if the item is in doubt, and a [Prober] found its key
	// free before the first attempt. An equal record under it is then ours.
	KeyWasFree bool
	// Overwrite is set if the operator allows what would be an [ErrConflict].
	Overwrite bool

	refs   map[string]Receipt
	stores sourceStores
	slots  []slot
}

// Ref returns the receipt of the record that the [Ref] of this name points at,
// such as a parent's generated ID. It is zero if the record has no such Ref.
func (it *Item) Ref(name string) Receipt { return it.refs[name] }

// Open reads one of the record's contents. The reader resumes after a broken
// connection, and fails before its last byte if the file is not of the recorded
// version, size and hashes.
func (it *Item) Open(ctx context.Context, c Content) (io.ReadCloser, error) {
	store, err := it.stores.of(c)
	if err != nil {
		return nil, err
	}
	r, err := openStream(ctx, store, c)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// sourceStores are the stores that a migration declares, by location.
type sourceStores map[string]Store

func (s sourceStores) of(c Content) (Store, error) {
	if store, ok := s[c.Store]; ok {
		return store, nil
	}
	return nil, Fatal(fmt.Errorf("files were extracted from %s, which no source or rule of this program declares; "+
		"name that place again, or extract from the new one", c.Store))
}

// A Receipt is the target's answer to a write.
type Receipt struct {
	// ID is the record's identity in the target, such as a generated key.
	ID string `json:"id,omitempty"`
	// Version tells the sink later whether someone has changed the record:
	// a revision, an ETag, or a hash of what was written.
	Version string `json:"version,omitempty"`
	// Adopted is set if the target already held the same record.
	// Rollback leaves it there.
	Adopted bool `json:"adopted,omitempty"`
	// Objects are the files that an [ObjectSink] wrote.
	Objects []Placed `json:"objects,omitempty"`
}

// SinkFunc is a [Sink] written as a function. To give it more abilities, embed it.
type SinkFunc struct {
	// Target is the sink's location.
	Target string
	// Func is the sink's Write method.
	Func func(ctx context.Context, item *Item) (Receipt, error)
	// Idempotent makes the promise of a [Repeater].
	Idempotent bool
}

// Location implements [Sink].
func (s SinkFunc) Location() string { return s.Target }

// Write implements [Sink].
func (s SinkFunc) Write(ctx context.Context, item *Item) (Receipt, error) { return s.Func(ctx, item) }

// Repeatable implements [Repeater].
func (s SinkFunc) Repeatable() bool { return s.Idempotent }
