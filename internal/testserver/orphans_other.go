//go:build !linux

package testserver

import (
	"os"
	"os/exec"
)

// dieWithParent does nothing here: only the cleanup stops a server.
func dieWithParent(*exec.Cmd, os.Signal) {}
