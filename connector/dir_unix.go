//go:build unix

package connector

import (
	"errors"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// noBlock keeps the opening of a pipe from waiting for a writer. It also spares
// package os the four system calls with which it sets and clears the flag.
const noBlock = unix.O_NONBLOCK

func isDiskUnwritable(err error) bool {
	return errors.Is(err, unix.EROFS) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)
}

// removeFolder removes an empty folder, and never a file that took its name.
func removeFolder(root *os.Root, name string) error {
	return withFolder(root, path.Dir(name), func(fd int) error { return unix.Unlinkat(fd, path.Base(name), unix.AT_REMOVEDIR) })
}

// withFolder makes a system call that [os.Root] does not offer.
func withFolder(root *os.Root, name string, call func(fd int) error) error {
	folder, err := root.OpenFile(name, os.O_RDONLY|noBlock, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	return call(int(folder.Fd()))
}
