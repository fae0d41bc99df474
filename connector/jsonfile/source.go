// Package jsonfile reads records from JSON in any [etl.Store]: an array, an
// array inside an object, or one object a line.
package jsonfile

import (
	"context"
	"iter"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/nested"
	"github.com/waybill/waybill/internal/tabular"
	"github.com/waybill/waybill/internal/textio"
)

// A Source yields a record for each object. Values are text, and numbers keep
// the digits that the file has. A null is a field without values.
//
// Nested members get dotted names, such as "owner.name". An array of plain
// values is one field with several values. The items of any other array are
// numbered from 1, as in "files.2.size".
//
// In a file of one object a line, a broken line is rejected and the rest are
// read. A record may take 16 MiB, be nested 64 deep, and have 100,000 values
// in 16,384 fields.
type Source struct {
	// Store and Key name the file. For a local path, connector.File gives both.
	Store etl.Store
	Key   string
	// ID names the field that identifies a record. If it is empty, the ID is
	// the record's number, from 1.
	ID string
	// Path leads to the array of records, such as "data.items", and "." is the
	// top of the file. If it is empty, the records are at the top, or in the one
	// array that an outer object plainly wraps.
	Path string
	// Encoding is a name such as "windows-1252". If it is empty, the file must
	// be UTF-8 or have a byte-order mark.
	Encoding string
}

// Records implements [etl.Source].
func (s Source) Records(ctx context.Context) iter.Seq2[*etl.Record, error] {
	return tabular.Records(ctx, func(emit tabular.Emit) error {
		file, err := textio.Open(ctx, s.Store, s.Key, s.Encoding)
		if err != nil {
			return err
		}
		defer file.Close()
		head, text, err := textio.Peek(file, tabular.SampleSize)
		if err != nil {
			return err
		}
		r := &reader{ctx: ctx, emit: emit, records: nested.Flattener{File: s.Key, ID: s.ID}}
		switch {
		case s.Path == "" && isLines(head):
			err = r.readLines(text)
		case s.Path == "":
			var path []string
			if path, err = s.findPath(head); err == nil {
				r.guessed = true
				err = r.readValues(text, path)
			}
		default:
			err = r.readValues(text, strings.FieldsFunc(s.Path, func(r rune) bool { return r == '.' }))
		}
		if err == nil && r.records.Count == 0 {
			etl.Warn(ctx, "%s has no records", s.Key)
		}
		return err
	})
}
