package aem_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/waybill/waybill/connector/aem"
)

func testNames(t *testing.T, clean func(string) string, table map[string]string) {
	t.Helper()
	for name, want := range table {
		if got := clean(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestFolderName(t *testing.T) {
	testNames(t, aem.FolderName, map[string]string{
		"fine_name-1":            "fine_name-1",
		" Old Logos ":            "old-logos",
		"Q1/Q2":                  "q1-q2",
		"v1.2":                   "v1-2",
		"..":                     "--",
		"Gro\u0308ße":            "größe",
		"製品\u3000一覧":             "製品-一覧",
		"a\x00\ue000b":           "a--b",
		"":                       "unnamed",
		strings.Repeat("a", 101): strings.Repeat("a", 100),
		strings.Repeat("製", 51):  strings.Repeat("製", 50),
	})
}

func TestFileName(t *testing.T) {
	testNames(t, aem.FileName, map[string]string{
		"Fine name (1)+.JPG":              "Fine name (1)+.JPG",
		"Plan #1.pdf":                     "Plan -1.pdf",
		"a%20b.txt":                       "a-20b.txt",
		`a\b/c.jpg`:                       "a-b-c.jpg",
		"two\nlines.png\n":                "two lines.png",
		"report. . ":                      "report",
		"cafe\u0301.jpg":                  "caf\u00e9.jpg",
		"..":                              "unnamed",
		strings.Repeat("a", 200) + ".png": strings.Repeat("a", 96) + ".png",
		strings.Repeat("製", 60) + ".png":  strings.Repeat("製", 48) + ".png",
	})
}

func TestTagName(t *testing.T) {
	testNames(t, aem.TagName, map[string]string{
		"non-food":    "non-food",
		"Food, fresh": "food-fresh",
		"Größe":       "grosse",
		"Łódź & Ærø":  "lodz-aero",
		"ＴＶ":          "tv",
		"製品":          "tag-b7006e80",
		"4K 映像":       "4k-dcb71216",
	})
}

func TestEveryNameIsOneThatAEMLeavesAlone(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.StringMatching(`[ .aÉİ製😀#/\x{301}\x{a0}\x{200b}-]{0,9}`), rapid.StringMatching(`[a製 .]{45,99}`))
	tagName := regexp.MustCompile(`^[a-z0-9_-]+$`)
	rapid.Check(t, func(t *rapid.T) {
		given := strings.Join(rapid.SliceOfN(piece, 0, 4).Draw(t, "pieces"), "")
		folder, file, tag := aem.FolderName(given), aem.FileName(given), aem.TagName(given)
		for _, name := range []string{folder, file, tag} {
			if name == "" || name != strings.TrimSpace(name) || strings.HasSuffix(name, ".") || !norm.NFC.IsNormalString(name) ||
				len(name) > 150 || len(utf16.Encode([]rune(name))) > 100 ||
				strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Co) }) {
				t.Fatalf("%+q breaks a limit", name)
			}
		}
		if strings.ContainsAny(folder, ` "#%&*+.:;?[]^{}|\/`) || folder != strings.ToLower(folder) || aem.FolderName(folder) != folder {
			t.Fatalf("the folder %+q would be renamed", folder)
		}
		if strings.ContainsAny(file, `"%'*/:[]|\#{}?&;=`) || aem.FileName(file) != file {
			t.Fatalf("the file %+q would be renamed", file)
		}
		if !tagName.MatchString(tag) || aem.TagName(tag) != tag {
			t.Fatalf("the tag %+q would be renamed", tag)
		}
	})
}
