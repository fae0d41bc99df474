package connector

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

const noBlock = 0

func isDiskUnwritable(err error) bool {
	return errors.Is(err, windows.ERROR_WRITE_PROTECT) || errors.Is(err, windows.ERROR_DISK_FULL) ||
		errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) || errors.Is(err, windows.ERROR_DISK_QUOTA_EXCEEDED)
}

// removeFolder removes an empty folder, and no file or link.
func removeFolder(root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return windows.ERROR_DIRECTORY
	}
	return root.Remove(name)
}

func renameNoReplace(*os.Root, string, string) error { return errors.ErrUnsupported }

func startFlush(*os.File, int64, int64) {}

// flushFile makes each file durable, as only an administrator may flush a volume.
func flushFile(file *os.File) error { return file.Sync() }

// flushDisk has nothing left to do.
func flushDisk(*os.Root) error { return nil }
