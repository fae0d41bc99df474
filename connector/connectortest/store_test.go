package connectortest_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
)

// faulty is a memory store with the fault that it names.
type faulty struct {
	*memory
	fault  string
	traits etl.Traits
}

func (f faulty) Traits() etl.Traits { return f.traits }

func (f faulty) Location() string {
	if f.fault == "shows its password" {
		return "memory://user:hush@test"
	}
	return f.memory.Location()
}

func (f faulty) key(key string) string {
	switch f.fault {
	case "cleans keys":
		return path.Clean(key)
	case "folds case":
		return strings.Replace(key, "Logo", "logo", 1)
	case "trims dots":
		return strings.TrimRight(key, ".")
	case "takes plus for space":
		return strings.ReplaceAll(key, "+", " ")
	}
	return key
}

func (f faulty) Stat(ctx context.Context, key string) (etl.Object, error) {
	object, err := f.memory.Stat(ctx, f.key(key))
	if f.fault == "hides absence" && err != nil {
		err = errors.New("404")
	}
	if f.fault == "loses metadata case" && object.Metadata != nil {
		object.Metadata = map[string]string{"Legacy_id": object.Metadata["legacy_id"]}
	}
	return object, err
}

func (f faulty) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	switch f.fault {
	case "ignores the offset":
		offset = 0
	case "ignores the context":
		ctx = context.WithoutCancel(ctx)
	case "leaks a goroutine":
		go func() { <-ctx.Done() }()
	}
	body, object, err := f.memory.Open(ctx, f.key(key), offset)
	switch f.fault {
	case "quotes the version":
		object.Version = `"` + object.Version + `"`
	case "gives the size of the range":
		object.Size -= offset
	}
	return body, object, err
}

func (f faulty) List(ctx context.Context, prefix string) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) {
		if f.fault == "cannot list" {
			yield(etl.Object{}, errors.ErrUnsupported)
			return
		}
		if f.fault == "lists whole folders only" && !strings.HasSuffix(prefix, "/") {
			prefix += "/"
		}
		n := 0
		for object, err := range f.memory.List(ctx, prefix) {
			if n++; f.fault == "lists one page" && n > 1000 || !yield(object, err) && f.fault != "ignores a stop" {
				return
			}
		}
	}
}

func (f faulty) Put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (etl.Object, etl.Evidence, error) {
	_, absent := f.memory.Stat(ctx, key)
	switch {
	case f.fault == "overwrites", f.fault == "replaces any version" && opts.Replace != "", f.fault == "looks before it writes" && absent != nil:
		opts.Replace = anyVersion
	case f.fault == "commits a cut body":
		data, _ := io.ReadAll(body)
		body, opts.Size = strings.NewReader(string(data)), etl.UnknownSize
	case f.fault == "needs the size":
		body = io.LimitReader(body, opts.Size)
	case f.fault == "writes in place" && absent != nil:
		empty, _, _ := f.memory.Put(ctx, key, strings.NewReader(""), etl.PutOptions{})
		opts.Replace = empty.Version
	case f.fault == "has folders" && strings.HasSuffix(key, "both/a/b"):
		return etl.Object{}, "", errors.New("not a directory")
	}
	object, evidence, err := f.memory.Put(ctx, f.key(key), body, opts)
	if f.fault == "rounds evidence up" {
		evidence = etl.EvidenceReadback
	}
	return object, evidence, err
}

func (f faulty) Copy(ctx context.Context, key string, from etl.Store, src etl.Content, opts etl.PutOptions) (etl.Object, error) {
	switch f.fault {
	case "cannot copy":
		return etl.Object{}, errors.ErrUnsupported
	case "copies any version":
		src.Version = anyVersion
	case "copies over anything":
		opts.Replace = anyVersion
	case "cuts the source at #":
		src.Key, _, _ = strings.Cut(src.Key, "#")
	}
	return f.memory.Copy(ctx, key, from, src, opts)
}

func (f faulty) Delete(ctx context.Context, key string) error {
	if _, err := f.Stat(ctx, key); f.fault == "deletes only once" && err != nil {
		return fs.ErrNotExist
	}
	return f.memory.Delete(ctx, f.key(key))
}

func (f faulty) Sweep(ctx context.Context, keys []string) error {
	if f.fault == "sweeps objects" {
		return f.Delete(ctx, keys[0])
	}
	return nil
}

func (f faulty) Sync(context.Context) error {
	if f.fault == "cannot sync" {
		return errors.ErrUnsupported
	}
	return nil
}

func TestStoreFindsEachFault(t *testing.T) {
	t.Parallel()
	for fault, promise := range map[string]string{
		"none": "", "cannot list": "", "cannot copy": "",
		"takes plus for space":        "write",
		"rounds evidence up":          "write",
		"quotes the version":          "read",
		"shows its password":          "location",
		"ignores the offset":          "offset",
		"gives the size of the range": "offset",
		"hides absence":               "absence",
		"lists whole folders only":    "listing",
		"ignores a stop":              "early stop",
		"leaks a goroutine":           "early stop",
		"ignores the context":         "cancellation",
		"needs the size":              "sizes",
		"overwrites":                  "create only",
		"looks before it writes":      "create race",
		"replaces any version":        "replace",
		"commits a cut body":          "failed write",
		"writes in place":             "atomic write",
		"loses metadata case":         "metadata",
		"lists one page":              "long listing",
		"trims dots":                  "odd names",
		"cleans keys":                 "odd paths",
		"folds case":                  "letter case",
		"has folders":                 "file and folder",
		"cuts the source at #":        "copy",
		"copies over anything":        "copy create only",
		"copies any version":          "copy pinned",
		"sweeps objects":              "sweep",
		"cannot sync":                 "sync",
		"deletes only once":           "delete",
	} {
		t.Run(fault, func(t *testing.T) {
			if promise == "long listing" && testing.Short() {
				t.Skip("the suite leaves long listings out")
			}
			t.Parallel()
			var slow []string
			if fault != "none" {
				slow = slices.DeleteFunc([]string{"sizes", "long listing"}, func(name string) bool { return name == promise })
			}
			wantBroken(t, promise, func(t testing.TB) { connectortest.Store(t, faulty{memory: newMemory(), fault: fault}, slow...) })
		})
	}
}

func TestStoreAcceptsWhatIsDeclaredOrExcused(t *testing.T) {
	onlyClean := func(key string) error {
		if key != path.Clean(key) {
			return errors.New("not clean")
		}
		return nil
	}
	connectortest.Store(t, faulty{newMemory(), "cleans keys", etl.Traits{CheckKey: onlyClean}})
	connectortest.Store(t, faulty{newMemory(), "has folders", etl.Traits{HasFolders: true}})
	connectortest.Store(t, faulty{memory: newMemory(), fault: "cannot sync"}, "sync")

	r := &recorder{TB: t}
	connectortest.Store(r, newMemory(), "no such promise")
	connectortest.Store(r, struct{ etl.Store }{newMemory()})
	connectortest.ReadStore(r, newMemory(), nil)
	if len(r.failures) != 3 {
		t.Errorf("three wrong calls give %q", r.failures)
	}
}
