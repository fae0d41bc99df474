package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

const (
	extractionName     = "extraction-%04d.db"
	transformationName = "transformation.db"
	previousName       = "previous-transformation.db"
	incomingName       = "incoming-transformation" // whole, and about to be swapped in
	ledgerName         = "load.db"
	pagesName          = "saved-pages"
	tempName           = ".scratch"
	lockName           = ".lock"
)

// ErrLocked means that another process has the work folder open.
var ErrLocked = errors.New("in use by another process")

// A Folder is a locked work folder.
type Folder struct {
	dir   string
	lock  *flock.Flock
	temps atomic.Int64
}

// OpenFolder makes the folder if need be, locks it, and clears away what a
// killed process left. The system frees the lock when the process dies.
func OpenFolder(dir string) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the work folder: %w", err)
	}
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		_ = os.Chmod(dir, 0o700) // not every file system has modes; the files are owner-only too
	}
	f := &Folder{dir: dir, lock: flock.New(filepath.Join(dir, lockName))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the work folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the work folder %s is %w; wait until that one ends", dir, ErrLocked)
	}
	if err := errors.Join(os.RemoveAll(f.path(tempName)), os.Mkdir(f.path(tempName), 0o700)); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	if exists(f.path(incomingName)) {
		sum, err := hashFile(f.path(incomingName))
		if err == nil {
			err = f.swapIn(sum)
		}
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
	}
	return f, nil
}

// Close removes the scratch files and frees the lock.
func (f *Folder) Close() error { return errors.Join(os.RemoveAll(f.path(tempName)), f.lock.Close()) }

// Dir returns the folder's absolute path.
func (f *Folder) Dir() string { return f.dir }

// TempPath returns a new path for a scratch file.
func (f *Folder) TempPath(purpose string) string {
	return filepath.Join(f.dir, tempName, fmt.Sprintf("%s-%d", purpose, f.temps.Add(1)))
}

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// createFile makes an empty, owner-only file, whose mode SQLite then gives its journals too.
func createFile(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// lastGeneration returns the number of the newest extraction, or 0.
func (f *Folder) lastGeneration() (int, error) {
	entries, err := os.ReadDir(f.dir)
	last := 0
	for _, e := range entries {
		var n int
		if _, err := fmt.Sscanf(e.Name(), "extraction-%d", &n); err == nil && e.Name() == fmt.Sprintf(extractionName, n) {
			last = max(last, n)
		}
	}
	return last, err
}

// Extraction opens the newest extraction, or returns nil if there is none.
func (f *Folder) Extraction() (*Records, error) {
	n, err := f.lastGeneration()
	if err != nil || n == 0 {
		return nil, err
	}
	return f.ExtractionNamed(fmt.Sprintf(extractionName, n))
}

// ExtractionNamed opens one generation, or returns nil if it is gone.
func (f *Folder) ExtractionNamed(name string) (*Records, error) {
	return openRecords(f.path(filepath.Base(name)), false)
}

// Transformation opens the transformation, or returns nil if there is none.
func (f *Folder) Transformation() (*Records, error) {
	return openRecords(f.path(transformationName), true)
}

// Previous opens the transformation that the last rebuild replaced, or returns nil.
func (f *Folder) Previous() (*Records, error) { return openRecords(f.path(previousName), true) }

// SealExtraction makes a finished extraction the next generation.
func (f *Folder) SealExtraction(b *Builder) error {
	sum, err := b.finish()
	if err != nil {
		return err
	}
	n, err := f.lastGeneration()
	if err != nil {
		return err
	}
	name := fmt.Sprintf(extractionName, n+1)
	// The seal goes first, so that no extraction is ever seen without one.
	if err := errors.Join(os.Chmod(b.path, 0o400), f.writeSeal(name, b.path, sum)); err != nil {
		return err
	}
	defer syncDir(f.dir)
	return os.Rename(b.path, f.path(name))
}

// SealTransformation swaps a finished transformation in.
func (f *Folder) SealTransformation(b *Builder) error {
	var oldest errgroup.Group // a large file takes a while to remove
	if exists(f.path(transformationName)) {
		oldest.Go(func() error { return os.RemoveAll(f.path(previousName)) })
	}
	sum, err := b.finish()
	if err := errors.Join(err, oldest.Wait()); err != nil {
		return err
	}
	if err := os.Rename(b.path, f.path(incomingName)); err != nil {
		return err
	}
	return f.swapIn(sum)
}

// swapIn finishes a swap from any point at which it was interrupted.
func (f *Folder) swapIn(sum string) error {
	current, incoming := f.path(transformationName), f.path(incomingName)
	if exists(current) {
		old, _ := readSeal(current) // without one, the previous transformation fails its check, as it should
		if err := f.writeSeal(previousName, current, old); err != nil {
			return err
		}
		if err := os.Rename(current, f.path(previousName)); err != nil {
			return err
		}
	}
	if err := f.writeSeal(transformationName, incoming, sum); err != nil {
		return err
	}
	defer syncDir(f.dir)
	return os.Rename(incoming, current)
}
