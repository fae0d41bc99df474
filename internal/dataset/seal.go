package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A dataset's seal is its SHA-256, in a file beside it that sha256sum can
// check. That file gets the dataset's own modification time, so that a command
// can tell without hashing that nobody has written since.
const sealSuffix = ".sha256"

// alwaysHashed is the size up to which hashing a dataset costs too little to save.
const alwaysHashed = 16 << 20

// A Seal names a dataset and its SHA-256.
type Seal struct{ File, SHA256 string }

func remedy(path string) string {
	switch name := filepath.Base(path); {
	case name == ledgerName:
		return "restore it from a backup, as it holds the receipts"
	case strings.HasPrefix(name, "extraction"):
		return "restore it from a backup, or move it out of the work folder and extract again"
	}
	return "transform again to rebuild it"
}

func hashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.CopyBuffer(h, struct{ io.Reader }{f}, make([]byte, 256<<10)); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

func syncFile(path string) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// syncDir makes renames durable where the system allows it; Windows does not.
func syncDir(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}

// settle makes a finished file durable, and returns its SHA-256.
func settle(path string) (sum string, err error) {
	var g errgroup.Group
	g.Go(func() error { return syncFile(path) })
	sum, err = hashFile(path)
	return sum, errors.Join(err, g.Wait())
}

// writeSeal seals the file at current, which is or will be called name.
func (f *Folder) writeSeal(name, current, sum string) error {
	info, err := os.Stat(current)
	if err != nil {
		return err
	}
	temp := f.TempPath("seal")
	if err := os.WriteFile(temp, fmt.Appendf(nil, "%s  %s\n", sum, name), 0o600); err != nil {
		return err
	}
	if err := errors.Join(os.Chtimes(temp, info.ModTime(), info.ModTime()), syncFile(temp)); err != nil {
		return err
	}
	return os.Rename(temp, f.path(name)+sealSuffix)
}

func readSeal(path string) (string, error) {
	text, err := os.ReadFile(path + sealSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s has lost its seal, %s; %s", path, filepath.Base(path)+sealSuffix, remedy(path))
	}
	sum, _, _ := strings.Cut(string(text), " ")
	return sum, err
}

// checkSeal holds a file against its seal. Unless thorough, it trusts a large
// file whose modification time is unchanged.
func checkSeal(path string, thorough bool) error {
	want, err := readSeal(path)
	if err != nil {
		return err
	}
	if !thorough {
		file, err1 := os.Stat(path)
		seal, err2 := os.Stat(path + sealSuffix)
		if err1 == nil && err2 == nil && file.Size() > alwaysHashed && file.ModTime().Equal(seal.ModTime()) {
			return nil
		}
	}
	got, err := hashFile(path)
	if err == nil && got != want {
		return fmt.Errorf("%s was edited or is damaged: its SHA-256 is %s, and its seal says %s; %s", path, got, want, remedy(path))
	}
	return err
}
