//go:build unix && !linux

package connector

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func renameNoReplace(*os.Root, string, string) error { return errors.ErrUnsupported }

func startFlush(*os.File, int64, int64) {}

// flushFile hands the bytes to the drive. On macOS, that is far quicker than
// [os.File.Sync], which also has the drive empty its cache.
func flushFile(file *os.File) error { return unix.Fsync(int(file.Fd())) }

// flushDisk writes out the folders, and has the drive empty its cache.
func flushDisk(root *os.Root) error {
	folder, err := root.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	_ = unix.Sync() // it cannot fail
	return folder.Sync()
}
