package testserver

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// PostgreSQL starts PostgreSQL and returns the URL of an empty database, with
// the password of its owner.
func PostgreSQL(tb TB) (url string) {
	tb.Helper()
	const install = "apt install postgresql, and put /usr/lib/postgresql/VERSION/bin on PATH"
	initdb, postgres := Need(tb, "initdb", install), Need(tb, "postgres", install)
	dir, password := tempDir(tb), rand.Text()
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir = dir
		dropRoot(tb, cmd)
		return cmd
	}
	check(tb, os.WriteFile(filepath.Join(dir, "password"), []byte(password), 0o644))
	output, err := command(initdb, "-D", "data", "-U", "waybill", "--pwfile", "password", "--auth", "scram-sha-256",
		"--encoding", "UTF8", "--no-locale", "--no-sync").CombinedOutput()
	if err != nil {
		tb.Fatalf("initdb: %v\n%s", err, output)
	}
	addr, port := reserve(tb)
	cmd := command(postgres, "-D", "data", "-p", port, "-c", "listen_addresses=127.0.0.1",
		"-c", "unix_socket_directories=", "-c", "fsync=off")
	start(tb, cmd, os.Interrupt, func() bool {
		status, _ := os.ReadFile(filepath.Join(dir, "data", "postmaster.pid"))
		return strings.Contains(string(status), "\nready")
	})
	return "postgres://waybill:" + password + "@" + addr + "/postgres?sslmode=disable"
}
