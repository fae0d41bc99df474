//go:build !unix

package testserver

import "os/exec"

func dropRoot(TB, *exec.Cmd) {}
