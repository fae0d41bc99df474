package main

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/examples/legacydam/dam/damtest"
)

// run runs the command line against the system at url, with dir for its work
// and its target, and returns what it prints.
func run(t *testing.T, dir, url string, wantStatus int) string {
	t.Helper()
	var out, log strings.Builder
	args := []string{"run", "--url", url, "--work", filepath.Join(dir, "work"), "--to", filepath.Join(dir, "target")}
	if status := (cli.Program{Build: migration}).Run(t.Context(), args, &out, &log); status != wantStatus {
		t.Fatalf("the exit status is %d, want %d:\n%s%s", status, wantStatus, &out, &log)
	}
	return out.String() + log.String()
}

func serve(t *testing.T, system *damtest.Server, secret string) (url string) {
	server := httptest.NewServer(system)
	t.Cleanup(server.Close)
	t.Setenv("DAM_SECRET", secret)
	return server.URL
}

func TestTheSampleMigratesAndCanBeRunAgain(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, "", 0)
	run(t, dir, "", 0)
	sheet, err := os.ReadFile(filepath.Join(dir, "target", "assets.csv"))
	if err != nil {
		t.Fatal(err)
	}
	etltest.Golden(t, "testdata/assets.csv", string(sheet))
}

func TestEveryGoodFileArrivesDespiteRefusals(t *testing.T) {
	dir, system := t.TempDir(), damtest.Sample()
	system.Assets[0].SHA256 = strings.Repeat("0", 64) // its file is damaged
	if out := run(t, dir, serve(t, system, damtest.Secret), 3); !strings.Contains(out, "SHA-256") {
		t.Errorf("the output does not name the cause:\n%s", out)
	}
	for i, asset := range system.Assets {
		data, err := fs.ReadFile(os.DirFS(dir), "target/"+asset.Album+"/"+asset.Filename)
		if damaged := i == 0; damaged != (err != nil) || !damaged && string(data) != asset.Data {
			t.Errorf("asset %s arrives as %q, %v", asset.ID, data, err)
		}
	}
	for _, status := range []int{http.StatusTooManyRequests, http.StatusUnauthorized} {
		if system.Refusals(status) == 0 {
			t.Errorf("the run never met a %d", status)
		}
	}
}

func TestAWrongSecretStopsTheRun(t *testing.T) {
	if out := run(t, t.TempDir(), serve(t, damtest.Sample(), "hush"), 1); !strings.Contains(out, "sign in") || strings.Contains(out, "hush") {
		t.Errorf("the output is:\n%s", out)
	}
}
