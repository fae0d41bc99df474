package waybill_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/internal/testserver"
)

// The auditor's page is run as it stands, on the main example's sample.
func TestTheAuditorsCommandsWork(t *testing.T) {
	testserver.Need(t, "sqlite3", "install the sqlite3 shell")
	testserver.Need(t, "sha256sum", "install GNU coreutils")
	work, target := t.TempDir(), t.TempDir()
	goTool(t, "run", "./examples/aem", "run", "--work", work, "--to", target)
	audit := func() (string, error) {
		cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", strings.Join(blocks(filesEnding(t, ".md")["docs/audit.md"], "sh"), ""))
		cmd.Dir, cmd.Env = work, append(os.Environ(), "TARGET="+target, "LOCATION="+connector.Dir(target).Location())
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := audit()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{
		"load.db: OK", "|metadata-legacy.csv\n", "assets|excluded|", connector.Dir(target).Location() + "|assets|0\n", "\ndate|", "|verify|",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("the output lacks %q:\n%s", want, out)
		}
	}

	write(t, filepath.Join(target, "metadata.csv"), []byte("edited"))
	if out, err := audit(); err == nil || !strings.Contains(out, "metadata.csv: FAILED") {
		t.Errorf("an edited file went unnoticed: %v\n%s", err, out)
	}
}
