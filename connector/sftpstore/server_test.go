package sftpstore_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"flag"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/waybill/waybill/connector/sftpstore"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/faultproxy"
	"github.com/waybill/waybill/internal/flow"
)

// TestMain keeps every test from the keys and known hosts of whoever runs it.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("HOME", home)
	os.Setenv("USERPROFILE", home)
	os.Unsetenv("SSH_AUTH_SOCK")
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	m.Run()
}

const password = "correct horse"

// A server is pkg/sftp's, behind SSH and a proxy.
type server struct {
	handlers       *sftp.Handlers // nil serves the folder dir
	maxConnections int32
	interactive    bool // the password is asked for by keyboard-interactive

	dir     string
	userKey ed25519.PrivateKey
	config  sftpstore.Config // logs in by password
	proxy   *faultproxy.Proxy

	connections, passwords atomic.Int32
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

func public(key ed25519.PrivateKey) ssh.PublicKey { return must(ssh.NewPublicKey(key.Public())) }

func write(t *testing.T, name string, data []byte) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return name
}

func tempFile(t *testing.T, data []byte) string {
	return write(t, filepath.Join(t.TempDir(), "file"), data)
}

func keyFile(t *testing.T, key ed25519.PrivateKey, passphrase string) string {
	if passphrase == "" {
		return tempFile(t, pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, ""))))
	}
	return tempFile(t, pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase)))))
}

func hostsFile(t *testing.T, address string, key ssh.PublicKey) string {
	return tempFile(t, []byte(knownhosts.Line([]string{address}, key)+"\n"))
}

func start(t *testing.T, s *server) *server {
	t.Helper()
	s.dir, s.userKey = t.TempDir(), newKey()
	allow := func(ok bool) (*ssh.Permissions, error) {
		if !ok {
			return nil, errors.New("denied")
		}
		return nil, nil
	}
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return allow(bytes.Equal(key.Marshal(), public(s.userKey).Marshal()))
		},
		KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password:"}, []bool{false})
			s.passwords.Add(int32(len(answers)))
			return allow(err == nil && answers[0] == password)
		},
	}
	if !s.interactive {
		config.PasswordCallback = func(_ ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
			s.passwords.Add(1)
			return allow(string(given) == password)
		}
	}
	hostKey := newKey()
	config.AddHostKey(must(ssh.NewSignerFromKey(hostKey)))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for tcp, err := listener.Accept(); err == nil; tcp, err = listener.Accept() {
			go s.serve(tcp, config)
		}
	}()
	s.proxy = must(faultproxy.Start(listener.Addr().String(), 0))
	t.Cleanup(s.proxy.Close)
	s.config = sftpstore.Config{Host: s.proxy.Addr(), User: "me", Password: password, KnownHosts: hostsFile(t, s.proxy.Addr(), public(hostKey))}
	return s
}

// serve allows one session on a connection.
func (s *server) serve(tcp net.Conn, config *ssh.ServerConfig) {
	defer tcp.Close()
	defer s.connections.Add(-1)
	if n := s.connections.Add(1); s.maxConnections > 0 && n > s.maxConnections {
		return
	}
	_, channels, global, err := ssh.NewServerConn(tcp, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	first, ok := <-channels
	if !ok {
		return
	}
	channel, requests, err := first.Accept()
	if err != nil {
		return
	}
	go func() {
		for r := range requests {
			_ = r.Reply(r.Type == "subsystem", nil)
		}
	}()
	if s.handlers != nil {
		_ = sftp.NewRequestServer(channel, *s.handlers).Serve()
	} else {
		_ = must(sftp.NewServer(channel, sftp.WithServerWorkingDirectory(s.dir))).Serve()
	}
}

func open(t *testing.T, cfg sftpstore.Config) *sftpstore.Store {
	store := sftpstore.New(cfg)
	t.Cleanup(func() { store.Close() })
	return store
}

// quick gives the engine's retries and stall timer, with short waits.
func quick(t *testing.T) context.Context {
	return flow.With(t.Context(), flow.New(flow.Settings{Attempts: 4, Backoff: time.Millisecond, Stall: 2 * time.Second}))
}

func read(ctx context.Context, store etl.Store, key string) ([]byte, error) {
	r, err := etl.OpenFile(ctx, store, key)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func put(ctx context.Context, store etl.WritableStore, key string, data []byte) error {
	return etl.Retry(ctx, func(ctx context.Context) error {
		_, _, err := store.Put(ctx, key, bytes.NewReader(data), etl.PutOptions{Size: int64(len(data))})
		return err
	})
}

func list(ctx context.Context, store etl.Store) (objects []etl.Object, err error) {
	for object, err := range store.List(ctx, "") {
		if err != nil {
			return objects, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}
