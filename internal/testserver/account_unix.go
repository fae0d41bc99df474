//go:build unix

package testserver

import (
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// dropRoot makes cmd run as "nobody", and gives that account cmd.Dir, if this
// process is root.
func dropRoot(tb TB, cmd *exec.Cmd) {
	tb.Helper()
	if os.Geteuid() != 0 {
		return
	}
	nobody, err := user.Lookup("nobody")
	check(tb, err)
	uid, err := strconv.Atoi(nobody.Uid)
	check(tb, err)
	gid, err := strconv.Atoi(nobody.Gid)
	check(tb, err)
	check(tb, os.Chown(cmd.Dir, uid, gid))
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
}
