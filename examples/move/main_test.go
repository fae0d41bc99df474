package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
)

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_MOVE") != "" {
		main()
		return
	}
	m.Run()
}

// move runs the program in dir, and checks its exit status.
func move(t *testing.T, dir string, wantStatus int, args ...string) string {
	t.Helper()
	cmd := exec.Command(must(os.Executable()), args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "RUN_MOVE=1", "HOME="+dir, "SSH_AUTH_SOCK=")
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantStatus {
		t.Fatalf("move %s: %v; want exit status %d\n%s", strings.Join(args, " "), err, wantStatus, out)
	}
	return string(out)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// folderOf returns a new folder that holds files.
func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for key, data := range files {
		name := filepath.Join(dir, key)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(data), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func storeAt(t *testing.T, location string) etl.Store {
	store := must(connector.Open(location, stores...))
	if closer, ok := store.(io.Closer); ok {
		t.Cleanup(func() { closer.Close() })
	}
	return store
}

// wantFiles checks that a location holds exactly these files.
func wantFiles(t *testing.T, location string, want map[string]string) {
	t.Helper()
	store, count := storeAt(t, location), 0
	for object, err := range store.List(t.Context(), "") {
		if err != nil {
			t.Fatal(err)
		}
		r := must(etl.OpenFile(t.Context(), store, object.Key))
		got := string(must(io.ReadAll(r)))
		r.Close()
		if data, ok := want[object.Key]; !ok || got != data {
			t.Errorf("%q has the wrong bytes, or should not be there", object.Key)
		}
		count++
	}
	if count != len(want) {
		t.Errorf("%s holds %d files, want %d", location, count, len(want))
	}
}

const (
	lease = "Lease of the east warehouse, signed 4 May 2019.\n"
	note  = "Delivery note 0042: twelve crates, none damaged.\n"
)

func TestSample(t *testing.T) {
	dir := t.TempDir()
	move(t, dir, 0, "run")
	wantFiles(t, filepath.Join(dir, "move-target"), map[string]string{
		"contracts/lease 2019.txt":     lease,
		"contracts/crates+pallets.txt": "Supply of packing crates, renewed each January.\n",
		"scans/0042.txt":               note,
	})
	move(t, dir, 0, "run", "--mapping", must(filepath.Abs("sample/mapping.csv")), "--work", "mapped-work", "--to", "mapped-target")
	wantFiles(t, filepath.Join(dir, "mapped-target"), map[string]string{"2019/lease.txt": lease, "2021/delivery-0042.txt": note})
}

func TestMapping(t *testing.T) {
	type counts struct{ Excluded, Rejected, Planned int }
	source := folderOf(t, map[string]string{"a": "A", "b": "B", "c": "C"})
	web := httptest.NewServer(http.FileServer(http.Dir(source)))
	defer web.Close()
	for name, tt := range map[string]struct {
		from, mapping string
		status        int
		rows, files   counts
		want          map[string]string
	}{
		"unnamed files are excluded":  {source, "from,to\na,x/1\n", 0, counts{0, 0, 1}, counts{2, 0, 1}, map[string]string{"x/1": "A"}},
		"as a spreadsheet saves it":   {source, "\ufeffNew names\r\nTo;From\r\nx/1;a\r\n;\r\n", 0, counts{0, 0, 1}, counts{2, 0, 1}, map[string]string{"x/1": "A"}},
		"a row names no file":         {source, "from,to\na,1\nd,2\n", 3, counts{0, 1, 1}, counts{2, 0, 1}, map[string]string{"1": "A"}},
		"two files get one key":       {source, "from,to\na,1\nb,2\nc,2\n", 3, counts{0, 0, 3}, counts{0, 2, 1}, map[string]string{"1": "A"}},
		"a key is empty or leads out": {source, "from,to\na,1\nb,\nc,../2\n", 3, counts{0, 0, 3}, counts{0, 2, 1}, map[string]string{"1": "A"}},
		"from a web server":           {web.URL, "from,to\na,1\nd,2\n", 3, counts{0, 1, 1}, counts{0, 0, 1}, map[string]string{"1": "A"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folderOf(t, map[string]string{"names.csv": tt.mapping})
			flags := []string{"--from", tt.from, "--mapping", "names.csv"}
			move(t, dir, tt.status, append([]string{"run"}, flags...)...)
			wantFiles(t, filepath.Join(dir, "move-target"), tt.want)
			var status struct{ Entities []counts }
			out := move(t, dir, tt.status, append([]string{"status", "--json"}, flags...)...)
			if err := json.NewDecoder(strings.NewReader(out)).Decode(&status); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff([]counts{tt.rows, tt.files}, status.Entities); diff != "" {
				t.Error(diff)
			}
		})
	}
}
