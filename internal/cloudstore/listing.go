package cloudstore

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"strings"

	"github.com/waybill/waybill/etl"
)

// A Pager fetches the page of a listing at token, which is empty for the first.
// Its objects have their full keys, and next is empty after the last page.
type Pager func(ctx context.Context, token string) (objects []etl.Object, next string, err error)

// List yields the objects of every page, with keys relative to folder. It
// retries each page, and a denied listing is fatal.
func List(ctx context.Context, folder string, page Pager) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) {
		for token := ""; ; {
			var objects []etl.Object
			var next string
			err := etl.Retry(ctx, func(ctx context.Context) (err error) {
				objects, next, err = page(ctx, token)
				return err
			})
			switch {
			case errors.Is(err, fs.ErrPermission):
				err = etl.Fatal(err)
			case errors.Is(err, fs.ErrNotExist): // which would pass for a folder that is yet to be made
				err = etl.Fatal(errors.New(err.Error() + "; check the endpoint"))
			case err == nil && next != "" && next == token:
				err = errors.New("the server cuts the listing short and cannot continue it; list a narrower prefix")
			}
			if err != nil {
				yield(etl.Object{}, err)
				return
			}
			for _, object := range objects {
				object.Key = strings.TrimPrefix(object.Key, folder)
				if isRoot := object.Key == "" && object.Folder; !isRoot && !yield(object, nil) {
					return
				}
			}
			if token = next; token == "" {
				return
			}
		}
	}
}
