package connector

import (
	"context"
	"errors"
	"io/fs"
	"iter"

	"github.com/waybill/waybill/etl"
)

// probed yields the files that Keys names, as a listing would.
func (f Files) probed(ctx context.Context, prefix string) iter.Seq2[etl.Object, error] {
	named := func(ctx context.Context) iter.Seq2[*etl.Object, error] { return f.named(ctx, prefix) }
	return func(yield func(etl.Object, error) bool) {
		for object, err := range inOrder(ctx, f.Store, named, f.probe) {
			if err != nil {
				yield(etl.Object{}, err)
				return
			}
			if object != nil && !yield(*object, nil) {
				return
			}
		}
	}
}

// named yields each key once. Bad rows are the business of their own entity.
func (f Files) named(ctx context.Context, prefix string) iter.Seq2[*etl.Object, error] {
	return func(yield func(*etl.Object, error) bool) {
		seen := map[string]bool{prefix: true} // an empty ID names no file
		for r, err := range f.Keys.Records(ctx) {
			if _, ok := etl.OutcomeOf(err); !ok {
				yield(nil, err)
				return
			}
			if err != nil || seen[prefix+r.ID] {
				continue
			}
			key := prefix + r.ID
			seen[key] = true
			if !yield(&etl.Object{Key: key, Size: etl.UnknownSize}, nil) {
				return
			}
		}
	}
}

// probe describes the object, and returns nil if there is none.
func (f Files) probe(ctx context.Context, named *etl.Object) (*etl.Object, error) {
	switch object, err := f.stat(ctx, named.Key); {
	case err == nil:
		return &object, nil
	case endsExtraction(err):
		return nil, err
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	default:
		named.Problem = err.Error()
		return named, nil
	}
}
