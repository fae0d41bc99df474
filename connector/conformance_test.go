package connector_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/connectortest"
)

func TestDirConforms(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "made")
	connectortest.Store(t, connector.Dir(dir))
	if left := tree(t, dir); len(left) > 0 {
		t.Errorf("after every object was deleted, the folder holds %q", left)
	}
}

func TestFSConforms(t *testing.T) {
	files := connectortest.AwkwardFiles()
	var archive bytes.Buffer
	zipWriter, inMemory := zip.NewWriter(&archive), fstest.MapFS{}
	for key, data := range files {
		inMemory[key] = &fstest.MapFile{Data: []byte(data)}
		w, err := zipWriter.CreateHeader(&zip.FileHeader{Name: key, Method: zip.Deflate, Modified: time.Unix(1e9, 0)})
		check(t, err)
		_, err = io.WriteString(w, data)
		check(t, err)
	}
	check(t, zipWriter.Close())
	zipped, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	check(t, err)
	for name, fsys := range map[string]fs.FS{"without times": inMemory, "without seeking": zipped, "on disk": os.DirFS(folder(t, files))} {
		t.Run(name, func(t *testing.T) { connectortest.ReadStore(t, connector.FS(name, fsys), files) })
	}
}

func TestFilesConforms(t *testing.T) {
	dir := connector.Dir(folder(t, connectortest.AwkwardFiles()))
	connectortest.Source(t, connector.Files{Store: dir})
	connectortest.Source(t, connector.Files{Store: dir, Metadata: true, Sniff: true, Hash: true})
	connectortest.Source(t, connector.Files{Store: bucket{end: errors.ErrUnsupported}, Keys: ids("a", "b", "c"), Hash: true})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder returns a new folder that holds files.
func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for key, data := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, key)), 0o777))
		check(t, os.WriteFile(filepath.Join(dir, key), []byte(data), 0o666))
	}
	return dir
}

// tree returns the path of every file and folder below dir.
func tree(t testing.TB, dir string) (paths []string) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}
