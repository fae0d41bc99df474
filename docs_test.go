package waybill_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// filesEnding returns the project's files with an extension, by path.
func filesEnding(t *testing.T, ext string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || path.Ext(name) != ext {
			return err
		}
		text, err := os.ReadFile(name)
		files[name] = string(text)
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d %s files: %v", len(files), ext, err)
	}
	return files
}

// blocks returns a page's code blocks in one language.
func blocks(page, language string) (found []string) {
	for _, m := range regexp.MustCompile("(?ms)^ *```"+language+"\n(.*?)^ *```$").FindAllStringSubmatch(page, -1) {
		found = append(found, m[1])
	}
	return found
}

// A Go snippet is either a whole file, which is compiled here, or an excerpt of
// a file in the project, which is compiled with that.
func TestGoSnippetsCompile(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var code strings.Builder
	for _, text := range filesEnding(t, ".go") {
		code.WriteString(squeeze(text) + "\n")
	}
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	dir, overlay := t.TempDir(), map[string]string{}
	args := []string{"build", "-o", os.DevNull, "-overlay", filepath.Join(dir, "overlay.json"), "./testdata/readme"}
	for name, page := range filesEnding(t, ".md") {
		for i, snippet := range blocks(page, "go") {
			if strings.Contains(code.String(), squeeze(snippet)) {
				continue
			}
			if !regexp.MustCompile(`(?m)^package `).MatchString(snippet) {
				t.Errorf("%s: this snippet is no whole file, and no excerpt of one:\n%s", name, snippet)
				continue
			}
			pkg := fmt.Sprintf("snippet-%s-%d", strings.NewReplacer("/", "-", ".md", "").Replace(name), i+1)
			file := filepath.Join(dir, pkg+".go")
			write(t, file, []byte(snippet))
			overlay[filepath.Join(root, pkg, "snippet.go")], args = file, append(args, "./"+pkg)
		}
	}
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "overlay.json"), replacements)
	goTool(t, args...)
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages := filesEnding(t, ".md")
	for name, page := range pages {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(page, "code")
		for _, m := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(prose, -1) {
			to := path.Join(path.Dir(name), m[1])
			if m[1] == "" {
				to = name
			}
			if _, err := os.Stat(to); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, to)
			} else if m[2] != "" && !hasHeading(pages[to], m[2][1:]) {
				t.Errorf("%s links to %s%s, and that page has no such heading", name, to, m[2])
			}
		}
	}
}

func hasHeading(page, anchor string) bool {
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
