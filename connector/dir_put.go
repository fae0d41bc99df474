package connector

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

const (
	// copySize is large enough that system calls cost little beside the copying,
	// and small enough to stay in the processor's cache.
	copySize = 256 << 10
	// maxFolderRaces is how often a write makes its folder again after a
	// concurrent Delete has found it empty.
	maxFolderRaces = 100
)

var copyBuffers = sync.Pool{New: func() any { return new([copySize]byte) }}

// Put implements [etl.WritableStore]. It writes a hidden temporary file beside
// the key, and then gives it its name. The write is durable after [Dir.Sync].
// If a folder has the key's name, or a file that of one of its folders, the
// error wraps [etl.ErrConflict].
func (d Dir) Put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (etl.Object, etl.Evidence, error) {
	info, err := d.put(ctx, key, body, opts)
	if err != nil {
		return etl.Object{}, "", d.fail("write", key, err)
	}
	return fileObject(key, info), etl.EvidenceSize, nil
}

func (d Dir) put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (fs.FileInfo, error) {
	if err := checkFileKey(key); err != nil {
		return nil, err
	}
	root, err := d.root(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(d.Location(), 0o777); err != nil {
			return nil, etl.Fatal(fmt.Errorf("the folder cannot be made: %w", cause(err)))
		}
		root, err = d.root(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer release(root)

	w := draft{root: root, key: key, name: path.Base(key), temp: filekey.Temp(key)}
	defer w.close()
	if err := w.create(); err != nil {
		return nil, err
	}
	if opts.Size > copySize { // worth a look before the work
		if _, err := w.occupant(opts.Replace); err != nil {
			return nil, err
		}
	}
	if err := w.fill(ctx, body, opts.Size); err != nil {
		return nil, err
	}
	return w.publish(opts.Replace)
}

// A draft is a file on its way to a key.
type draft struct {
	root            *os.Root
	key, name, temp string

	folder     *os.Root // holds name and temp
	file       *os.File
	madeFolder bool
	published  bool
}

// create opens the temporary file, and makes its folder if need be.
func (w *draft) create() error {
	folder := path.Dir(w.key)
	err := w.createIn(folder)
	for races := 0; errors.Is(err, fs.ErrNotExist) && races < maxFolderRaces; races++ {
		w.madeFolder = true
		if err = w.root.MkdirAll(folder, 0o777); err == nil || errors.Is(err, fs.ErrExist) {
			err = w.createIn(folder)
		}
	}
	if isAbsent(err) {
		return fmt.Errorf("%w: something that is no folder has the name of a folder in this path", etl.ErrConflict)
	}
	if errors.Is(err, fs.ErrPermission) {
		top, _, _ := strings.Cut(folder, "/")
		if _, topErr := w.root.Lstat(top); top == "." || topErr != nil {
			return etl.Fatal(fmt.Errorf("the folder cannot be written to: %w", cause(err)))
		}
	}
	return err
}

func (w *draft) createIn(name string) (err error) {
	folder := w.root
	if name != "." {
		// With the dot, the system refuses a file or a pipe in the folder's place.
		if folder, err = w.root.OpenRoot(name + "/."); err != nil {
			return err
		}
	}
	if w.file, err = folder.OpenFile(w.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL|noBlock, 0o666); err == nil {
		w.folder = folder
	} else if folder != w.root {
		folder.Close()
	}
	return err
}

// fill writes the body and closes the file.
func (w *draft) fill(ctx context.Context, body io.Reader, size int64) error {
	buf := copyBuffers.Get().(*[copySize]byte)
	defer copyBuffers.Put(buf)
	// The wrappers hide ReadFrom and WriteTo, which would bring their own buffers.
	n, err := io.CopyBuffer(&eagerWriter{file: w.file}, contextReader{ctx, body}, buf[:])
	if err != nil {
		return err
	}
	if size >= 0 && n != size {
		return fmt.Errorf("the body has %d bytes, not the %d announced", n, size)
	}
	if err := flushFile(w.file); err != nil {
		return err
	}
	return w.file.Close()
}

// An eagerWriter has the disk start on a large file while more of it arrives.
type eagerWriter struct {
	file             *os.File
	written, started int64
}

func (w *eagerWriter) Write(p []byte) (int, error) {
	const step = 8 << 20
	n, err := w.file.Write(p)
	if w.written += int64(n); w.written-w.started >= step {
		startFlush(w.file, w.started, w.written-w.started)
		w.started = w.written
	}
	return n, err
}

// A contextReader ends when its context does.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// occupant returns the file of the version to replace, or nil if the key is
// free. Anything else under the key is an error.
func (w *draft) occupant(replace string) (fs.FileInfo, error) {
	info, err := w.folder.Lstat(w.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		if info, err = follow(w.root, w.key, w.root.Stat); err != nil {
			return nil, fmt.Errorf("%w: a symbolic link has this name", etl.ErrConflict)
		}
	}
	switch {
	case checkRegular(info) != nil:
		return nil, fmt.Errorf("%w: a folder or a special file has this name", etl.ErrConflict)
	case fileVersion(info) != replace:
		return nil, fs.ErrExist
	}
	return info, nil
}

// renaming makes one step, within this process, of a look at a key and the
// rename that depends on it. No file system offers that for a replacement.
var renaming sync.Mutex

// publish gives the file its name.
func (w *draft) publish(replace string) (fs.FileInfo, error) {
	info, err := w.folder.Lstat(w.temp) // a network share sets the time on closing
	if err != nil {
		return nil, err
	}
	if replace == "" && w.claim() {
		w.published = true
		return info, nil
	}
	// The key is taken or to be replaced, or the file system can do no better.
	renaming.Lock()
	defer renaming.Unlock()
	old, err := w.occupant(replace)
	if err == nil && old != nil {
		info, err = w.outdate(old, info)
	}
	if err == nil {
		err = w.folder.Rename(w.temp, w.name)
	}
	w.published = err == nil
	return info, err
}

// claim names the file in a step that the system refuses if the name is taken.
func (w *draft) claim() bool {
	err := renameNoReplace(w.folder, w.temp, w.name)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err == nil
	}
	if w.folder.Link(w.temp, w.name) != nil {
		return false
	}
	_ = w.folder.Remove(w.temp) // the object is whole, and listings hide what stays
	return true
}

// outdate makes the new file's time later than the old one's, which it is not
// if both were written in one tick of the file system's clock.
func (w *draft) outdate(old, info fs.FileInfo) (_ fs.FileInfo, err error) {
	const coarsestTick = 2 * time.Second // that of FAT
	for _, step := range []time.Duration{time.Microsecond, 10 * time.Millisecond, coarsestTick} {
		if ahead := old.ModTime().Sub(info.ModTime()); ahead < 0 || ahead > coarsestTick {
			break
		}
		if err := w.folder.Chtimes(w.temp, time.Time{}, old.ModTime().Add(step)); err != nil {
			return nil, err
		}
		if info, err = w.folder.Lstat(w.temp); err != nil {
			return nil, err
		}
	}
	return info, nil
}

// close releases the draft, and leaves nothing of one that was not published.
func (w *draft) close() {
	if w.folder != nil {
		if !w.published {
			w.file.Close()
			_ = w.folder.Remove(w.temp) // Sweep takes what stays
		}
		if w.folder != w.root {
			w.folder.Close()
		}
	}
	if w.madeFolder && !w.published {
		removeEmpty(w.root, path.Dir(w.key))
	}
}

// Sync implements [etl.Syncer].
func (d Dir) Sync(ctx context.Context) error {
	root, err := d.root(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		defer release(root)
		err = flushDisk(root)
	}
	if err != nil {
		return fmt.Errorf("flush %s to disk: %w", d.Location(), cause(err))
	}
	return nil
}
