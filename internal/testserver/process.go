package testserver

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

const (
	startLimit = 2 * time.Minute
	stopLimit  = 5 * time.Second
)

// reserve returns a loopback address for a server to bind. A connection that is
// left in TIME_WAIT keeps the system from giving the port to anyone else.
func reserve(tb TB) (addr, port string) {
	tb.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(tb, err)
	defer l.Close()
	addr = l.Addr().String()
	client, err := net.Dial("tcp", addr)
	check(tb, err)
	defer client.Close()
	server, err := l.Accept()
	check(tb, err)
	check(tb, server.Close())
	_, port, err = net.SplitHostPort(addr)
	check(tb, err)
	return addr, port
}

// start runs cmd until cleanup, when it sends it stop, and returns once ready
// reports true.
func start(tb TB, cmd *exec.Cmd, stop os.Signal, ready func() bool) {
	tb.Helper()
	log, err := os.Create(filepath.Join(tempDir(tb), "log"))
	check(tb, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd, stop)

	started, exited := make(chan error), make(chan struct{})
	go func() {
		// Linux takes the thread that started a child for its parent.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	check(tb, <-started)
	tb.Cleanup(func() {
		if cmd.Process.Signal(stop) == nil {
			select {
			case <-exited:
			case <-time.After(stopLimit):
			}
		}
		_ = cmd.Process.Kill()
		<-exited
	})

	for deadline := time.After(startLimit); !ready(); {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(log.Name())
		tb.Fatalf("%s did not start:\n%s", filepath.Base(cmd.Path), output)
	}
}

func listening(addr string) func() bool {
	return func() bool {
		conn, err := net.DialTimeout("tcp", addr, time.Second)
		return err == nil && conn.Close() == nil
	}
}

func healthy(url string) func() bool {
	client := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	return func() bool {
		resp, err := client.Get(url)
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	}
}
