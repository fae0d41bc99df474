package testserver

import (
	"os"
	"os/exec"
)

// Temporal starts Temporal's development server, with the namespace "default",
// and returns its host and port.
func Temporal(tb TB) (addr string) {
	tb.Helper()
	program := Need(tb, "temporal", "conda install -c conda-forge temporalio-cli")
	addr, port := reserve(tb)
	cmd := exec.Command(program, "server", "start-dev", "--ip", "127.0.0.1", "--port", port, "--headless",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	start(tb, cmd, os.Kill, func() bool {
		return listening(addr)() &&
			exec.Command(program, "operator", "namespace", "describe", "--address", addr, "--namespace", "default").Run() == nil
	})
	return addr
}
