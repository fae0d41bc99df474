package connector

import "github.com/waybill/waybill/etl"

// A SidecarFormat spells a record's metadata as a file, which a [Sink] puts
// beside the record's contents. Package sidecar has one for XML punnets.
type SidecarFormat interface {
	// FileType returns the sidecar's extension and media type, such as ".xml"
	// and "application/xml".
	FileType() (extension, mediaType string)
	// Marshal returns the sidecar of r, the same bytes for the same record.
	// Each content's Key is the name of its file beside the sidecar, and its
	// Name the one that people know. An error rejects the record during
	// transform, so it should name the field at fault.
	Marshal(r *etl.Record) ([]byte, error)
}

// describedAs returns r as its sidecar sees it: the contents have the given
// names, and nothing says where they came from or where they go.
func describedAs(r *etl.Record, names []string) *etl.Record {
	view := r.Clone()
	view.Origin = etl.Origin{}
	for i := range view.Contents {
		c := &view.Contents[i]
		c.Name = fileName(*c)
		c.Store, c.Key, c.Version = "", names[i], ""
	}
	return view
}
