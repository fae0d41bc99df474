package etl

import (
	"context"
	"fmt"
	"io"
	"iter"
)

// A Sink writes records to a target, one at a time. The engine adds retries,
// concurrency and bookkeeping. A sink can do more by being a [Checker],
// [Claimer], [Prober], [Preflighter], [Repeater], [BatchSink], [Verifier],
// [Undoer], [BatchUndoer] or [ObjectSink].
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

// An ObjectSink is a [Sink] that turns each record into files in a store. Its
// Write method is a call of [WriteObjects]. The engine finds clashing keys
// during transform, and repeats, verifies and undoes its writes.
type ObjectSink interface {
	Sink
	// Target returns the store, which must be a [WritableStore].
	Target() Store
	// Files returns the record's files in the order of writing. It does no
	// I/O, and gives the same answer for the same record. An error rejects it.
	Files(r *Record) ([]File, error)
}

// A File is one object that an [ObjectSink] wants in its store.
type File struct {
	Key string
	// Content refers to the bytes. If it is nil, they are in Data.
	Content *Content
	Data    []byte
	// MediaType is the type to store. If empty, the source's is kept.
	MediaType string
	// Metadata goes to stores that keep any; see [PutOptions]. Without a
	// MediaType, a server-side copy keeps the source's headers as they are, since
	// adding to them would double the requests.
	Metadata map[string]string

	export *export // makes the bytes, if the file is one
}

// Placed is the receipt for one object.
type Placed struct {
	Key     string `json:"key"`
	Size    int64  `json:"size"`
	Version string `json:"version,omitempty"`
	// SHA256 is the hash of the bytes in hex. It is empty after a server-side
	// copy, in which no byte passes through the program.
	SHA256   string   `json:"sha256,omitempty"`
	Evidence Evidence `json:"evidence,omitempty"`
	// MediaType is the type that the sink asked for, if any.
	MediaType string `json:"mediaType,omitempty"`
	// From is the source file, if the bytes came from one.
	From *Content `json:"from,omitempty"`
	// Adopted is set if the same bytes were there already. They are never removed.
	Adopted bool `json:"adopted,omitempty"`
	// Replaced is set if the operator had us overwrite someone else's bytes,
	// which a rollback cannot bring back.
	Replaced bool `json:"replaced,omitempty"`
}
