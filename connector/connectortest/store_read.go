package connectortest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
)

// ReadStore tests a store without writing to it. The store must hold exactly
// the files given, as bytes by key; [AwkwardFiles] is a good choice. It need not
// be able to list.
//
// A store that cannot keep a promise can be excused from it by name.
func ReadStore(t testing.TB, store etl.Store, files map[string]string, except ...string) {
	t.Helper()
	if len(files) == 0 {
		t.Errorf("connectortest: ReadStore needs at least one file to read")
		return
	}
	hold(t, store, shelf{store, "", files}.promises(), except)
}

// AwkwardFiles returns files whose keys a careless store confuses or cuts short.
// Every common file system can hold them.
func AwkwardFiles() map[string]string {
	files := map[string]string{"empty.bin": "", "bytes.bin": strings.Repeat("\x00\xff\r\n\x1f\x8b-", 10_000)}
	for _, key := range []string{
		"plain.txt", "a b.txt", "a+b.txt", "a%20b.txt", "100%.png", "take#2.mov", "x%2fy", "R&D=1;2,3.txt", "it's (1) [2] {3}.txt",
		"größe/日本語.txt", ".hidden", "deep/er/still/file.txt", "deep/file.txt", "deep-end.txt", "deeper/file.txt",
	} {
		files[key] = "the bytes of " + key
	}
	return files
}

// A shelf is all that a store holds under a prefix.
type shelf struct {
	store  etl.Store
	prefix string
	files  map[string]string // by whole key
}

func (s shelf) keys() []string { return slices.Sorted(maps.Keys(s.files)) }

func (s shelf) promises() []promise {
	return []promise{
		{"read", s.checkReads, "Stat and Open must describe the whole object alike, and Open must give its stored bytes. " +
			"Escape a key once, at the wire, and never clean it. Both are called concurrently."},
		locationPromise(s.store),
		{"offset", s.checkOffsets, "A broken download resumes with Open at an offset. Give the bytes from there on, and the size of the whole object."},
		{"absence", s.checkAbsence, "Wrap fs.ErrNotExist when, and only when, the object is certainly absent."},
		{"listing", s.checkListing, "Yield each object whose key starts with the prefix once, under its whole key, as Stat describes it, " +
			"in an order that never varies. A prefix need not end in a slash. If the store cannot list, yield errors.ErrUnsupported."},
		{"early stop", s.checkEarlyStop, "Return as soon as yield returns false, and release everything then and in a reader's Close."},
		{"cancellation", s.checkCancellation, "Pass the context to every request, and return its error."},
	}
}

// each calls f for every key, several at once.
func each(keys []string, f func(key string) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, key := range keys {
		group.Go(func() error { return unpanic(func() error { return f(key) }) })
	}
	return group.Wait()
}

// stat and read retry as the engine would, so that a busy server fails no promise.
func stat(ctx context.Context, store etl.Store, key string) (object etl.Object, err error) {
	err = etl.Retry(ctx, func(ctx context.Context) error {
		object, err = store.Stat(ctx, key)
		return err
	})
	return object, err
}

func read(ctx context.Context, store etl.Store, key string, offset int64) (data []byte, object etl.Object, err error) {
	err = etl.Retry(ctx, func(ctx context.Context) error {
		var body io.ReadCloser
		if body, object, err = store.Open(ctx, key, offset); err != nil {
			return err
		}
		data, err = io.ReadAll(body)
		return errors.Join(err, body.Close())
	})
	return data, object, err
}

// list returns the objects under prefix, without those that stand for folders.
func list(ctx context.Context, store etl.Store, prefix string) (objects []etl.Object, err error) {
	for object, err := range store.List(ctx, prefix) {
		if err != nil {
			return objects, fmt.Errorf("List(%q): %w", prefix, err)
		}
		if !object.Folder {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// checkObject holds what call said of key against the object's size and version.
func checkObject(call string, got etl.Object, key string, size int, version string) error {
	switch {
	case got.Key != key:
		return fmt.Errorf("%s gives the key %q for %q", call, got.Key, key)
	case got.Size != int64(size) && got.Size != etl.UnknownSize:
		return fmt.Errorf("%s gives %q the size %d, but it has %d bytes", call, key, got.Size, size)
	case got.Version != version:
		return fmt.Errorf("%s gives %q the version %q, but Stat gives %q", call, key, got.Version, version)
	}
	return nil
}

// checkHolds checks that key holds want, by reading it from offset on.
func checkHolds(ctx context.Context, store etl.Store, key, want string, offset int) error {
	described, err := stat(ctx, store, key)
	if err != nil {
		return fmt.Errorf("Stat(%q): %w", key, err)
	}
	call := fmt.Sprintf("Open(%q, %d)", key, offset)
	data, opened, err := read(ctx, store, key, int64(offset))
	if err != nil {
		return fmt.Errorf("%s: %w", call, err)
	}
	if string(data) != want[offset:] {
		return fmt.Errorf("%s reads %d bytes, %.40q; want %d, %.40q", call, len(data), data, len(want)-offset, want[offset:])
	}
	return errors.Join(
		checkObject("Stat", described, key, len(want), described.Version),
		checkObject(call, opened, key, len(want), described.Version))
}

func checkAbsent(ctx context.Context, store etl.Store, key string) error {
	if _, err := stat(ctx, store, key); !errors.Is(err, fs.ErrNotExist) {
		return wrongError(fmt.Sprintf("Stat(%q), which should be absent,", key), err, "fs.ErrNotExist")
	}
	if _, _, err := read(ctx, store, key, 0); !errors.Is(err, fs.ErrNotExist) {
		return wrongError(fmt.Sprintf("Open(%q), which should be absent,", key), err, "fs.ErrNotExist")
	}
	return nil
}

func wrongError(call string, got error, want string) error {
	if got == nil {
		return fmt.Errorf("%s succeeds; want %s", call, want)
	}
	return fmt.Errorf("%s fails with \"%w\"; want %s", call, got, want)
}

func (s shelf) checkReads(ctx context.Context) error {
	return each(s.keys(), func(key string) error { return checkHolds(ctx, s.store, key, s.files[key], 0) })
}

func (s shelf) checkOffsets(ctx context.Context) error {
	key := s.longest()
	size := len(s.files[key])
	for _, offset := range []int{1, size / 2, size - 1} {
		if offset > 0 && offset < size {
			if err := checkHolds(ctx, s.store, key, s.files[key], offset); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s shelf) longest() string {
	return slices.MaxFunc(s.keys(), func(a, b string) int { return len(s.files[a]) - len(s.files[b]) })
}

func (s shelf) checkAbsence(ctx context.Context) error {
	return each([]string{s.prefix + "absent.txt", s.prefix + "absent/file.txt", s.longest() + "x"}, func(key string) error {
		return checkAbsent(ctx, s.store, key)
	})
}

func (s shelf) checkListing(ctx context.Context) error {
	objects, err := list(ctx, s.store, s.prefix)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err := s.checkListed(ctx, s.prefix); err != nil {
		return err
	}
	for _, listed := range objects {
		described, err := stat(ctx, s.store, listed.Key)
		if err == nil {
			err = checkObject("List", listed, listed.Key, len(s.files[listed.Key]), described.Version)
		}
		if err != nil {
			return err
		}
	}
	prefixes := map[string]bool{s.prefix + "absent": true, s.prefix + "absent/": true, s.longest(): true}
	for key := range s.files {
		if i := strings.LastIndexByte(key, '/'); i >= len(s.prefix) {
			prefixes[key[:i]], prefixes[key[:i+1]] = true, true
		}
	}
	return each(slices.Sorted(maps.Keys(prefixes)), func(prefix string) error { return s.checkListed(ctx, prefix) })
}

// checkListed checks the keys and the order of one listing, if the store can list.
func (s shelf) checkListed(ctx context.Context, prefix string) error {
	want := slices.DeleteFunc(s.keys(), func(key string) bool { return !strings.HasPrefix(key, prefix) })
	var runs [2][]string
	for i := range runs {
		objects, err := list(ctx, s.store, prefix)
		switch {
		case errors.Is(err, errors.ErrUnsupported):
			return nil
		case err != nil && (len(want) > 0 || !errors.Is(err, fs.ErrNotExist)):
			return err
		}
		for _, object := range objects {
			runs[i] = append(runs[i], object.Key)
		}
	}
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(runs[0])), cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("List(%q) gives other keys than the store holds (-held +listed):\n%s", prefix, diff)
	}
	if !slices.Equal(runs[0], runs[1]) {
		return fmt.Errorf("List(%q) gives another order the second time", prefix)
	}
	return nil
}

func (s shelf) checkEarlyStop(ctx context.Context) error {
	return checkLeaks(ctx, func(ctx context.Context) error {
		for _, err := range s.store.List(ctx, s.prefix) {
			if err != nil && !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
			break
		}
		body, _, err := s.store.Open(ctx, s.longest(), 0)
		if etl.IsTransient(err) {
			return nil
		} else if err != nil {
			return err
		}
		return body.Close()
	})
}

func (s shelf) checkCancellation(ctx context.Context) error {
	ctx, key := cancelled(ctx), s.longest()
	_, statErr := s.store.Stat(ctx, key)
	_, listErr := list(ctx, s.store, s.prefix)
	body, _, openErr := s.store.Open(ctx, key, 0)
	if openErr == nil {
		_, openErr = io.ReadAll(body)
		body.Close()
	}
	for i, err := range []error{statErr, listErr, openErr} {
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return wrongError([]string{"Stat", "List", "Open"}[i]+" with a cancelled context", err, "the context's error")
		}
	}
	return nil
}
