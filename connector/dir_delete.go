package connector

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

// Delete implements [etl.WritableStore]. It also removes the folders that it
// leaves empty, but never the Dir itself.
func (d Dir) Delete(ctx context.Context, key string) error {
	root, err := d.rootFor(ctx, key)
	if err == nil {
		defer release(root)
		err = removeFile(root, key)
	}
	if err != nil && (!isAbsent(err) || etl.IsFatal(err)) {
		return d.fail("delete", key, err)
	}
	return nil
}

// Sweep implements [etl.Sweeper].
func (d Dir) Sweep(ctx context.Context, keys []string) error {
	root, err := d.root(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return d.fail("sweep", ".", err)
	}
	defer release(root)
	for folder, temps := range filekey.TempsByFolder(keys) {
		names, err := namesIn(root, folder)
		if err != nil && !isAbsent(err) {
			return d.fail("sweep", folder, err)
		}
		for _, name := range names {
			if !temps.Has(name) {
				continue
			}
			if err := removeFile(root, path.Join(folder, name)); err != nil && !isAbsent(err) {
				return d.fail("sweep", folder, err)
			}
		}
	}
	return nil
}

func removeFile(root *os.Root, key string) error {
	if info, err := root.Lstat(key); err != nil || info.IsDir() {
		return err
	}
	if err := root.Remove(key); err != nil {
		return err
	}
	removeEmpty(root, path.Dir(key))
	return nil
}

// removeEmpty removes folder and those above it, as far as they are empty.
func removeEmpty(root *os.Root, folder string) {
	for ; folder != "."; folder = path.Dir(folder) {
		if err := removeFolder(root, folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}
