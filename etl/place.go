package etl

import (
	"context"
	"errors"
)

type slot struct{}

// WriteObjects writes an item's files to the sink's store.
func WriteObjects(context.Context, ObjectSink, *Item) (Receipt, error) {
	return Receipt{}, errors.ErrUnsupported
}
