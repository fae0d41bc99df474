package aem

import (
	"context"
	"encoding/csv"
	"io"

	"github.com/waybill/waybill/connector/aem/internal/tags"
	"github.com/waybill/waybill/etl"
)

// TagCSV exports a tree of tags for Tag Maker, of ACS AEM Tools. Each row is the
// path to one tag, from its namespace down:
//
//	Products {{products}}
//	Products {{products}},"Food, fresh {{food-fresh}}"
//
// The entity needs the rules hierarchy.Flatten and hierarchy.Rewrite, with
// [TagName] as Clean. Each root becomes a namespace, and tags that only a rule's
// target names are written too. Line breaks and runs of spaces in a title become
// one space. A title with "{{" or a control character rejects its tag, and all
// below it, during transform.
type TagCSV struct {
	Store etl.Store
	Key   string
}

// Target implements [etl.Exporter].
func (c TagCSV) Target() (etl.Store, string) { return c.Store, c.Key }

// Check implements [etl.Checker].
func (TagCSV) Check(r *etl.Record) error { return tags.Check(r) }

// Export implements [etl.Exporter].
func (TagCSV) Export(_ context.Context, w io.Writer, rows etl.Rows) error {
	root, err := tags.Gather(rows)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w)
	for path := range root.Walk() {
		if err := out.Write(tags.Row(path)); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
