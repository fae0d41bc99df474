package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/internal/testserver"
)

// TestMain makes the test binary the program itself when a test starts it.
func TestMain(m *testing.M) {
	if os.Getenv("AEM_TEST_IS_MAIN") != "" {
		main()
		return
	}
	m.Run()
}

// A shell runs the program in a folder of its own.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell {
	t.Parallel()
	return &shell{T: t, dir: t.TempDir(), env: append(os.Environ(), "AEM_TEST_IS_MAIN=1")}
}

func (s *shell) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// aem runs the program, which must end with this status, and returns its output.
func (s *shell) aem(status int, args ...string) string {
	s.Helper()
	self, err := os.Executable()
	s.check(err)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.Context(), self, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		s.Fatalf("aem %q: %v, want status %d\n%s%s", args, err, status, out, &stderr)
	}
	return string(out)
}

func (s *shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s *shell) read(name string) string {
	s.Helper()
	data, err := os.ReadFile(s.path(name))
	s.check(err)
	return string(data)
}

func (s *shell) append(name, text string) {
	s.Helper()
	s.check(os.WriteFile(s.path(name), []byte(s.read(name)+text), 0o600))
}

// copySample makes "export" a copy of the sample.
func (s *shell) copySample() { s.check(os.CopyFS(s.path("export"), os.DirFS("sample"))) }

type file struct {
	Data     string
	Modified time.Time
}

func (s *shell) files(dir string) map[string]file {
	s.Helper()
	files := map[string]file{}
	s.check(fs.WalkDir(os.DirFS(s.path(dir)), ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files[key] = file{s.read(dir + "/" + key), info.ModTime()}
		}
		return err
	}))
	return files
}

// checkTarget wants the sample's metadata in dir, each asset's own bytes at its path, and no more.
func (s *shell) checkTarget(dir string) {
	s.Helper()
	files := s.files(dir)
	etltest.Golden(s, "testdata/metadata.csv", files["metadata.csv"].Data)
	rows, err := csv.NewReader(strings.NewReader(files["metadata.csv"].Data)).ReadAll()
	s.check(err)
	for _, row := range rows[1:] {
		want, err := embedded.ReadFile("sample/binaries/" + row[1])
		s.check(err)
		if files[strings.TrimPrefix(row[0], "/content/dam/")].Data != string(want) {
			s.Errorf("%s is not the file of asset %s", row[0], row[1])
		}
	}
	if len(files) != len(rows) {
		s.Errorf("%d files for %d assets and their metadata", len(files), len(rows)-1)
	}
}

type counts struct{ Extracted, Excluded, Rejected, Loaded int }

// checkAssets compares the assets' balance in an incomplete migration of "export".
func (s *shell) checkAssets(want counts) {
	s.Helper()
	var status struct{ Entities []counts }
	s.check(json.Unmarshal([]byte(s.aem(3, "status", "--json", "--export", "export")), &status))
	if got := status.Entities[3]; got != want {
		s.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheSampleMigratesOnceToEachTarget(t *testing.T) {
	s := newShell(t)
	if out := s.aem(0, "run"); !strings.Contains(out, "aem-target") {
		t.Errorf("the output does not say where the results are:\n%s", out)
	}
	s.checkTarget("aem-target")
	for _, name := range []string{"folders-mapping.csv", "taxonomy-aem.csv"} {
		etltest.Golden(t, "testdata/"+name, s.read("aem-work/out/"+name))
	}
	for _, name := range []string{"taxonomy-aem.xlsx", "taxonomy-package.zip"} {
		if !strings.HasPrefix(s.read("aem-work/out/"+name), "PK") {
			t.Errorf("%s is no archive", name)
		}
	}

	target, out := s.files("aem-target"), s.files("aem-work/out")
	s.aem(0, "run")
	if diff := cmp.Diff(target, s.files("aem-target")) + cmp.Diff(out, s.files("aem-work/out")); diff != "" {
		t.Errorf("the second run wrote:\n%s", diff)
	}
	s.aem(0, "run", "--to", "production")
	s.checkTarget("production")
}

func TestBadAssetsAreRejectedAndTheRestIsLoaded(t *testing.T) {
	s := newShell(t)
	s.copySample()
	s.append("export/metadata-legacy.csv", "a,99,a.png,,,active,,,\nb,2,b.png,,,active,,t99,\nc,2,c.png,,soon,active,,,\nd,2,d.png,,,active,,,\n")
	for _, id := range []string{"a", "b", "c"} {
		s.check(os.WriteFile(s.path("export/binaries/"+id), []byte(s.read("export/binaries/1")), 0o600))
	}
	s.aem(3, "run", "--export", "export")
	s.checkTarget("aem-target")
	s.checkAssets(counts{Extracted: 40, Excluded: 5, Rejected: 4, Loaded: 31})
}

func TestRulesCanChangeWhenTheLegacyDataIsGone(t *testing.T) {
	s := newShell(t)
	s.copySample()
	s.aem(0, "extract", "--export", "export")
	extractions, err := filepath.Glob(s.path("aem-work/extraction*.db"))
	if s.check(err); len(extractions) != 1 {
		t.Fatalf("the extractions are %q", extractions)
	}
	extraction := "aem-work/" + filepath.Base(extractions[0])
	sealed := s.read(extraction)
	for _, name := range []string{"binaries", "folders-legacy.csv", "taxonomy-legacy.csv", "metadata-legacy.csv"} {
		s.check(os.RemoveAll(s.path("export/" + name)))
	}
	s.append("export/folder-rules.txt", "/products/kettles -> REMOVE\n")
	s.aem(0, "transform", "--export", "export")
	s.checkAssets(counts{Extracted: 36, Excluded: 9}) // four more than the sample's rules exclude
	if s.read(extraction) != sealed {
		t.Error("the extraction has changed")
	}
	if _, err := os.Stat(s.path("aem-target")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a dry run touched the target: %v", err)
	}
}

func TestAForgottenExportDoesNotBringInTheSample(t *testing.T) {
	s := newShell(t)
	s.copySample()
	s.append("export/folder-rules.txt", "/products/kettles -> REMOVE\n")
	s.aem(0, "extract", "--export", "export")
	s.aem(0, "transform", "--export", "export")
	s.aem(2, "transform")
	s.aem(2, "extract")
	s.aem(2, "run", "--refresh")
	s.checkAssets(counts{Extracted: 36, Excluded: 9})
	s.aem(0, "extract", "--export=")
	s.aem(0, "transform")
}

func TestFlagsSettleWhatTheExportLeavesInDoubt(t *testing.T) {
	s := newShell(t)
	s.copySample()
	for name, text := range map[string]string{
		"folders-legacy.csv":  "id,parent_id,name\n1,0,Caf\xe9\n",
		"taxonomy-legacy.csv": "id,parent_id,name\nt1,,Use\n",
		"metadata-legacy.csv": "id,folder_id,filename,title,created,status,keywords,category_ids\n1,1,a.png,,03/04/2021,,,\n2,1,b.png,,44259,,,\n",
	} {
		s.check(os.WriteFile(s.path("export/"+name), []byte(text), 0o600))
	}
	args := []string{"run", "--export", "export", "--encoding", "windows-1252"}
	s.aem(1, args[:3]...)
	for _, next := range [][]string{{"--root", "0"}, {"--order", "dayfirst"}, {"--epoch", "Excel1900"}} {
		if out := s.aem(3, args...); !strings.Contains(out, next[0]+" sets ") {
			t.Errorf("the output does not lead to %s:\n%s", next[0], out)
		}
		args = append(args, next...)
	}
	s.aem(0, args...)
	want := "/content/dam/café/a.png,1,,2021-04-03T00:00:00.000+00:00,,\n/content/dam/café/b.png,2,,2021-03-04T00:00:00.000+00:00,,\n"
	if got := s.read("aem-target/metadata.csv"); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s", got)
	}
	s.aem(2, "run", "--order", "dmy")
}

func TestBinariesCanComeFromAWebServer(t *testing.T) {
	s := newShell(t)
	server := httptest.NewServer(http.FileServer(http.Dir("sample")))
	defer server.Close()
	s.aem(0, "run", "--from", server.URL+"/binaries")
	s.checkTarget("aem-target")
}

func TestTheTargetCanBeABucket(t *testing.T) {
	s := newShell(t)
	server := testserver.FakeS3(t)
	s.env = append(s.env, server.Env()...)
	to := "s3://" + server.Bucket(t) + "/dam?endpoint=" + server.Endpoint
	if out := s.aem(0, "run", "--to", to); !strings.Contains(out, "/dam/metadata.csv?endpoint=") {
		t.Errorf("the output does not name the metadata's place:\n%s", out)
	}
	s.aem(0, "verify", "--deep", "--to", to)
}
