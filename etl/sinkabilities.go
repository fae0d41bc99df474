package etl

import (
	"context"
	"iter"
)

// A Repeater is a [Sink] whose writes are safe to repeat after a crash or a
// lost reply, because it sends [Item.IdempotencyKey], writes by a natural key, or looks
// the record up when [Item.InDoubt] is set. With any other sink, a write in
// doubt fails for review, so that no duplicate is ever made.
type Repeater interface {
	Repeatable() bool
}

// A Checker is a [Sink] or an [Exporter] that cannot hold every record.
type Checker interface {
	// Check returns why the record cannot be written, which rejects it during
	// transform. It does no I/O, and must not change r.
	Check(r *Record) error
}

// A FieldChecker is a [Sink] or an [Exporter] that needs certain fields.
type FieldChecker interface {
	// CheckFields gets the names of all fields of an entity's planned records,
	// if it has any. An error stops transform, before anything is loaded.
	// For a doubt, there is [Warn].
	CheckFields(ctx context.Context, fields []string) error
}

// A Claimer is a [Sink] whose target has room for one record under each key,
// such as a table's natural key. Transform rejects records that claim the same.
type Claimer interface {
	// Claim returns the record's key. It does no I/O. An error rejects the record.
	Claim(r *Record) (key string, err error)
}

// A Prober is a [Claimer] that can tell which keys the target has. The engine
// asks before it announces new records, so that after a crash the sink can tell
// its own writes from what was there before. See [Item.KeyWasFree].
type Prober interface {
	Claimer
	// Taken reports for each record whether the target has anything under its key.
	Taken(ctx context.Context, records []*Record) ([]bool, error)
}

// A Preflighter is a [Sink] that examines the target before the first write of
// a load, for credentials or required columns. Write must not depend on it,
// since a worker on another machine does not call it.
type Preflighter interface {
	// Preflight may read the planned records. An error stops the load.
	Preflight(ctx context.Context, planned iter.Seq2[*Result, error]) error
}

// A BatchSink is a [Sink] that writes several records faster than one by one.
type BatchSink interface {
	// WriteBatch writes all the items or none, and returns their receipts in
	// order. After an error the engine splits the batch, so that one bad record
	// fails alone.
	WriteBatch(ctx context.Context, items []*Item) ([]Receipt, error)
}

// A Verifier is a [Sink] that can read a record back. Records of other sinks
// stay "loaded, unverified".
type Verifier interface {
	// Verify checks that the target holds what item.Previous describes. Its
	// error wraps [io/fs.ErrNotExist] if the record is missing, and [ErrChanged]
	// if it differs. It is called concurrently.
	Verify(ctx context.Context, item *Item) error
}

// An Undoer is a [Sink] that can take a record out of the target again.
type Undoer interface {
	// Undo removes what the receipt describes, and succeeds if that is gone
	// already. If someone has changed it since, Undo leaves it and returns
	// [ErrChanged]. It must not take along another record, such as a child that
	// was spared. It is called concurrently, and never for an adopted record.
	Undo(ctx context.Context, receipt Receipt) error
}

// A BatchUndoer is an [Undoer] that removes several records faster than one by one.
type BatchUndoer interface {
	Undoer
	// UndoBatch is Undo for all the receipts or none. After an error the engine
	// splits the batch, so that one changed record is spared alone.
	UndoBatch(ctx context.Context, receipts []Receipt) error
}
