package filekey_test

import (
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/filekey"
)

func TestWindowsRefusesMoreThanUnix(t *testing.T) {
	for key, windows := range map[string]bool{
		"a/b.txt": true, "console.log": true, "COM10": true, " lead": true, strings.Repeat("n", 255): true,
		"report.": false, "report /a": false, `a\b`: false, "a:b": false, "what?": false, "a\tb": false,
		"nul": false, "a/Aux.txt": false, "COM1 .tar.gz": false, "LPT²": false,
	} {
		if err := filekey.Check(key); err != nil {
			t.Errorf("Check(%q) = %v", key, err)
		}
		if err := filekey.CheckWindows(key); (err == nil) != windows {
			t.Errorf("CheckWindows(%q) = %v", key, err)
		}
	}
}

func TestTemporaryNamesAreShortDistinctAndRecognised(t *testing.T) {
	key := "folder/" + strings.Repeat("n", 255)
	name, temps := filekey.Temp(key), filekey.TempsByFolder([]string{key, "top", "../bad"})
	if len(name) > 64 || name == filekey.Temp(key) {
		t.Errorf("%q is long or repeats", name)
	}
	if len(temps) != 2 || !temps["folder"].Has(name) || temps["."].Has(name) || !temps["."].Has(filekey.Temp("top")) {
		t.Errorf("%v does not tell %q from others", temps, name)
	}
	for _, other := range []string{".waybill-notes.tmp", strings.ToUpper(name), name + "x", ".waybill-" + strings.Repeat("z", 32) + ".tmp"} {
		if filekey.IsTemp(other) {
			t.Errorf("%q is taken for a temporary name", other)
		}
	}
}
