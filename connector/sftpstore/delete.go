package sftpstore

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

// Delete implements [etl.WritableStore]. It also removes the folders that it
// leaves empty, but never the store's own.
func (s *Store) Delete(ctx context.Context, key string) error {
	name, err := s.path(key)
	if err == nil {
		_, err = call(ctx, s.pool, func(on *session) (struct{}, error) {
			info, err := on.Lstat(name) // Remove would take an empty folder too
			if err == nil && !info.IsDir() {
				if err = on.Remove(name); err == nil {
					s.removeEmpty(on, path.Dir(key))
				}
			}
			return struct{}{}, s.orAbsent(on, key, err)
		})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s.fail("delete", key, err)
	}
	return nil
}

// removeEmpty removes folder and those above it, as far as they are empty.
func (s *Store) removeEmpty(on *session, folder string) {
	for ; folder != "."; folder = path.Dir(folder) {
		name := path.Join(s.dir, folder)
		// Some servers would remove a link to a folder, whatever that holds.
		if info, err := on.Lstat(name); err != nil || !info.IsDir() || on.RemoveDirectory(name) != nil {
			return
		}
	}
}

// Sweep implements [etl.Sweeper].
func (s *Store) Sweep(ctx context.Context, keys []string) error {
	folders, ctx := errgroup.WithContext(ctx)
	folders.SetLimit(nextFolders)
	for folder, temps := range filekey.TempsByFolder(keys) {
		folders.Go(func() error {
			if err := s.sweep(ctx, folder, temps); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return s.fail("sweep", folder, err)
			}
			return nil
		})
	}
	return folders.Wait()
}

func (s *Store) sweep(ctx context.Context, folder string, temps filekey.Temps) error {
	infos, err := s.readDir(ctx, folder)
	for i := 0; i < len(infos) && err == nil; i++ {
		if name := infos[i].Name(); temps.Has(name) {
			err = etl.Retry(ctx, func(ctx context.Context) error { return s.Delete(ctx, path.Join(folder, name)) })
		}
	}
	return err
}

// removeStrays removes the temporary files of writes whose connection broke.
// The engine sweeps only after a crash, not after a write that it repeated.
func (s *Store) removeStrays(on *session) {
	for temp := range s.strays.Range {
		if _, ours := s.strays.LoadAndDelete(temp); ours && isBroken(on.Remove(temp.(string))) {
			s.strays.Store(temp, nil)
			return
		}
	}
}
