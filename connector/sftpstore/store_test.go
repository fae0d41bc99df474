package sftpstore_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/sftpstore"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/faultproxy"
	"github.com/waybill/waybill/internal/testserver"
)

func TestConformance(t *testing.T) {
	t.Run("in process", func(t *testing.T) { connectortest.Store(t, open(t, start(t, &server{}).config)) })
	t.Run("OpenSSH", func(t *testing.T) {
		sshd := testserver.OpenSSH(t, "MaxSessions 1")
		connectortest.Store(t, open(t, sftpstore.Config{
			Host: sshd.Addr, User: sshd.User, Dir: sshd.Dir + "/new", Identity: sshd.KeyFile, KnownHosts: sshd.KnownHosts,
		}))
	})
}

func TestCallersClientIsUsedAndLeftOpen(t *testing.T) {
	s := start(t, &server{})
	conn := must(ssh.Dial("tcp", s.config.Host, &ssh.ClientConfig{
		Auth: []ssh.AuthMethod{ssh.Password(password)}, HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	}))
	defer conn.Close()
	// With these packets, pkg/sftp's own concurrent reads lose data on this server.
	client := must(sftp.NewClient(conn, sftp.MaxPacketUnchecked(128<<10)))
	data := noise(1 << 20)
	write(t, filepath.Join(s.dir, "a"), data)
	store := sftpstore.New(sftpstore.Config{Host: "files.example", User: "me", Client: client})
	if got, err := read(quick(t), store, "a"); !bytes.Equal(got, data) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	store.Close()
	if _, err := client.Stat("a"); err != nil {
		t.Errorf("the client no longer works: %v", err)
	}
}

func TestBrokenConnectionIsDialledAgain(t *testing.T) {
	data := noise(1 << 20)
	for name, action := range map[string]faultproxy.Action{"reset": faultproxy.Reset, "stall": faultproxy.Stall} {
		for call, tt := range map[string]struct {
			fault faultproxy.Fault
			run   func(*testing.T, *server, *sftpstore.Store)
		}{
			"login": {faultproxy.Fault{After: 100}, func(t *testing.T, _ *server, store *sftpstore.Store) {
				if _, err := list(quick(t), store); err != nil {
					t.Error(err)
				}
			}},
			"read": {faultproxy.Fault{After: 600 << 10}, func(t *testing.T, s *server, store *sftpstore.Store) {
				write(t, filepath.Join(s.dir, "a"), data)
				if got, err := read(quick(t), store, "a"); !bytes.Equal(got, data) {
					t.Errorf("got %d bytes, %v", len(got), err)
				}
			}},
			"write": {faultproxy.Fault{Direction: faultproxy.ToServer, After: 600 << 10}, func(t *testing.T, s *server, store *sftpstore.Store) {
				err := put(quick(t), store, "a", data)
				if got, _ := os.ReadFile(filepath.Join(s.dir, "a")); err != nil || !bytes.Equal(got, data) {
					t.Errorf("got %d bytes, %v", len(got), err)
				}
				if left := must(os.ReadDir(s.dir)); len(left) != 1 {
					t.Errorf("the folder holds %v", left)
				}
			}},
			"list": {faultproxy.Fault{After: 25 << 10}, func(t *testing.T, s *server, store *sftpstore.Store) {
				for i := range 400 {
					write(t, filepath.Join(s.dir, fmt.Sprint(i)), nil)
				}
				if got, err := list(quick(t), store); len(got) != 400 || err != nil {
					t.Errorf("got %d files, %v", len(got), err)
				}
			}},
		} {
			t.Run(name+" in "+call, func(t *testing.T) {
				t.Parallel()
				s := start(t, &server{})
				tt.fault.Action = action
				s.proxy.Inject(tt.fault)
				tt.run(t, s, open(t, s.config))
				if s.proxy.Armed() > 0 || s.proxy.Connections() < 2 {
					t.Errorf("%d faults are left after %d connections", s.proxy.Armed(), s.proxy.Connections())
				}
			})
		}
	}
}

func TestCancelEndsABlockedCall(t *testing.T) {
	s := start(t, &server{})
	write(t, filepath.Join(s.dir, "a"), []byte("hello"))
	store := open(t, s.config)
	ctx, cancel := context.WithCancel(t.Context())
	body, _, err := store.Open(ctx, "a", 0)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	s.proxy.Inject(faultproxy.Fault{Action: faultproxy.Stall})
	time.AfterFunc(100*time.Millisecond, cancel)
	var calls errgroup.Group
	for name, call := range map[string]func() error{
		"Read":   func() error { _, err := io.ReadAll(body); return err },
		"Stat":   func() error { _, err := store.Stat(ctx, "a"); return err },
		"Open":   func() error { _, err := read(ctx, store, "a"); return err },
		"List":   func() error { _, err := list(ctx, store); return err },
		"Put":    func() error { return put(ctx, store, "b", nil) },
		"Delete": func() error { return store.Delete(ctx, "c") },
	} {
		calls.Go(func() error {
			if err := call(); !errors.Is(err, context.Canceled) {
				return fmt.Errorf("%s: got %w", name, err)
			}
			return nil
		})
	}
	if err := calls.Wait(); err != nil {
		t.Error(err)
	}
}

// A frugal server allows one open file, and none to be opened for both reading and writing.
type frugal struct {
	sftp.Handlers
	open    atomic.Bool
	readCap int64 // if set, files end here whatever their size
}

type handle struct {
	io.ReaderAt
	io.WriterAt
	server *frugal
}

func (h handle) Close() error { h.server.open.Store(false); return nil }

func (f *frugal) Fileread(r *sftp.Request) (io.ReaderAt, error) {
	file, err := f.FileGet.Fileread(r)
	if err != nil || r.Filepath == "/locked" || f.open.Swap(true) {
		return nil, sftp.ErrSSHFxFailure
	}
	if f.readCap > 0 {
		file = io.NewSectionReader(file, 0, f.readCap)
	}
	return handle{ReaderAt: file, server: f}, nil
}

func (f *frugal) Filewrite(r *sftp.Request) (io.WriterAt, error) {
	if r.Pflags().Read || f.open.Swap(true) {
		return nil, sftp.ErrSSHFxFailure
	}
	file, err := f.FilePut.Filewrite(r)
	return handle{WriterAt: file, server: f}, err
}

func startFrugal(t *testing.T, readCap int64) *sftpstore.Store {
	f := &frugal{Handlers: sftp.InMemHandler(), readCap: readCap}
	return open(t, start(t, &server{maxConnections: 1, handlers: &sftp.Handlers{FileGet: f, FilePut: f, FileCmd: f.FileCmd, FileList: f.FileList}}).config)
}

func TestServerThatAllowsOneOfEverything(t *testing.T) {
	store, ctx := startFrugal(t, 0), quick(t)
	each := func(do func(key string) error) {
		var all errgroup.Group
		for i := range 50 {
			all.Go(func() error { return do(fmt.Sprint(i)) })
		}
		if err := all.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	each(func(key string) error { return put(ctx, store, key, []byte(key)) })
	if err := put(ctx, store, "locked", nil); err != nil {
		t.Fatal(err)
	}
	each(func(key string) error {
		if key == "7" {
			if _, err := read(ctx, store, "locked"); err == nil || etl.IsTransient(err) {
				t.Errorf("a file that never opens: got %v", err)
			}
		}
		got, err := read(ctx, store, key)
		if string(got) != key {
			t.Errorf("%s holds %q", key, got)
		}
		return err
	})
}

func TestAnyOffsetAndBufferGiveTheRestOfTheFile(t *testing.T) {
	s := start(t, &server{})
	store, data := open(t, s.config), noise(200_000)
	rapid.Check(t, func(rt *rapid.T) {
		size := rapid.IntRange(0, 5).Draw(rt, "chunks")<<15 + rapid.IntRange(0, 2).Draw(rt, "more")
		offset := rapid.IntRange(0, size).Draw(rt, "offset")
		write(t, filepath.Join(s.dir, "a"), data[:size])
		body, _, err := store.Open(t.Context(), "a", int64(offset))
		if err != nil {
			rt.Fatal(err)
		}
		defer body.Close()
		var got bytes.Buffer
		_, err = io.CopyBuffer(struct{ io.Writer }{&got}, body, make([]byte, rapid.IntRange(1, 100_000).Draw(rt, "buffer")))
		if err != nil || !bytes.Equal(got.Bytes(), data[offset:size]) {
			rt.Fatalf("got %d bytes, %v", got.Len(), err)
		}
	})
}

func TestReadingTheStartOfAFileFetchesLittle(t *testing.T) {
	s := start(t, &server{})
	write(t, filepath.Join(s.dir, "a"), noise(1<<20))
	store := open(t, s.config)
	body := must(etl.OpenFile(t.Context(), store, "a"))
	must(body.Read(make([]byte, 4096)))
	body.Close()
	must(store.Stat(t.Context(), "a")) // its reply comes after all others
	if received := s.proxy.Passed(faultproxy.ToClient); received > 64<<10 {
		t.Errorf("the server sent %d bytes", received)
	}
}

func TestFileThatEndsEarlyIsAnError(t *testing.T) {
	store := startFrugal(t, 40_000)
	if err := put(quick(t), store, "a", noise(100_000)); err != nil {
		t.Fatal(err)
	}
	if got, err := read(quick(t), store, "a"); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestFileThatChangesWhileItIsRead(t *testing.T) {
	for name, size := range map[string]int{"shrinks": 3, "grows": 30} {
		s := start(t, &server{})
		file := write(t, filepath.Join(s.dir, "a"), noise(10))
		body, _, err := open(t, s.config).Open(t.Context(), "a", 0)
		if err != nil {
			t.Fatal(err)
		}
		write(t, file, make([]byte, size))
		if got, err := io.ReadAll(body); !errors.Is(err, etl.ErrChanged) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		body.Close()
	}
}

func TestListingIsInByteOrderAndNamesWhatItCannotRead(t *testing.T) {
	s := start(t, &server{})
	want := []string{"a-b", "a/b", "a0", "link", "loop: a folder", "nowhere: nothing"}
	for i := range 200 {
		want = append(want, fmt.Sprintf("tree/%d/%d/f", i%7, i))
	}
	for _, key := range slices.Concat(want[:3], want[6:]) {
		write(t, filepath.Join(s.dir, key), nil)
	}
	for link, target := range map[string]string{"link": "a0", "loop": ".", "nowhere": "absent"} {
		if err := os.Symlink(target, filepath.Join(s.dir, link)); err != nil {
			t.Skip(err)
		}
	}
	slices.Sort(want)
	var got []string
	for _, object := range must(list(t.Context(), open(t, s.config))) {
		if _, target, ok := strings.Cut(object.Problem, "link to "); ok {
			object.Key += ": " + strings.Split(target, ",")[0]
		}
		got = append(got, object.Key)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	s.config.Dir = "absent"
	if _, err := list(t.Context(), open(t, s.config)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder: got %v", err)
	}
}

func TestFileAndFolderOfOneNameConflict(t *testing.T) {
	store := open(t, start(t, &server{}).config)
	if err := put(t.Context(), store, "a/b", nil); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"a", "a/b/c", "a/b/c/d"} {
		if err := put(t.Context(), store, key, nil); !errors.Is(err, etl.ErrConflict) {
			t.Errorf("%s: got %v", key, err)
		}
	}
	if err := errors.Join(store.Delete(t.Context(), "a/b"), put(t.Context(), store, "a", nil)); err != nil {
		t.Errorf("once the folder is empty: %v", err)
	}
}
