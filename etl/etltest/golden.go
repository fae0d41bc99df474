package etltest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const updateVariable = "WAYBILL_UPDATE_GOLDEN"

// Golden fails the test unless the file at path holds the text got. It takes
// CRLF for LF, since a checkout on Windows may change one to the other.
//
// With WAYBILL_UPDATE_GOLDEN=1 in the environment, it writes the file instead,
// for the team to review and commit.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if os.Getenv(updateVariable) == "1" {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(got), 0o666)); err != nil {
			t.Errorf("update the golden file: %v", err)
		}
		return
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Errorf("%v; to write it, run the test with %s=1", err, updateVariable)
	} else if diff := cmp.Diff(lines(string(want)), lines(got)); diff != "" {
		t.Errorf("the result differs from %s (-file +result):\n%s\nIf it is right, run the test with %s=1.", path, diff, updateVariable)
	}
}

func lines(text string) []string { return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n") }
