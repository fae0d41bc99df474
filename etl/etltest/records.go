// Package etltest lets a team test its migration with go test. Everything runs
// through the real engine, in a temporary work folder.
//
// [Transform] tries rules on literal records, [Run] runs a whole migration, and
// [Golden] compares what either gives with a file that the team has reviewed.
package etltest

import (
	"context"
	"fmt"

	"github.com/waybill/waybill/etl"
)

// Record returns a record with the given fields, each a name and then a text.
// A name that is repeated gets several values. Record panics if the last name
// has no text.
func Record(id string, fields ...string) *etl.Record {
	if len(fields)%2 != 0 {
		panic(fmt.Sprintf("etltest.Record: the field %q of record %q has no text", fields[len(fields)-1], id))
	}
	r := &etl.Record{ID: id}
	for i := 0; i < len(fields); i += 2 {
		r.Add(fields[i], etl.Text(fields[i+1]))
	}
	return r
}

// Source returns a source that yields copies of the records. If they have
// contents to load, declare the store with [etl.WithStores].
func Source(records ...*etl.Record) etl.Source {
	return etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) error {
		for _, r := range records {
			if err := emit(r.Clone()); err != nil {
				return err
			}
		}
		return nil
	})
}
