package connector

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/waybill/waybill/etl"
)

// FS returns fsys as a read-only store, such as an embedded sample or a zip
// file. Its location is "fs:" and the name, which must tell it from the other
// file systems of the migration.
//
// A file without a time of modification, as in an [embed.FS], has a hash of
// its bytes as its version, and is read whenever it is listed or described.
func FS(name string, fsys fs.FS) etl.Store { return &fsStore{"fs:" + name, fsys} }

type fsStore struct {
	location string
	fsys     fs.FS
}

func (s *fsStore) Location() string { return s.location }

func (s *fsStore) Stat(ctx context.Context, key string) (etl.Object, error) {
	if err := ctx.Err(); err != nil {
		return etl.Object{}, err
	}
	if !fs.ValidPath(key) {
		return etl.Object{}, s.fail("read", key, fs.ErrNotExist)
	}
	info, err := fs.Stat(s.fsys, key)
	if isAbsent(err) {
		err = fs.ErrNotExist
	} else if err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		return etl.Object{}, s.fail("read", key, err)
	}
	return s.versioned(fileObject(key, info))
}

// versioned gives an object without a time the hash of its bytes as its version.
func (s *fsStore) versioned(object etl.Object) (etl.Object, error) {
	if !object.Modified.IsZero() || object.Problem != "" {
		return object, nil
	}
	file, err := s.fsys.Open(object.Key)
	if err != nil {
		return etl.Object{}, s.fail("read", object.Key, err)
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return etl.Object{}, s.fail("read", object.Key, err)
	}
	object.Version = hex.EncodeToString(hash.Sum(nil)[:16])
	return object, nil
}

func (s *fsStore) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	object, err := s.Stat(ctx, key)
	if err != nil {
		return nil, etl.Object{}, err
	}
	file, err := s.fsys.Open(key)
	if err != nil {
		return nil, etl.Object{}, s.fail("read", key, err)
	}
	if seeker, ok := file.(io.Seeker); ok {
		_, err = seeker.Seek(offset, io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, file, offset)
	}
	if err != nil {
		file.Close()
		return nil, etl.Object{}, s.fail("read", key, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{contextReader{ctx, file}, file}, object, nil
}

func (s *fsStore) List(ctx context.Context, prefix string) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) {
		folder, _, _ := splitPrefix(prefix)
		if folder != "" && !fs.ValidPath(folder[:len(folder)-1]) {
			return
		}
		top := path.Clean(folder)
		err := fs.WalkDir(s.fsys, top, func(key string, entry fs.DirEntry, err error) error {
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case key == top && key != "." && isAbsent(err):
				return nil
			case err != nil:
				return s.fail("list", key, err)
			case key != top && entry.IsDir() && !strings.HasPrefix(key, prefix):
				return fs.SkipDir
			case entry.IsDir() || !strings.HasPrefix(key, prefix):
				return nil
			}
			info, err := entry.Info()
			if err != nil {
				return s.fail("list", key, err)
			}
			object, err := s.versioned(listedObject(key, info, func() (fs.FileInfo, error) { return fs.Stat(s.fsys, key) }))
			if err == nil && !yield(object, nil) {
				return fs.SkipAll
			}
			return err
		})
		if err != nil {
			yield(etl.Object{}, err)
		}
	}
}

func (s *fsStore) fail(verb, key string, err error) error {
	return fmt.Errorf("%s %q in %s: %w", verb, key, s.location, cause(err))
}
