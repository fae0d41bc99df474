// Package sftpstore reads and writes files on an SFTP server.
//
// Many files share a few connections, which are dialled at first use and again
// after they break or stall. The server's host key is always checked. A refused
// login or host key is [etl.Fatal], and is never tried a second time.
package sftpstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pkg/sftp"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

// A Store is a folder on an SFTP server as an [etl.WritableStore].
//
// A file's version is its size and its time of modification, which SFTP gives
// in whole seconds. A link to a file reads as that file, wherever it lies.
type Store struct {
	location, dir string
	pool          *pool
	// Readers and writers are counted apart, so that a copy within the store
	// cannot wait for itself.
	readers, writers handles
	transfers        atomic.Int32 // files whose bytes are on the move

	naming [1024]sync.Mutex // by a hash of the key; see commit
	strays sync.Map         // temporary files that a broken connection left
}

// New returns a store that connects when it is first used.
func New(config Config) *Store {
	if rest, ok := strings.CutPrefix(config.Dir+"/", "~/"); ok {
		config.Dir = strings.TrimLeft(rest, "/")
	}
	s := &Store{location: config.location(), dir: path.Clean(config.Dir), pool: &pool{cfg: config}}
	if config.Client != nil {
		s.pool.sessions = []*session{{Client: config.Client}}
	}
	return s
}

// Location implements [etl.Store].
func (s *Store) Location() string { return s.location }

// Traits implements [etl.Describer].
func (s *Store) Traits() etl.Traits {
	return etl.Traits{CheckKey: filekey.Check, HasFolders: true, FoldsNames: s.pool.cfg.FoldsNames}
}

// Close ends the store's connections, and with them any call in flight.
func (s *Store) Close() error {
	s.pool.close()
	return nil
}

// Stat implements [etl.Store].
func (s *Store) Stat(ctx context.Context, key string) (etl.Object, error) {
	name, err := s.path(key)
	if err != nil {
		return etl.Object{}, s.fail("read", key, err)
	}
	info, err := call(ctx, s.pool, func(on *session) (fs.FileInfo, error) {
		info, err := on.Stat(name)
		return info, s.orAbsent(on, key, err)
	})
	if err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		return etl.Object{}, s.fail("read", key, err)
	}
	return describe(key, info), nil
}

// path returns the server's name for key.
func (s *Store) path(key string) (string, error) {
	if err := filekey.CheckPath(key); err != nil {
		return "", fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return path.Join(s.dir, key), nil
}

// orAbsent looks into a vague refusal, which is how some servers say that a
// name is too long, or lies below a file.
func (s *Store) orAbsent(on *session, key string, err error) error {
	if _, refused := errors.AsType[*sftp.StatusError](err); refused && (filekey.Check(key) != nil || s.fileAbove(on, key) != "") {
		return fs.ErrNotExist
	}
	return err
}

// fileAbove returns the key of the file, if any, that has the name of one of key's folders.
func (s *Store) fileAbove(on *session, key string) string {
	for folder := path.Dir(key); folder != "."; folder = path.Dir(folder) {
		if info, err := on.Stat(path.Join(s.dir, folder)); err == nil {
			if info.IsDir() {
				break
			}
			return folder
		}
	}
	return ""
}

func checkRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("%w: it is a folder", fs.ErrNotExist)
	case !info.Mode().IsRegular():
		return errors.New("it is a device, a pipe or a socket, not a file")
	}
	return nil
}

func describe(key string, info fs.FileInfo) etl.Object {
	return etl.Object{Key: key, Size: info.Size(), Modified: info.ModTime().UTC(), Version: version(info)}
}

func version(info fs.FileInfo) string {
	return strconv.FormatInt(info.Size(), 10) + "-" + strconv.FormatInt(info.ModTime().Unix(), 10)
}

// fail says what went wrong with a key. A fatal error concerns no one key.
func (s *Store) fail(verb, key string, err error) error {
	if etl.IsFatal(err) {
		return fmt.Errorf("%s: %w", s.location, err)
	}
	return fmt.Errorf("%s %q in %s: %w", verb, key, s.location, err)
}
