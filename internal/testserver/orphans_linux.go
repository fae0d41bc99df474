package testserver

import (
	"os"
	"os/exec"
	"syscall"
)

// dieWithParent has the kernel send stop to cmd if this process is killed.
func dieWithParent(cmd *exec.Cmd, stop os.Signal) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Pdeathsig = stop.(syscall.Signal)
}
