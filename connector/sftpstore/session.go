package sftpstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
)

// heartbeat is how often, at most, waiting calls are told that the server answers.
const heartbeat = 20 * time.Millisecond

// A session is one SFTP session, which many calls share.
type session struct {
	*sftp.Client
	tcp   net.Conn // nil for the caller's client
	ended atomic.Bool
	users atomic.Int32

	mu      sync.Mutex
	waiting map[*context.Context]struct{}
	heard   time.Time
}

// dial opens a session on a connection of its own.
func dial(ctx context.Context, cfg Config) (_ *session, err error) {
	if cfg.Host == "" || cfg.User == "" {
		return nil, etl.Fatal(errors.New("sftpstore.Config needs a Host and a User"))
	}
	hosts, err := readHostKeys(cmp.Or(cfg.KnownHosts, "~/.ssh/known_hosts"))
	if err != nil {
		return nil, etl.Fatal(err)
	}
	methods, err := cfg.credentials(ctx)
	if err != nil {
		return nil, etl.Fatal(err)
	}
	tcp, err := new(net.Dialer).DialContext(ctx, "tcp", cfg.address())
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return nil, etl.Fatal(fmt.Errorf("there is no host named %q", dns.Name))
	} else if err != nil {
		return nil, etl.Transient(err)
	}
	s := &session{tcp: tcp}
	defer context.AfterFunc(ctx, s.drop)()
	client, err := cfg.login(ctx, tcp, hosts, methods)
	if err == nil {
		err = s.start(client)
	}
	if err != nil {
		s.drop()
		return nil, err
	}
	go func() {
		_ = s.Wait() // each call in flight gets its own error
		s.drop()
	}()
	return s, nil
}

func (s *session) start(client *ssh.Client) error {
	channel, requests, err := client.OpenChannel("session", nil)
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		return etl.Transient(fmt.Errorf("the server refused a session: %s", refusal.Message))
	} else if err != nil {
		return errLost
	}
	go ssh.DiscardRequests(requests)
	go io.Copy(io.Discard, channel.Stderr()) //nolint:errcheck // unread, it would fill the channel's window
	offered, err := channel.SendRequest("subsystem", true, ssh.Marshal(struct{ Name string }{"sftp"}))
	if err != nil {
		return errLost
	}
	if !offered {
		return etl.Fatal(errors.New("the server accepts the login, but does not offer SFTP"))
	}
	if s.Client, err = sftp.NewClientPipe(listener{channel, s}, channel); err != nil {
		return etl.Transient(errors.New("the server accepts the login, but SFTP did not start"))
	}
	return nil
}

// drop closes the connection, which is the only way to end the calls on it.
func (s *session) drop() {
	if s.tcp != nil {
		s.ended.Store(true)
		_ = s.tcp.Close()
	}
}

// A listener passes each sign of life to the stall timers of the waiting calls:
// one that is queued behind others, or reads a long folder, has not stalled.
type listener struct {
	io.Reader
	*session
}

func (l listener) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.heard) > heartbeat {
		l.heard = time.Now()
		for ctx := range l.waiting {
			flow.Alive(*ctx)
		}
	}
	return n, err
}

// attend ties the stall timer of ctx to the session until leave is called,
// which drops the connection if that timer ran out.
func (s *session) attend(ctx context.Context) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(map[*context.Context]struct{})
	}
	s.waiting[&ctx] = struct{}{}
	return func() {
		s.mu.Lock()
		delete(s.waiting, &ctx)
		s.mu.Unlock()
		if errors.Is(context.Cause(ctx), flow.ErrStalled) {
			s.drop()
		}
	}
}

// An answer is the outcome of requests that run on a goroutine of their own,
// because pkg/sftp takes no context.
type answer[T any] struct {
	value T
	err   error
}

// ask starts requests, and returns the channel of their answer.
func ask[T any](requests func() (T, error)) <-chan answer[T] {
	done := make(chan answer[T], 1)
	go func() {
		value, err := requests()
		done <- answer[T]{value, err}
	}()
	return done
}

// await waits for an answer, or for ctx to end.
func await[T any](ctx context.Context, s *session, done <-chan answer[T]) (value T, err error) {
	defer s.attend(ctx)()
	select {
	case a := <-done:
		return a.value, s.classify(a.err)
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
