package s3store

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/waybill/waybill/etl"
)

// putSpooled reads body to its end before the first request. A Snowball deletes
// an object when an upload to its key begins, and a body of unknown size may yet
// be given up, as an export is that turns out not to have changed.
func (s *Store) putSpooled(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (etl.Object, etl.Evidence, error) {
	file, err := os.CreateTemp("", "waybill-*")
	if err != nil {
		return etl.Object{}, "", fmt.Errorf("write %q in %s: %w", key, s.Location(), err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if opts.Size, err = io.Copy(file, body); err != nil {
		return etl.Object{}, "", err
	}
	return s.Put(ctx, key, io.NewSectionReader(file, 0, opts.Size), opts)
}
