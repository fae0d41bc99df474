package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/httpstore"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/faultproxy"
	"github.com/waybill/waybill/internal/testserver"
	"github.com/waybill/waybill/transform"
)

// impatient keeps the pauses and the stall timer short.
var impatient = etl.Options{Backoff: 5 * time.Millisecond, Stall: time.Second}

func openWork(t *testing.T, dir string, files etl.Entity) *etl.Work {
	files.Name = "files"
	work := must(etl.Open(dir, &etl.Migration{Name: "move", Entities: []etl.Entity{files}}, impatient))
	t.Cleanup(func() { work.Close() })
	return work
}

// copying returns the program's migration between two locations.
func copying(t *testing.T, from, to string) *etl.Work {
	return openWork(t, t.TempDir(), etl.Entity{Source: connector.Files{Store: storeAt(t, from)}, Sink: connector.Sink{Store: storeAt(t, to)}})
}

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func plan(t *testing.T, work *etl.Work) {
	t.Helper()
	succeed(t, work.Extract(t.Context()), work.Transform(t.Context()))
}

// finish loads and verifies, and checks how many records failed.
func finish(t *testing.T, work *etl.Work, failed int) {
	t.Helper()
	succeed(t, work.Load(t.Context(), etl.LoadOptions{}), work.Verify(t.Context(), etl.VerifyOptions{}))
	status := must(work.Status(t.Context()))
	if files := status.Entities[0]; int(files.Failed) != failed || files.Pending != 0 || status.Complete != (failed == 0) {
		for problem, err := range work.Problems(t.Context(), "files") {
			t.Logf("%+v %v", problem, err)
		}
		t.Errorf("got %+v; want %d failed", files, failed)
	}
}

func fakeS3(t *testing.T) server { return bucketOn(t, testserver.FakeS3(t)) }

func TestBrokenConnectionsEndInTheRightBytes(t *testing.T) {
	const midBody = 300 << 10
	files := map[string]string{"small": "the last bytes of a small file", "large": noise(1, 1<<20)}
	folder := folderOf(t, files)
	type fault = faultproxy.Fault
	for name, start := range map[string]func(*testing.T) server{"gofakes3": fakeS3, "S3": versitygw, "Azure": azurite, "SFTP": openSSH} {
		t.Run(name, func(t *testing.T) {
			remote := start(t)
			source := remote.location()
			succeed(t, copying(t, folder, source).Run(t.Context(), etl.RunOptions{}))
			lostReply := fault{Action: faultproxy.LoseReply, Direction: faultproxy.ToServer, Match: files["small"]}
			if name == "SFTP" { // encrypted, so there is nothing to match
				lostReply.Match, lostReply.After = "", 1<<20
			}
			for name, tt := range map[string]struct {
				from, to string
				fault    fault
			}{
				"download reset": {source, t.TempDir(), fault{Action: faultproxy.Reset, After: midBody}},
				"download stall": {source, t.TempDir(), fault{Action: faultproxy.Stall, After: midBody}},
				"upload reset":   {folder, remote.location(), fault{Action: faultproxy.Reset, Direction: faultproxy.ToServer, After: midBody}},
				"upload stall":   {folder, remote.location(), fault{Action: faultproxy.Stall, Direction: faultproxy.ToServer, After: midBody}},
				"reply lost":     {folder, remote.location(), lostReply},
			} {
				t.Run(name, func(t *testing.T) {
					work := copying(t, tt.from, tt.to)
					plan(t, work)
					remote.proxy.Inject(tt.fault)
					succeed(t, work.Load(t.Context(), etl.LoadOptions{}))
					if remote.proxy.Armed() > 0 {
						t.Error("the fault never struck")
					}
					finish(t, work, 0)
					wantFiles(t, tt.to, files)
				})
			}
		})
	}
}

// faultyS3 returns an empty location on a server whose requests fault answers, if it will.
func faultyS3(t *testing.T, fault func(http.ResponseWriter, *http.Request) (answered bool)) string {
	return bucketOn(t, testserver.FakeS3(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !fault(w, r) {
				next.ServeHTTP(w, r)
			}
		})
	})).location()
}

func numbered(n int) map[string]string {
	files := make(map[string]string)
	for i := range n {
		files[fmt.Sprint(i)] = fmt.Sprint("file ", i)
	}
	return files
}

func TestStormOf503sEndsInTheRightBytes(t *testing.T) {
	var refusals atomic.Int32
	target := faultyS3(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPut || strings.Count(r.URL.Path, "/") < 2 || refusals.Add(1) > 600 {
			return false
		}
		http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		return true
	})
	files := numbered(300)
	work := copying(t, folderOf(t, files), target)
	plan(t, work)
	finish(t, work, 0)
	wantFiles(t, target, files)
}

func TestListingThatFailsOnPageTwoSealsNothing(t *testing.T) {
	var broken atomic.Bool
	source := faultyS3(t, func(w http.ResponseWriter, r *http.Request) bool {
		query := r.URL.Query()
		if broken.Load() && (query.Has("continuation-token") || query.Has("start-after")) {
			http.Error(w, "<Error><Code>InternalError</Code></Error>", http.StatusInternalServerError)
			return true
		}
		if query.Has("list-type") {
			query.Set("max-keys", "3")
			r.URL.RawQuery = query.Encode()
		}
		return false
	})
	files, target := numbered(5), t.TempDir()
	succeed(t, copying(t, folderOf(t, files), source).Run(t.Context(), etl.RunOptions{}))
	work := copying(t, source, target)
	broken.Store(true)
	if work.Run(t.Context(), etl.RunOptions{}) == nil || work.Transform(t.Context()) == nil {
		t.Error("a part of the listing passed for the whole")
	}
	wantFiles(t, target, nil)
	broken.Store(false)
	plan(t, work)
	finish(t, work, 0)
	wantFiles(t, target, files)
}

func TestFileChangedAfterExtractionFails(t *testing.T) {
	for name, start := range map[string]func(*testing.T) server{"folder": folders, "S3": versitygw, "Azure": azurite, "SFTP": openSSH} {
		t.Run(name, func(t *testing.T) {
			remote := start(t)
			for _, target := range []string{t.TempDir(), remote.location()} {
				source := remote.location()
				succeed(t, copying(t, folderOf(t, numbered(2)), source).Run(t.Context(), etl.RunOptions{}))
				work := copying(t, source, target)
				plan(t, work)
				store := storeAt(t, source).(etl.WritableStore)
				old := must(store.Stat(t.Context(), "1"))
				_, _, err := store.Put(t.Context(), "1", strings.NewReader("FILE 1"), etl.PutOptions{Size: old.Size, Replace: old.Version})
				succeed(t, err)
				finish(t, work, 1)
				wantFiles(t, target, numbered(1))
			}
		})
	}
}

// This export gives a signed URL for each file, and its server cuts one short.
func TestShortReadFailsAndNoDatasetHoldsASignature(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RawQuery {
		case "id=1&sig=SECRET":
			fmt.Fprint(w, "whole")
		case "id=2&sig=SECRET":
			w.Header().Set("Content-Length", "2000")
			fmt.Fprint(w, noise(1, 1000))
		default:
			http.Error(w, r.URL.RawQuery, http.StatusForbidden)
		}
	}))
	defer web.Close()
	export := "id,url\n"
	for id := 1; id <= 3; id++ {
		export += fmt.Sprintf("%d,%s/download?id=%[1]d&sig=SECRET\n", id, web.URL)
	}
	rows := csvfile.Source{Store: connector.Dir(folderOf(t, map[string]string{"assets.csv": export})), Key: "assets.csv", ID: "id"}
	dir, target, store := t.TempDir(), t.TempDir(), httpstore.New(httpstore.Config{Base: web.URL})
	work := openWork(t, dir, etl.Entity{
		Source: store.Links(rows, "url"),
		Rules:  []etl.Rule{etl.Named("file", transform.Attach{Store: store, Key: "url"}), etl.Named("name", transform.SetPath("{.ID}"))},
		Sink:   connector.Sink{Store: connector.Dir(target)},
	})
	plan(t, work)
	finish(t, work, 2)
	wantFiles(t, target, map[string]string{"1": "whole"})
	succeed(t, work.Close(), filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && bytes.Contains(must(os.ReadFile(name)), []byte("SECRET")) {
			t.Errorf("%s holds a signature", entry.Name())
		}
		return err
	}))
}
