package sftpstore_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh/agent"

	"github.com/waybill/waybill/connector/sftpstore"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/testserver"
)

func TestLogin(t *testing.T) {
	type config = sftpstore.Config
	for name, tt := range map[string]struct {
		change  func(t *testing.T, s *server, c *config)
		wantErr string
	}{
		"password": {change: func(*testing.T, *server, *config) {}},
		"key":      {change: func(t *testing.T, s *server, c *config) { c.Password, c.Identity = "", keyFile(t, s.userKey, "") }},
		"locked key": {change: func(t *testing.T, s *server, c *config) {
			c.Password, c.Identity, c.Passphrase = "", keyFile(t, s.userKey, "p"), "p"
		}},
		"agent": {change: func(t *testing.T, s *server, c *config) { c.Password = ""; startAgent(t, s) }},

		"wrong password": {func(_ *testing.T, _ *server, c *config) { c.Password = "SECRET" }, "refused the login"},
		"wrong key":      {func(t *testing.T, _ *server, c *config) { c.Password, c.Identity = "", keyFile(t, newKey(), "") }, "refused the login"},
		"no passphrase":  {func(t *testing.T, s *server, c *config) { c.Identity = keyFile(t, s.userKey, "p") }, "passphrase_env"},
		"no key file":    {func(_ *testing.T, _ *server, c *config) { c.Identity = "~/absent" }, "identity file"},
		"no credentials": {func(_ *testing.T, _ *server, c *config) { c.Password = "" }, "nothing to log in"},
		"unknown host":   {func(_ *testing.T, _ *server, c *config) { c.KnownHosts = "" }, "ssh-keyscan -p"},
		"other host key": {func(t *testing.T, _ *server, c *config) { c.KnownHosts = hostsFile(t, c.Host, public(newKey())) }, "ssh-keygen -R"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, &server{})
			tt.change(t, s, &s.config)
			store := open(t, s.config)
			var callers sync.WaitGroup
			for range 20 {
				callers.Go(func() {
					_, err := read(t.Context(), store, "absent")
					if loggedIn := errors.Is(err, fs.ErrNotExist); loggedIn != (tt.wantErr == "") || etl.IsFatal(err) == loggedIn ||
						!strings.Contains(err.Error(), tt.wantErr) || strings.Contains(err.Error(), "SECRET") {
						t.Errorf("got %v; want %q", err, tt.wantErr)
					}
				})
			}
			callers.Wait()
			if tt.wantErr != "" && (s.proxy.Connections() > 1 || s.passwords.Load() > 1) {
				t.Errorf("the server saw %d connections and %d passwords", s.proxy.Connections(), s.passwords.Load())
			}
		})
	}
}

func startAgent(t *testing.T, s *server) {
	dir := must(os.MkdirTemp("", "agent")) // short enough for a socket's name
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket := must(net.Listen("unix", filepath.Join(dir, "s")))
	t.Cleanup(func() { socket.Close() })
	t.Setenv("SSH_AUTH_SOCK", socket.Addr().String())
	keys := agent.NewKeyring()
	if err := keys.Add(agent.AddedKey{PrivateKey: s.userKey}); err != nil {
		t.Fatal(err)
	}
	go func() {
		for c, err := socket.Accept(); err == nil; c, err = socket.Accept() {
			go func() {
				defer c.Close()
				_ = agent.ServeAgent(keys, c)
			}()
		}
	}()
}

func TestPasswordFromTheEnvironmentAnswersAPrompt(t *testing.T) {
	s := start(t, &server{interactive: true})
	t.Setenv("LEGACY_PASSWORD", password)
	store := must(sftpstore.Open("sftp://me@" + s.config.Host + "/~/in?password_env=LEGACY_PASSWORD&known_hosts=" + s.config.KnownHosts))
	defer store.(*sftpstore.Store).Close()
	write(t, filepath.Join(s.dir, "in", "a"), []byte("hello"))
	if got, err := read(quick(t), store, "a"); string(got) != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheCommandForAnUnknownHostMakesItKnown(t *testing.T) {
	testserver.Need(t, "ssh-keyscan", "apt install openssh-client")
	sshd := testserver.OpenSSH(t)
	cfg := sftpstore.Config{Host: sshd.Addr, User: sshd.User, Identity: sshd.KeyFile, KnownHosts: filepath.Join(t.TempDir(), "hosts")}
	_, err := list(t.Context(), open(t, cfg))
	_, command, ok := strings.Cut(fmt.Sprint(err), "then run: ")
	if !ok {
		t.Fatalf("got %v", err)
	}
	if out, err := exec.Command("sh", "-c", command).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	if _, err := list(t.Context(), open(t, cfg)); err != nil {
		t.Error(err)
	}
}

func TestOpenLocation(t *testing.T) {
	for location, want := range map[string]string{
		"SFTP://me@Files.example:22/srv//export/?identity=key": "sftp://me@files.example/srv/export",
		"sftp://me@files.example:2222/":                        "sftp://me@files.example:2222/",
		"sftp://me@files.example":                              "sftp://me@files.example/~",
		"sftp://me@files.example/~/":                           "sftp://me@files.example/~",
		"sftp://me@[::1]/~/my%20files?connections=1":           "sftp://me@[::1]/~/my%20files",
		"sftp://me:SECRET@files.example/":                      "holds a password",
		"sftp://me:SECRET#1@files.example/":                    "not of the form",
		"sftp://me@files.example/?password=SECRET":             "unknown parameter",
		"sftp://me@files.example/?password_env=SECRET":         "is not set",
		"sftp://me@files.example/?connections=0":               "whole number",
		"sftp://files.example/":                                "must name a user",
		"s3://bucket":                                          "unsupported",
	} {
		store, err := sftpstore.Open(location)
		if err == nil && store.Location() != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET")) {
			t.Errorf("%s: got %v, %v; want %s", location, store, err, want)
		}
	}
}
