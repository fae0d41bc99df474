package etl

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
