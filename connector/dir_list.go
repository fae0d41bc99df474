package connector

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

// List implements [etl.Store]. It goes through each folder by name, and holds
// the names of the folders that it is in. Whatever is neither a folder nor a
// readable kind of file is listed with an [etl.Object.Problem].
func (d Dir) List(ctx context.Context, prefix string) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) {
		root, err := d.root(ctx)
		if err != nil {
			yield(etl.Object{}, fmt.Errorf("list %s: %w", d.Location(), err))
			return
		}
		defer release(root)
		folder, start, ok := splitPrefix(prefix)
		if !ok {
			return
		}
		w := walker{ctx, d, root, yield}
		w.enter(folder, start, func() (*os.Root, error) { return follow(root, folder+".", root.OpenRoot) })
	}
}

// splitPrefix cuts a prefix after its last slash, and reports whether the
// path of any file can start with it.
func splitPrefix(prefix string) (folder, start string, ok bool) {
	i := strings.LastIndexByte(prefix, '/')
	return prefix[:i+1], prefix[i+1:], i < 0 || filekey.CheckPath(prefix[:i]) == nil
}

// A walker is one listing. Its methods report whether that goes on.
type walker struct {
	ctx   context.Context
	dir   Dir
	root  *os.Root
	yield func(etl.Object, error) bool
}

// enter lists what starts with start in folder, which is empty or ends in a slash.
func (w walker) enter(folder, start string, open func() (*os.Root, error)) bool {
	here, err := open()
	if err != nil {
		return isAbsent(err) || w.stop(folder, err)
	}
	defer here.Close()
	names, err := namesIn(here, ".")
	if err != nil {
		return isAbsent(err) || w.stop(folder, err)
	}
	slices.Sort(names)
	for _, name := range names {
		if err := w.ctx.Err(); err != nil {
			return w.stop(folder, err)
		}
		if strings.HasPrefix(name, start) && !filekey.IsTemp(name) && !w.visit(here, folder+name, name) {
			return false
		}
	}
	return true
}

func (w walker) visit(here *os.Root, key, name string) bool {
	info, err := here.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true // removed since the folder was read
	case err != nil:
		return w.stop(key, err)
	case info.IsDir():
		return w.enter(key+"/", "", func() (*os.Root, error) { return here.OpenRoot(name) })
	}
	return w.yield(listedObject(key, info, func() (fs.FileInfo, error) { return follow(w.root, key, w.root.Stat) }), nil)
}

func (w walker) stop(key string, err error) bool {
	w.yield(etl.Object{}, w.dir.fail("list", key, err))
	return false
}

// listedObject describes an entry that is no folder. If it is a link, target
// describes what it leads to.
func listedObject(key string, info fs.FileInfo, target func() (fs.FileInfo, error)) etl.Object {
	var err error
	if info.Mode()&fs.ModeSymlink != 0 {
		switch info, err = target(); {
		case isAbsent(err):
			err = errors.New("it is a symbolic link to nothing")
		case err == nil && info.IsDir():
			err = errors.New("it is a symbolic link to a folder, which a listing does not follow")
		}
	}
	if err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		return etl.Object{Key: key, Size: etl.UnknownSize, Problem: cause(err).Error()}
	}
	return fileObject(key, info)
}

func namesIn(root *os.Root, folder string) ([]string, error) {
	f, err := root.OpenFile(folder, os.O_RDONLY|noBlock, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}
