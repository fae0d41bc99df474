package connector

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameNoReplace(folder *os.Root, from, to string) error {
	return withFolder(folder, ".", func(fd int) error { return unix.Renameat2(fd, from, fd, to, unix.RENAME_NOREPLACE) })
}

// startFlush starts writing a part of a file to the disk. It is only a hint.
func startFlush(file *os.File, offset, n int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, n, unix.SYNC_FILE_RANGE_WRITE)
}

// flushFile leaves the work to flushDisk, which does it for all files at once.
func flushFile(*os.File) error { return nil }

func flushDisk(root *os.Root) error { return withFolder(root, ".", unix.Syncfs) }
