package connector

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

// Dir is a folder on this machine as an [etl.WritableStore]. The empty Dir is
// the current folder. The first write makes the folder if need be.
//
// No key reaches outside the folder, not even through a symbolic link. A link
// to a file inside it reads as that file. A file's version is its size and its
// time of modification.
type Dir string

// File returns the folder and the key of one local file, for a source or an
// exporter. If path is a symbolic link, they are those of the file it leads to.
func File(path string) (store etl.Store, key string) {
	if _, err := os.Readlink(path); err == nil {
		path = resolve(absolute(path))
	}
	folder, name := filepath.Split(path)
	return Dir(folder), name
}

// dirConcurrency keeps a disk or a network share busy. More writers only queue
// for the lock of a folder.
const dirConcurrency = 16

// Traits implements [etl.Describer].
func (d Dir) Traits() etl.Traits {
	return etl.Traits{
		CheckKey:    checkFileKey,
		FoldsNames:  runtime.GOOS == "darwin" || runtime.GOOS == "windows",
		HasFolders:  true,
		Concurrency: dirConcurrency,
	}
}

func checkFileKey(key string) error {
	if runtime.GOOS == "windows" {
		return filekey.CheckWindows(key)
	}
	return filekey.Check(key)
}

// Stat implements [etl.Store].
func (d Dir) Stat(ctx context.Context, key string) (etl.Object, error) {
	root, err := d.rootFor(ctx, key)
	if err != nil {
		return etl.Object{}, d.fail("read", key, err)
	}
	defer release(root)
	info, err := follow(root, key, root.Stat)
	if err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		return etl.Object{}, d.fail("read", key, err)
	}
	return fileObject(key, info), nil
}

// Open implements [etl.Store]. If the file changes while it is read, the reader
// ends in [etl.ErrChanged].
func (d Dir) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	root, err := d.rootFor(ctx, key)
	if err != nil {
		return nil, etl.Object{}, d.fail("read", key, err)
	}
	defer release(root)
	file, err := follow(root, key, func(name string) (*os.File, error) { return root.OpenFile(name, os.O_RDONLY|noBlock, 0) })
	if err != nil {
		return nil, etl.Object{}, d.fail("read", key, err)
	}
	info, err := file.Stat()
	if err == nil {
		err = checkRegular(info)
	}
	if err == nil && offset != 0 {
		_, err = file.Seek(offset, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, etl.Object{}, d.fail("read", key, err)
	}
	return &fileReader{ctx, d, key, file, info}, fileObject(key, info), nil
}

// A fileReader vouches at its end that the file is still as it was opened.
type fileReader struct {
	ctx    context.Context
	dir    Dir
	key    string
	file   *os.File
	opened fs.FileInfo
}

func (r *fileReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.file.Read(p)
	if err == nil {
		return n, nil
	}
	if errors.Is(err, io.EOF) {
		var now fs.FileInfo
		if now, err = r.file.Stat(); err == nil {
			if now.Size() == r.opened.Size() && now.ModTime().Equal(r.opened.ModTime()) {
				return n, io.EOF
			}
			err = fmt.Errorf("the file %w while it was read", etl.ErrChanged)
		}
	}
	return n, r.dir.fail("read", r.key, err)
}

func (r *fileReader) Close() error { return r.file.Close() }

func fileObject(key string, info fs.FileInfo) etl.Object {
	return etl.Object{Key: key, Size: info.Size(), Modified: info.ModTime().UTC(), Version: fileVersion(info)}
}

func fileVersion(info fs.FileInfo) string {
	b := strconv.AppendInt(make([]byte, 0, 40), info.Size(), 10)
	return string(strconv.AppendInt(append(b, '-'), info.ModTime().UnixNano(), 10))
}

var errSpecial = errors.New("it is a device, a pipe or a socket, not a file")

func checkRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("%w: it is a folder", fs.ErrNotExist)
	case info.Mode()&(fs.ModeDevice|fs.ModeNamedPipe|fs.ModeSocket) != 0:
		return errSpecial
	}
	return nil
}

// fail says what went wrong with a key, and marks what every key would meet.
func (d Dir) fail(verb, key string, err error) error {
	err = fmt.Errorf("%s %q in %s: %w", verb, key, d.Location(), cause(err))
	if isDiskUnwritable(err) {
		return etl.Fatal(err)
	}
	return err
}

// cause takes off the paths that package os adds, which may be temporary names.
func cause(err error) error {
	for {
		switch e := err.(type) { //nolint:errorlint // only the outermost layers are meant
		case *fs.PathError:
			err = e.Err
		case *os.LinkError:
			err = e.Err
		default:
			return err
		}
	}
}

// isAbsent reports whether err shows that nothing has the name.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}
