//go:build unix

package connector_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
)

func TestDirLocationResolvesLinks(t *testing.T) {
	base := folder(t, map[string]string{"real/sub/file": ""})
	t.Chdir(base)
	for link, target := range map[string]string{"parent": "real", "sub": "real/sub", "ahead": "parent/new", "circle": "circle"} {
		check(t, os.Symlink(target, link))
	}
	for spelling, want := range map[string]string{"parent/new": "real/new", "sub/../new": "real/new", "ahead": "real/new", "circle/x": "circle/x"} {
		if got := connector.Dir(spelling).Location(); got != filepath.Join(base, want) {
			t.Errorf("%q is at %q, want %q", spelling, got, want)
		}
	}
}

func TestDirListsLinksAndSpecialFiles(t *testing.T) {
	base := folder(t, map[string]string{"root/sub/file": "inside", "out/file": "outside"})
	dir := connector.Dir(filepath.Join(base, "root"))
	t.Chdir(string(dir))
	for link, target := range map[string]string{
		"absolute": base + "/root/sub/file", "sub/relative": "../sub/file", "dangling": "nowhere",
		"folder": "sub", "outside": "../out/file", "outside-folder": "../out",
	} {
		check(t, os.Symlink(target, link))
	}
	check(t, unix.Mkfifo("pipe", 0o666))

	const leadsOut = ": a symbolic link leads out of the folder; name a folder that holds both ends, or copy the files in"
	keys, err := listing(t, dir, "")
	check(t, err)
	if diff := cmp.Diff([]string{
		"absolute", "dangling: it is a symbolic link to nothing", "folder: it is a symbolic link to a folder, which a listing does not follow",
		"outside" + leadsOut, "outside-folder" + leadsOut, "pipe: it is a device, a pipe or a socket, not a file", "sub/file", "sub/relative",
	}, keys); diff != "" {
		t.Error(diff)
	}
	for key, want := range map[string]string{"absolute": "inside", "sub/relative": "inside", "folder/file": "inside", "outside": "", "outside-folder/file": "", "pipe": "", "pipe/x": ""} {
		if got, err := get(t, dir, key); got != want || (err == nil) != (want != "") {
			t.Errorf("Open(%q) reads %q, %v; want %q", key, got, err, want)
		}
	}
	if keys, err := listing(t, dir, "outside-folder/"); err == nil {
		t.Errorf("a folder outside lists as %q", keys)
	}
	for _, key := range []string{"outside", "outside-folder/new", "dangling", "dangling/new", "pipe", "pipe/new"} {
		if _, err := put(t, dir, key, "new", ""); err == nil {
			t.Errorf("Put(%q) succeeds", key)
		}
	}
	if left := tree(t, filepath.Join(base, "out")); len(left) != 1 {
		t.Errorf("the folder outside holds %q", left)
	}
}

func TestFileFollowsALinkThatTheUserNames(t *testing.T) {
	base := folder(t, map[string]string{"exports/monday.csv": "rows", "job/notes": ""})
	check(t, os.Symlink("../exports/monday.csv", filepath.Join(base, "job/latest.csv")))
	store, key := connector.File(filepath.Join(base, "job/latest.csv"))
	if got, err := get(t, store, key); got != "rows" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDirReadsNamesThatAreNotUTF8(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS allows no such name")
	}
	const key = "caf\xe9/men\xfc.txt"
	dir := connector.Dir(t.TempDir())
	_, err := put(t, dir, key, "x", "")
	check(t, err)
	if keys, err := listing(t, dir, ""); err != nil || !slices.Equal(keys, []string{key}) {
		t.Errorf("the listing is %q, %v", keys, err)
	}
}

func TestDirTellsALockedFolderFromALockedRoot(t *testing.T) {
	base := folder(t, map[string]string{"a": "", "locked/file": ""})
	dir := connector.Dir(base)
	check(t, errors.Join(os.Chmod(base+"/locked", 0), os.Chmod(base, 0o555), os.Chmod(filepath.Dir(base), 0o755)))
	t.Cleanup(func() { check(t, errors.Join(os.Chmod(base, 0o755), os.Chmod(base+"/locked", 0o755))) })
	if os.Geteuid() == 0 { // no folder is locked to root
		if err := syscall.Seteuid(65534); err != nil {
			t.Skip("cannot act as another user:", err)
		}
		defer func() { check(t, syscall.Seteuid(0)) }()
		if _, err := os.Stat(base); err != nil {
			t.Skip("another user cannot reach the temporary folder:", err)
		}
	}

	if _, err := listing(t, dir, ""); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "locked/") {
		t.Errorf("the listing ends in %v, want a refusal that names the folder", err)
	}
	for key, fatal := range map[string]bool{"new": true, "folder/new": true, "locked/new": false} {
		_, err := put(t, dir, key, "", "")
		if !errors.Is(err, fs.ErrPermission) || etl.IsFatal(err) != fatal || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("Put(%q) = %v, want a refusal without a temporary name, fatal: %t", key, err, fatal)
		}
	}
	if _, err := connector.Dir(base+"/locked").Stat(t.Context(), "file"); !etl.IsFatal(err) {
		t.Errorf("Stat in a locked root = %v, want a fatal error", err)
	}
}
