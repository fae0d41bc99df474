package etl

import (
	"context"
	"io"
	"iter"
	"time"
)

// A Store holds objects under keys: a folder, a bucket, a server. Keys use "/"
// and are taken as they are, never cleaned or unescaped. Methods are called
// concurrently and make one attempt each, as the engine does the retrying.
//
// A store can do more by being a [WritableStore], [Copier], [Sweeper],
// [Syncer] or [Describer].
type Store interface {
	// Location identifies the store. It is the same for the same place however
	// that was spelled, holds no secret, and needs no request to a server.
	Location() string
	// Stat describes one object. Its error wraps [io/fs.ErrNotExist] only if
	// the object is certainly absent.
	Stat(ctx context.Context, key string) (Object, error)
	// Open reads an object's stored bytes from offset on, and describes the
	// whole object as it is at that moment. Cancelling ctx ends a blocked Read.
	Open(ctx context.Context, key string, offset int64) (io.ReadCloser, Object, error)
	// List yields every object whose key starts with prefix, in an order that
	// is the same each time. A listing that cannot be finished ends in an error:
	// [io/fs.ErrNotExist] if the store's folder has not been made, and
	// [errors.ErrUnsupported] if the store cannot list at all.
	List(ctx context.Context, prefix string) iter.Seq2[Object, error]
}

// An Object describes what a [Store] holds under one key.
type Object struct {
	Key string
	// Size is the length in bytes, or [UnknownSize].
	Size     int64
	Modified time.Time
	// Version changes when the bytes do, as far as the store can tell, and is
	// the same text from every method. It proves nothing about the bytes.
	// A [WritableStore] always gives one.
	Version string
	// MediaType, Encoding (the Content-Encoding) and Metadata are set by Stat
	// and Open if the store keeps them. Metadata keys are in lower case.
	MediaType string
	Encoding  string
	Metadata  map[string]string
	// Folder is set in a listing for an object that stands for a folder.
	Folder bool
	// Problem says why a listed object cannot be read, such as that it is
	// archived and needs a restore.
	Problem string
}

// Content returns a reference to this version of the object in store.
func (o Object) Content(store Store) Content {
	return Content{Store: store.Location(), Key: o.Key, Size: o.Size, Version: o.Version, MediaType: o.MediaType}
}

// A WritableStore is a [Store] that can be a target.
type WritableStore interface {
	Store
	// Put stores body under key, and describes the new object. The key never
	// shows a part of the bytes: if reading body fails, nothing is left.
	// If the key holds anything but opts.Replace, the error wraps
	// [io/fs.ErrExist]. The evidence is [EvidenceService] only if the service
	// confirmed a checksum of the bytes.
	Put(ctx context.Context, key string, body io.Reader, opts PutOptions) (Object, Evidence, error)
	// Delete removes an object, and succeeds if it is absent.
	Delete(ctx context.Context, key string) error
}

// PutOptions describe an object to be written.
type PutOptions struct {
	// Size is the length of the body, or [UnknownSize].
	Size int64
	// Replace is the version of the object to replace. If it is empty, the key
	// must be free.
	Replace string
	// MediaType, Encoding and Metadata are for stores that keep them. Metadata
	// is small, with keys such as "legacy_id" and values in printable ASCII.
	MediaType string
	Encoding  string
	Metadata  map[string]string
}

// A Copier is a [WritableStore] that can copy without the bytes passing
// through this machine.
type Copier interface {
	// Copy is Put for the version src.Version of an object in from, whose headers
	// it keeps unless opts sets them. Its error wraps [ErrChanged] if the source
	// has another version. If this store cannot copy from that one, Copy returns
	// [errors.ErrUnsupported], and the engine streams the bytes.
	Copy(ctx context.Context, key string, from Store, src Content, opts PutOptions) (Object, error)
}

// A Sweeper is a [WritableStore] in which a killed Put leaves something behind.
type Sweeper interface {
	// Sweep removes the temporary files or unfinished uploads of these keys.
	Sweep(ctx context.Context, keys []string) error
}

// A Syncer is a [WritableStore] whose writes are not durable at once.
type Syncer interface {
	// Sync makes all earlier writes durable. The engine calls it before it
	// records a group of receipts.
	Sync(ctx context.Context) error
}

// A Describer is a [Store] or a [Sink] that differs from the zero [Traits].
type Describer interface {
	Traits() Traits
}

// Traits are what the engine must know of a place without asking it.
type Traits struct {
	// CheckKey returns why the store cannot hold a key. It does no I/O.
	CheckKey func(key string) error
	// FoldsNames is set if keys that differ in letter case or Unicode form
	// name the same object.
	FoldsNames bool
	// HasFolders is set if "a" and "a/b" cannot both be objects.
	HasFolders bool
	// Concurrency is how many calls at once suit the place. Zero means 256 for
	// a store and 8 for a sink.
	Concurrency int
}

// Evidence says how much is known about the bytes of a loaded object.
type Evidence string

// The kinds of evidence, from the weakest to the strongest.
const (
	// EvidenceSize means that only the length is known.
	EvidenceSize Evidence = "size"
	// EvidenceService means that the store confirmed our checksum, or itself
	// copied the pinned version of the source.
	EvidenceService Evidence = "service"
	// EvidenceReadback means that the bytes were read again and hashed.
	EvidenceReadback Evidence = "readback"
)

func traitsOf(place interface{ Location() string }) Traits {
	if d, ok := place.(Describer); ok {
		return d.Traits()
	}
	return Traits{}
}
