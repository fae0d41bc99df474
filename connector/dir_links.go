package connector

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// locations remembers the real path of each absolute one. A Dir is a string,
// with nowhere to keep it, and Location is called for every record.
var locations sync.Map

// Location returns the folder's absolute path, with symbolic links resolved.
// It is the same before and after the folder is made. Links are resolved once,
// so a running program stays with its folder if one is pointed elsewhere.
func (d Dir) Location() string {
	path := absolute(string(d))
	location, ok := locations.Load(path)
	if !ok {
		location, _ = locations.LoadOrStore(path, resolve(path))
	}
	return location.(string)
}

// absolute is [filepath.Abs], but on Unix it leaves ".." in place, since what
// that means depends on the links before it.
func absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	if runtime.GOOS == "windows" {
		if abs, err := filepath.Abs(filepath.Clean(path)); err == nil {
			return abs
		}
	} else if current, err := syscall.Getwd(); err == nil {
		return current + "/" + path
	}
	return path // the current folder is gone, and opening the path will say so
}

// maxLinks ends a circle of links.
const maxLinks = 40

// resolve is [filepath.EvalSymlinks] for a path whose end need not exist.
func resolve(path string) string {
	links := 0
	var walk func(path string) string
	walk = func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
		if parent == "" || name == "" {
			return filepath.Clean(path)
		}
		parent = walk(parent)
		path = filepath.Join(parent, name)
		target, err := os.Readlink(path)
		if err != nil || links == maxLinks {
			return path
		}
		links++
		if !filepath.IsAbs(target) {
			target = parent + string(filepath.Separator) + target
		}
		return walk(target)
	}
	return walk(path)
}

var errOutside = errors.New("a symbolic link leads out of the folder; name a folder that holds both ends, or copy the files in")

// follow calls op, a method of root, for key. An [os.Root] refuses every link
// with an absolute target, so follow finds out if one stays inside after all.
func follow[T any](root *os.Root, key string, op func(name string) (T, error)) (T, error) {
	result, err := op(key)
	switch {
	case err == nil, errors.Is(err, fs.ErrNotExist):
		return result, err
	case isAbsent(err):
		return result, fs.ErrNotExist
	}
	base := filepath.Clean(root.Name())
	inside, relErr := filepath.Rel(base, resolve(filepath.Join(base, key)))
	switch {
	case relErr != nil || !filepath.IsLocal(inside):
		return result, errOutside
	case filepath.ToSlash(inside) == key:
		return result, err
	}
	return op(inside)
}
