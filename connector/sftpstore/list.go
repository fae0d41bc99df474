package sftpstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

const (
	// A listing reads ahead the nextFolders beside the one that it is in, and
	// any others while fewer than spareFolders are waiting for it.
	nextFolders, spareFolders = 32, 128
	// linkLookups is how many links of one folder are followed at once.
	linkLookups = 32
)

// List implements [etl.Store]. It reads many folders at once, holds each in
// memory while it is listed, and yields keys in byte order. Whatever is neither
// a folder nor a readable kind of file is listed with an [etl.Object.Problem].
func (s *Store) List(ctx context.Context, prefix string) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		top := prefix[:strings.LastIndexByte(prefix, '/')+1]
		if top != "" && filekey.CheckPath(top[:len(top)-1]) != nil {
			return
		}
		l := &listing{ctx: ctx, store: s, prefix: prefix, yield: yield}
		l.walk(&folder{key: top})
	}
}

type listing struct {
	ctx     context.Context
	store   *Store
	prefix  string
	yield   func(etl.Object, error) bool
	waiting atomic.Int32 // folders that are asked for and not yet walked
}

type folder struct {
	key     string        // empty, or ending in a slash
	read    chan struct{} // nil until it is asked for
	entries []entry
	inside  []*folder
	err     error
}

type entry struct {
	key     string // a folder's ends in a slash
	info    fs.FileInfo
	problem string
}

// walk yields all below f, and reports whether the listing goes on.
func (l *listing) walk(f *folder) bool {
	l.request(f)
	<-f.read
	l.waiting.Add(-1)
	if f.err != nil {
		l.yield(etl.Object{}, f.err)
		return false
	}
	entries, inside := f.entries, f.inside
	f.entries, f.inside = nil, nil
	for _, e := range entries {
		var goOn bool
		switch {
		case l.ctx.Err() != nil:
			l.yield(etl.Object{}, l.ctx.Err())
		case e.problem != "":
			goOn = l.yield(etl.Object{Key: e.key, Size: etl.UnknownSize, Problem: e.problem}, nil)
		case e.info.IsDir():
			for _, next := range inside[:min(nextFolders, len(inside))] {
				l.request(next)
			}
			goOn, inside = l.walk(inside[0]), inside[1:]
		default:
			goOn = l.yield(describe(e.key, e.info), nil)
		}
		if !goOn {
			return false
		}
	}
	return true
}

// request starts to read f, unless that has been done.
func (l *listing) request(f *folder) {
	if f.read != nil {
		return
	}
	f.read = make(chan struct{})
	l.waiting.Add(1)
	go func() {
		defer close(f.read)
		f.entries, f.err = l.entries(f.key)
		for _, e := range f.entries {
			if strings.HasSuffix(e.key, "/") {
				next := &folder{key: e.key}
				if f.inside = append(f.inside, next); l.waiting.Load() < spareFolders {
					l.request(next)
				}
			}
		}
	}()
}

func (l *listing) entries(folder string) ([]entry, error) {
	s := l.store
	infos, err := s.readDir(l.ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		// A prefix that names nothing is no error, but a missing store is.
		if err = s.checkDir(l.ctx); err == nil {
			return nil, nil
		}
	}
	if err != nil {
		return nil, s.fail("list", folder, err)
	}
	entries := make([]entry, 0, len(infos)) // never grown, so the lookups can point into it
	var lookups errgroup.Group
	lookups.SetLimit(linkLookups)
	for _, info := range infos {
		key := folder + info.Name()
		if !strings.HasPrefix(key, l.prefix) || filekey.IsTemp(info.Name()) {
			continue
		}
		entries = append(entries, entry{key: key, info: info})
		e := &entries[len(entries)-1]
		switch err := filekey.CheckPath(info.Name()); {
		case err != nil:
			e.problem = err.Error()
		case info.IsDir():
			e.key += "/"
		case info.Mode()&fs.ModeSymlink != 0:
			lookups.Go(func() error { return l.follow(e) })
		case !info.Mode().IsRegular():
			e.problem = checkRegular(info).Error()
		}
	}
	if err := lookups.Wait(); err != nil {
		return nil, s.fail("list", folder, err)
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return entries, nil
}

// follow describes the link e as the file that it leads to.
func (l *listing) follow(e *entry) error {
	info, err := l.store.statRetrying(l.ctx, path.Join(l.store.dir, e.key))
	switch {
	case etl.IsTransient(err) || etl.IsFatal(err) || l.ctx.Err() != nil:
		return err
	case errors.Is(err, fs.ErrNotExist):
		e.problem = "it is a symbolic link to nothing"
	case err != nil:
		e.problem = "it is a symbolic link that cannot be followed: " + err.Error()
	case info.IsDir():
		e.problem = "it is a symbolic link to a folder, which a listing does not follow"
	case !info.Mode().IsRegular():
		e.problem = checkRegular(info).Error()
	default:
		e.info = info
	}
	return nil
}

func (s *Store) checkDir(ctx context.Context) error {
	info, err := s.statRetrying(ctx, s.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the folder is not on the server (start the path with /~/ for one in the login's folder): %w", err)
	case err == nil && !info.IsDir():
		return etl.Fatal(errors.New("the location is a file, not a folder"))
	}
	return err
}

func (s *Store) statRetrying(ctx context.Context, name string) (info fs.FileInfo, err error) {
	err = etl.Retry(ctx, func(ctx context.Context) (err error) {
		info, err = call(ctx, s.pool, func(on *session) (fs.FileInfo, error) { return on.Stat(name) })
		return err
	})
	return info, err
}

// readDir reads one folder whole, from its start again if the connection breaks.
func (s *Store) readDir(ctx context.Context, folder string) (infos []fs.FileInfo, err error) {
	err = etl.Retry(ctx, func(ctx context.Context) error {
		return s.readers.with(ctx, func(done func()) error {
			on, err := s.pool.get(ctx)
			if err != nil {
				done()
				return err
			}
			defer on.release()
			infos, err = await(ctx, on, ask(func() ([]fs.FileInfo, error) {
				defer done()
				infos, err := on.ReadDirContext(ctx, path.Join(s.dir, folder))
				if ctx.Err() != nil {
					return nil, verdict{ctx.Err()}
				}
				return infos, opening(s.orAbsent(on, path.Join(folder, "file"), err))
			}))
			return err
		})
	})
	return infos, err
}
