package connector

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Sink writes each record's contents to a store, and then its sidecar, so that
// a sidecar means a whole document. It hashes what it writes, and never
// overwrites an object that is not ours.
//
// A record with a path is written there, under exactly those names. Any other
// record is named after its ID, with an extension from each content's file name
// or else its media type:
//
//	                    ID 7            Path /2021/a.pdf
//	the first content   7.pdf           2021/a.pdf
//	the second          7~2.pdf         2021/a.pdf~2.pdf
//	the sidecar         7.xml           2021/a.pdf.xml
//
// A content that would get the sidecar's extension becomes 7.content.xml. For a
// record without contents, a path that ends in that extension is the sidecar's key.
//
// In a name that comes from an ID, Pattern or Name, whatever some store cannot
// hold is percent-encoded: "a/b" becomes a%2Fb. A name of over 200 bytes is cut,
// and ends in a hash. So distinct IDs get distinct keys, the same in every run
// and target. If IDs differ only in letter case and the target ignores that,
// transform rejects the clash; the Pattern "{.ID}-{.Hash}" keeps them apart.
//
// Where a store keeps metadata, each object has the record's ID under
// "legacy_id", percent-encoded, and cut in the same way at 1,024 bytes.
type Sink struct {
	// Store is the target. It must be an [etl.WritableStore].
	Store etl.Store
	// Sidecar, if set, describes each record in a file of its own. A record
	// then needs no content.
	Sidecar SidecarFormat
	// Pattern, if set, names every record's files, whatever its path. It has no
	// extension, and slashes between folders, as in "{country}/{.ID}". In braces
	// stands the name of a field, .ID, or .Hash: 8 hex digits made from the ID.
	// It suits names that only programs read, as it makes any value fit. For
	// names that must be exact, set the path with a rule.
	Pattern string
	// Name is Pattern as a function. It does no I/O, and gives the same answer
	// for the same record. Set at most one of the two.
	Name func(r *etl.Record) (etl.Path, error)
	// AllowEmpty lets a record count as loaded though it has neither a content
	// nor a sidecar, for an entity whose metadata goes to an export.
	AllowEmpty bool
}

// maxLegacyID leaves half of the 2 KB that S3 allows for an object's metadata.
const maxLegacyID = 1024

// Location implements [etl.Sink].
func (s Sink) Location() string {
	if s.Store == nil {
		return ""
	}
	return s.Store.Location()
}

// Target implements [etl.ObjectSink].
func (s Sink) Target() etl.Store { return s.Store }

// Write implements [etl.Sink].
func (s Sink) Write(ctx context.Context, item *etl.Item) (etl.Receipt, error) {
	return etl.WriteObjects(ctx, s, item)
}

// Files implements [etl.ObjectSink]: the record's contents in order, and then
// its sidecar.
func (s Sink) Files(r *etl.Record) ([]etl.File, error) {
	var sidecarExt, sidecarType string
	if s.Sidecar != nil {
		sidecarExt, sidecarType = s.Sidecar.FileType()
	} else if len(r.Contents) == 0 && !s.AllowEmpty {
		return nil, errors.New("the record has no content and the sink no Sidecar, so there is nothing to write; attach a file, or exclude the record")
	}
	at, err := s.place(r)
	if err != nil {
		return nil, err
	}
	metadata := map[string]string{"legacy_id": shorten(url.PathEscape(r.ID), maxLegacyID)}
	files := make([]etl.File, len(r.Contents), len(r.Contents)+1)
	names := make([]string, len(r.Contents))
	for i := range r.Contents {
		c := &r.Contents[i]
		names[i] = at.contentName(i, *c, sidecarExt)
		files[i] = etl.File{Key: at.folder + names[i], Content: c, MediaType: c.MediaType, Metadata: metadata}
	}
	if s.Sidecar == nil {
		return files, nil
	}
	data, err := s.Sidecar.Marshal(describedAs(r, names))
	if err != nil {
		return nil, err
	}
	key := at.folder + at.stem
	if !at.exact || len(r.Contents) > 0 || !strings.HasSuffix(key, sidecarExt) {
		key += sidecarExt
	}
	return append(files, etl.File{Key: key, Data: data, MediaType: sidecarType, Metadata: metadata}), nil
}
