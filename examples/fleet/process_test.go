package main

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/waybill/waybill/etl"
)

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_FLEET") != "" {
		main()
	}
	m.Run()
}

// A site is a folder in which the program runs, with the same flags each time.
type site struct {
	*testing.T
	dir        string
	flags, env []string
}

// A process is one run of the program.
type process struct {
	*testing.T
	cmd *exec.Cmd

	mu     sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(b)
}

func (p *process) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// start starts a command. Its arguments outrank the site's flags.
func (s site) start(command string, args ...string) *process {
	s.Helper()
	program, err := os.Executable()
	s.must(err)
	p := &process{T: s.T, cmd: exec.Command(program, append(append([]string{command}, s.flags...), args...)...)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = s.dir, append(append(os.Environ(), "RUN_FLEET=1"), s.env...), p, p
	s.must(p.cmd.Start())
	s.Cleanup(p.kill)
	return p
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func (p *process) interrupt() *process {
	if err := p.cmd.Process.Signal(os.Interrupt); err != nil {
		p.Skipf("cannot interrupt a process: %v", err)
	}
	return p
}

// exits waits for the end, and returns the output.
func (p *process) exits(status int) string {
	p.Helper()
	defer time.AfterFunc(2*time.Minute, func() { _ = p.cmd.Process.Kill() }).Stop()
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != status {
		p.Fatalf("%q: %v; want exit status %d\n%s", p.cmd.Args[1:], err, status, p)
	}
	return p.String()
}

// says waits until the output has every part.
func (p *process) says(parts ...string) *process {
	p.Helper()
	for _, part := range parts {
		if !eventually(func() bool { return strings.Contains(p.String(), part) }) {
			p.Fatalf("%q does not say %q:\n%s", p.cmd.Args[1:], part, p)
		}
	}
	return p
}

func eventually(done func() bool) bool {
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			return false
		}
	}
	return true
}

// balance returns the counts of the last entity.
func (s site) balance(status int) etl.Balance {
	s.Helper()
	var parsed etl.Status
	s.must(json.Unmarshal([]byte(s.start("status", "--json").exits(status)), &parsed))
	counts := parsed.Entities[len(parsed.Entities)-1].Balance
	counts.Location = ""
	return counts
}

// files returns the contents of a folder by key, temporary files included.
func (s site) files(folder string) map[string]string {
	files, root := map[string]string{}, os.DirFS(filepath.Join(s.dir, folder))
	_ = fs.WalkDir(root, ".", func(key string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			text, _ := fs.ReadFile(root, key)
			files[key] = string(text)
		}
		return nil
	})
	return files
}

// reach waits until the folder "to" has n finished files, and returns how many it has.
func (s site) reach(n int) (found int) {
	s.Helper()
	if !eventually(func() bool {
		names, _ := filepath.Glob(filepath.Join(s.dir, "to", "*.bin"))
		found = len(names)
		return found >= n
	}) {
		s.Fatalf("the target has %d files, not %d", found, n)
	}
	return found
}
