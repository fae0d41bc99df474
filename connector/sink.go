package connector

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Sink writes each record's content to a store, under the record's path.
// It hashes what it writes, and never overwrites an object that is not ours.
type Sink struct {
	// Store is the target. It must be an [etl.WritableStore].
	Store etl.Store
}

// Location implements [etl.Sink].
func (s Sink) Location() string { return s.Store.Location() }

// Target implements [etl.ObjectSink].
func (s Sink) Target() etl.Store { return s.Store }

// Write implements [etl.Sink].
func (s Sink) Write(ctx context.Context, item *etl.Item) (etl.Receipt, error) {
	return etl.WriteObjects(ctx, s, item)
}

// Files implements [etl.ObjectSink].
func (s Sink) Files(r *etl.Record) ([]etl.File, error) {
	if len(r.Contents) != 1 {
		return nil, fmt.Errorf("the record has %d contents, and its path can name only one", len(r.Contents))
	}
	if len(r.Path) == 0 {
		return nil, errors.New("the record has no path; a rule must give it one")
	}
	for _, name := range r.Path {
		if strings.Contains(name, "/") {
			return nil, fmt.Errorf("the name %q holds a slash, which the target would take for a folder", name)
		}
	}
	c := &r.Contents[0]
	return []etl.File{{
		Key: strings.Join(r.Path, "/"), Content: c, MediaType: c.MediaType,
		Metadata: map[string]string{"legacy_id": url.PathEscape(r.ID)},
	}}, nil
}
