package sftpstore

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/pkg/sftp"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

// folderAttempts is how often a write makes its folder, which a Delete can
// remove for as long as it is empty.
const folderAttempts = 5

// Put implements [etl.WritableStore]. It writes a temporary file beside the
// key, has the server flush it where that is offered, and then renames it.
// If a folder has the key's name, or a file that of one of its folders, the
// error wraps [etl.ErrConflict].
func (s *Store) Put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (etl.Object, etl.Evidence, error) {
	var info fs.FileInfo
	err := filekey.Check(key)
	if err == nil {
		err = s.writers.with(ctx, func(done func()) (err error) {
			info, err = s.put(ctx, key, body, opts, done)
			return err
		})
	}
	if err != nil {
		return etl.Object{}, "", s.fail("write", key, err)
	}
	return describe(key, info), etl.EvidenceSize, nil
}

// put feeds an upload through a pipe, so that body is never read after it returns.
func (s *Store) put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions, done func()) (fs.FileInfo, error) {
	on, err := s.pool.get(ctx)
	if err != nil {
		done()
		return nil, err
	}
	defer on.release()
	defer on.attend(ctx)()
	name := path.Join(s.dir, key)
	u := &upload{ctx: ctx, store: s, on: on, key: key, name: name, temp: path.Join(path.Dir(name), filekey.Temp(key)), opts: opts}
	source, feed := io.Pipe()
	defer context.AfterFunc(ctx, func() { feed.CloseWithError(context.Canceled) })()
	created := make(chan answer[*sftp.File], 1)
	finished := ask(func() (fs.FileInfo, error) {
		defer done()
		defer source.Close()
		s.removeStrays(on)
		file, err := u.create()
		if created <- (answer[*sftp.File]{file, err}); err != nil {
			return nil, err
		}
		return u.finish(file, source)
	})
	if _, err := await(ctx, on, created); err != nil {
		feed.CloseWithError(context.Canceled)
		return nil, err
	}
	bodyErr := pour(feed, body)
	info, err := await(ctx, on, finished)
	if bodyErr != nil {
		return nil, bodyErr
	}
	return info, err
}

// pour copies body into feed and closes that. It returns only body's own error.
func pour(feed *io.PipeWriter, body io.Reader) error {
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	for {
		n, err := body.Read(chunk[:])
		if _, err := feed.Write(chunk[:n]); err != nil {
			return nil
		}
		if err == io.EOF {
			return feed.Close()
		}
		if err != nil {
			// Not err itself: pkg/sftp takes one that wraps io.EOF for a good end.
			feed.CloseWithError(context.Canceled)
			return err
		}
	}
}

// An upload is the server's side of one Put.
type upload struct {
	ctx             context.Context
	store           *Store
	on              *session
	key, name, temp string
	opts            etl.PutOptions
}

// create opens the temporary file write-only, as some servers demand.
func (u *upload) create() (*sftp.File, error) {
	for attempt := 1; ; attempt++ {
		file, err := u.on.OpenFile(u.temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		if isBroken(err) {
			u.store.strays.Store(u.temp, nil)
		}
		if err = u.store.orAbsent(u.on, u.key, err); !errors.Is(err, fs.ErrNotExist) || attempt == folderAttempts {
			return file, opening(err)
		}
		if err := u.makeFolder(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

func (u *upload) makeFolder() error {
	err := u.on.MkdirAll(path.Dir(u.name))
	if err == nil {
		return nil
	}
	if file := u.store.fileAbove(u.on, u.key); file != "" {
		return verdict{fmt.Errorf("%w: %q is a file, not a folder", etl.ErrConflict, file)}
	}
	if err := u.on.MkdirAll(u.store.dir); err != nil && !isBroken(err) {
		return verdict{etl.Fatal(fmt.Errorf("the folder cannot be made: %w", withoutPath(err)))}
	}
	return err
}

// finish fills the temporary file and gives it its name, or removes it.
func (u *upload) finish(file *sftp.File, source io.Reader) (fs.FileInfo, error) {
	written, err := u.fill(file, source)
	if err == nil {
		err = u.commit(written)
	}
	if err != nil {
		if isBroken(u.on.Remove(u.temp)) {
			u.store.strays.Store(u.temp, nil)
		}
		u.store.removeEmpty(u.on, path.Dir(u.key))
		return nil, err
	}
	return u.on.Stat(u.name) // where a rename is a copy, the time has changed
}

func (u *upload) fill(file *sftp.File, source io.Reader) (fs.FileInfo, error) {
	inFlight := window(u.store.transfers.Add(1))
	defer u.store.transfers.Add(-1)
	if u.opts.Size >= 0 {
		inFlight = int(min(int64(inFlight), u.opts.Size/chunkSize+1))
	}
	sent, err := file.ReadFromWithConcurrency(source, inFlight)
	if errors.Is(err, context.Canceled) {
		err = verdict{err}
	}
	if _, offered := u.on.HasExtension("fsync@openssh.com"); offered && err == nil {
		if err = file.Sync(); hasCode(err, sftp.ErrSSHFxOpUnsupported) {
			err = nil
		}
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return nil, err
	}
	if u.opts.Size >= 0 && sent != u.opts.Size {
		return nil, verdict{fmt.Errorf("the body has %d bytes, not %d", sent, u.opts.Size)}
	}
	written, err := u.on.Stat(u.temp)
	if err == nil && written.Size() != sent {
		err = verdict{fmt.Errorf("the server kept %d of %d bytes; its disk may be full", written.Size(), sent)}
	}
	return written, err
}

// commit renames the temporary file if the key holds what the caller expects.
// The protocol has a rename refuse a name that is taken, but not every server
// does, so commit looks first, and keeps this store's other writes out meanwhile.
func (u *upload) commit(written fs.FileInfo) error {
	lock := &u.store.naming[crc32.ChecksumIEEE([]byte(u.key))%uint32(len(u.store.naming))]
	lock.Lock()
	defer lock.Unlock()
	old, err := u.occupant()
	switch {
	case err != nil:
		return err
	case u.ctx.Err() != nil:
		return verdict{u.ctx.Err()}
	case old != nil:
		if err := u.outdate(old, written); err != nil {
			return err
		}
		if _, offered := u.on.HasExtension("posix-rename@openssh.com"); offered {
			return u.on.PosixRename(u.temp, u.name)
		}
		if err := u.on.Remove(u.name); err != nil {
			return err
		}
	}
	if err = u.on.Rename(u.temp, u.name); err != nil {
		if _, taken := u.occupant(); taken != nil {
			return taken
		}
	}
	return err
}

// occupant returns the file to replace, or nil if the key is free.
func (u *upload) occupant() (fs.FileInfo, error) {
	old, err := u.on.Lstat(u.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case old.IsDir():
		return nil, verdict{fmt.Errorf("%w: a folder has that name", etl.ErrConflict)}
	case !old.Mode().IsRegular():
		return nil, verdict{fmt.Errorf("%w: a link or a special file has that name", etl.ErrConflict)}
	case version(old) != u.opts.Replace:
		return nil, verdict{fs.ErrExist}
	}
	return old, nil
}

// outdate dates the new file after the old, which may be of the same size and
// second, so that the versions differ. Some servers do not let times be set.
func (u *upload) outdate(old, written fs.FileInfo) error {
	if written.ModTime().After(old.ModTime()) {
		return nil
	}
	later := old.ModTime().Add(time.Second)
	if err := u.on.Chtimes(u.temp, later, later); isBroken(err) {
		return err
	}
	return nil
}
