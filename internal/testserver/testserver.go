// Package testserver starts real servers for tests and benchmarks. Each listens
// on 127.0.0.1 only, has throw-away keys, and stops at cleanup. A test whose
// server is not installed is skipped, or fails if WAYBILL_REQUIRE_SERVERS is 1.
package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
)

// TB is the part of [testing.TB] that a server needs. See [Run] for programs.
type TB interface {
	Helper()
	Cleanup(func())
	Skipf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Need returns the path of a program on PATH, and otherwise ends the test.
func Need(tb TB, program, howToInstall string) string {
	tb.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		end := tb.Skipf
		if os.Getenv("WAYBILL_REQUIRE_SERVERS") == "1" {
			end = tb.Fatalf
		}
		end("%s is not on PATH; to install it: %s", program, howToInstall)
	}
	return path
}

// Run gives a [TB] to a program that is not a test. It runs the cleanups when
// f ends, and returns a skip or a failure as an error.
func Run(f func(tb TB) error) (err error) {
	s := new(scope)
	defer func() {
		for _, cleanup := range slices.Backward(s.cleanups) {
			cleanup()
		}
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p.error
		default:
			panic(p)
		}
	}()
	return f(s)
}

type (
	scope   struct{ cleanups []func() }
	failure struct{ error }
)

func (s *scope) Helper()                           {}
func (s *scope) Cleanup(f func())                  { s.cleanups = append(s.cleanups, f) }
func (s *scope) Skipf(format string, args ...any)  { s.Fatalf(format, args...) }
func (s *scope) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(tb TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatalf("test server: %v", err)
	}
}

// tempDir returns a new folder in TMPDIR that is removed at cleanup.
func tempDir(tb TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "waybill-server-")
	check(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
