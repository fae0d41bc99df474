package connector_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
)

// A bucket lists its objects and then end. Each object's bytes are its key.
type bucket struct {
	objects []etl.Object
	end     error
	before  func(key string) error // called for each request, if set
}

func (bucket) Location() string { return "test://bucket" }

func (b bucket) Stat(_ context.Context, key string) (etl.Object, error) {
	object := etl.Object{Key: key, Size: int64(len(key)), MediaType: "text/css", Metadata: map[string]string{"owner": "press", "batch": "7"}}
	if b.before != nil {
		return object, b.before(key)
	}
	return object, nil
}

func (b bucket) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	object, err := b.Stat(ctx, key)
	return io.NopCloser(strings.NewReader(key[offset:])), object, err
}

func (b bucket) List(context.Context, string) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) {
		for _, object := range b.objects {
			if !yield(object, nil) {
				return
			}
		}
		if b.end != nil {
			yield(etl.Object{}, b.end)
		}
	}
}

// outcomes returns a line for each record, and one for an error that ends the source.
func outcomes(t *testing.T, source etl.Source, fields ...string) (lines []string) {
	for r, err := range source.Records(t.Context()) {
		outcome, ok := etl.OutcomeOf(err)
		if !ok {
			return append(lines, "error: "+err.Error())
		}
		line := r.ID + " " + string(outcome)
		for _, name := range fields {
			line += " " + r.Get(name)
		}
		lines = append(lines, line)
	}
	return lines
}

func ids(ids ...string) etl.Source {
	return etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) error {
		for _, id := range ids {
			if err := emit(&etl.Record{ID: id}); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestFilesAccountsForEveryObject(t *testing.T) {
	failOn := func(bad string, err error) func(string) error {
		return func(key string) error {
			if key == bad {
				return err
			}
			return nil
		}
	}
	three := []etl.Object{{Key: "a"}, {Key: "b"}, {Key: "c"}}
	for name, c := range map[string]struct {
		files connector.Files
		want  []string
	}{
		"markers and problems": {
			connector.Files{Prefix: "in/", Store: bucket{objects: []etl.Object{
				{Key: "in/"}, {Key: "in/a/"}, {Key: "in/b/", Size: 5}, {Key: "in/c", Problem: "archived"}, {Key: "in/e", Folder: true}, {Key: "in/e/f"},
			}}},
			[]string{"a/ excluded", "b/ rejected", "c rejected", "e excluded", "e/f planned"},
		},
		"a prefix without its slash": {
			connector.Files{Prefix: "in", Store: connector.Dir(folder(t, map[string]string{"in/a": "", "inbox/b": ""}))},
			[]string{"a planned"},
		},
		"a listing that breaks off": {
			connector.Files{Hash: true, Store: bucket{objects: three[:1], end: errors.New("page two failed")}},
			[]string{"a planned", "error: page two failed"},
		},
		"one unreadable file": {
			connector.Files{Sniff: true, Store: bucket{objects: three, before: failOn("b", errors.New("denied"))}},
			[]string{"a planned", "b rejected", "c planned"},
		},
		"keys for a store that cannot list": {
			connector.Files{Prefix: "in", Sniff: true, Keys: ids("b", "gone", "", "a", "b", "locked"), Store: bucket{end: errors.ErrUnsupported, before: func(key string) error {
				return map[string]error{"in/gone": fs.ErrNotExist, "in/locked": fs.ErrPermission}[key]
			}}},
			[]string{"b planned", "a planned", "locked rejected"},
		},
		"keys for a store that can list": {
			connector.Files{Keys: ids("b"), Store: bucket{objects: three[:1]}},
			[]string{"a planned"},
		},
		"a fatal error": {
			connector.Files{Metadata: true, Store: bucket{objects: three, before: failOn("b", etl.Fatal(errors.New("wrong key")))}},
			[]string{"a planned", "error: wrong key"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, outcomes(t, c.files)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFilesSaysWhyItFindsNothing(t *testing.T) {
	dir := folder(t, map[string]string{"binaries/a": ""})
	for want, files := range map[string]connector.Files{
		"has no Store":              {},
		"the folder does not exist": {Store: connector.Dir(filepath.Join(dir, "absent"))},
		`the folder "binary/" in`:   {Store: connector.Dir(dir), Prefix: "binary", Hash: true},
		"holds no files":            {Store: bucket{}},
		"must name them":            {Store: bucket{end: errors.ErrUnsupported}},
	} {
		if got := outcomes(t, files); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want an error with %q", got, want)
		}
	}
}

func TestFilesInspectsConcurrentlyAndYieldsInOrder(t *testing.T) {
	var store bucket
	var want []string
	var started sync.WaitGroup
	for i := range 20 {
		store.objects, want = append(store.objects, etl.Object{Key: fmt.Sprint(i)}), append(want, fmt.Sprint(i, " planned text/css 7 press"))
		started.Add(1)
	}
	var seen sync.Map
	store.before = func(key string) error { // each first request waits for all, and then fails
		if _, again := seen.LoadOrStore(key, true); again {
			return nil
		}
		started.Done()
		started.Wait()
		return etl.Transient(errors.New("busy"))
	}
	got := outcomes(t, connector.Files{Store: store, Metadata: true, Sniff: true}, "media_type", "metadata.batch", "metadata.owner")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFSVersionFollowsTheBytesOfAFileWithoutATime(t *testing.T) {
	version := func(data string) string {
		object, err := connector.FS("sample", fstest.MapFS{"a": {Data: []byte(data)}}).Stat(t.Context(), "a")
		check(t, err)
		return object.Version
	}
	if first, again, other := version("one"), version("one"), version("two"); first != again || first == other {
		t.Errorf("the same bytes have the versions %s and %s, and others %s", first, again, other)
	}
}
