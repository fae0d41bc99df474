// Package sidecar writes and reads XML punnets: files that hold a document's
// metadata beside its bytes, as 4711.xml beside 4711.pdf. The format follows
// the published examples of Fast2, a migration tool.
//
// [Punnet] makes a connector.Sink write them, and [Source] reads them back.
// [Marshal] and [Unmarshal] are the codec alone.
package sidecar

import "github.com/waybill/waybill/etl"

// MaxSize is the most bytes in a punnet, for writing and for reading. A punnet
// may also nest 64 deep, and hold 1,000 documents with 20,000 fields in all.
const MaxSize = 8 << 20

const (
	// maxDepth is how deep elements can nest, and how deep a folder can lie.
	maxDepth = 64
	// maxDocuments bounds the documents, which are usually versions of one.
	maxDocuments = 1000
	// maxFields bounds the fields of all its documents together.
	maxFields = 20_000
)

const (
	namespace = "http://www.arondor.com/xml/document"
	extension = ".xml"
	// nameField is the data item in which Fast2 looks for a content's file name.
	nameField = "name"
)

// The properties of a content that have a meaning here.
const (
	propertyHash  = "hash" // SHA-256 or MD5 in hex, told apart by length
	propertyMD5   = "md5"  // if "hash" is taken by the SHA-256
	propertySize  = "size"
	propertyName  = "fileName"  // the name that people know, if the file has another
	propertyAdded = "addedData" // the data item that was no field of the record
)

// Punnet is the connector.SidecarFormat of XML punnets.
type Punnet struct{}

// FileType returns ".xml" and "application/xml".
func (Punnet) FileType() (ext, mediaType string) { return extension, "application/xml" }

// Marshal calls [Marshal].
func (Punnet) Marshal(r *etl.Record) ([]byte, error) { return Marshal(r) }
