package hierarchy_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/hierarchy"
)

func storeOf(key, text string) etl.Store {
	return connector.FS("export", fstest.MapFS{key: {Data: []byte(text)}})
}

func readRules(t *testing.T, key, text string) (*hierarchy.Rules, error) {
	rules, err := hierarchy.ReadRules(t.Context(), storeOf(key, text), key)
	if err != nil {
		return nil, err
	}
	return hierarchy.NewRules(rules...)
}

func TestRuleFilesAreReadAsPeopleSaveThem(t *testing.T) {
	const clean = "/a b -> /Plan #1\n/c -> REMOVE\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for key, text := range map[string]string{
		"clean.txt":       clean,
		"bom.txt":         "\ufeff" + clean,
		"utf-16.txt":      utf16,
		"crlf.txt":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"cr.txt":          strings.ReplaceAll(clean, "\n", "\r"),
		"comments.txt":    "# Rules\n\n/a b -> /Plan #1 # agreed\n  # indented\n/c -> REMOVE #2 too",
		"padding.txt":     "\t/ a\u00a0b\t->\u00a0/Plan #1  \n/c->REMOVE",
		"slashes.txt":     "a b/ -> /Plan #1/\n/c/ -> remove",
		"arrows.txt":      "/a b → /Plan #1\n/c –> Remove",
		"more-arrows.txt": "/a b => /Plan #1\n/c --> REMOVE",
		"quotes.txt":      "“/a b” -> \"/Plan \\#1\"\n'/c' -> REMOVE",
		"repeated.txt":    clean + "/A B -> /Plan #1",
		"table.csv":       "from,to\n/a b,/Plan #1\n/c,REMOVE\n",
		"excel.CSV":       "\ufeffRules;;\r\nTo;From;Why\r\n/Plan #1;/a b;agreed\r\n;;\r\nremove;/c;\r\n",
	} {
		t.Run(key, func(t *testing.T) {
			rules, err := readRules(t, key, text)
			if err != nil {
				t.Fatal(err)
			}
			nodes := nodesOf("1,,A b;2,,C")
			tree, err := hierarchy.Build(nodes, hierarchy.Options{Rules: rules})
			if err != nil {
				t.Fatal(err)
			}
			if got := paths(tree, nodes); got != "/Plan #1;removed" {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestABadRuleIsAnErrorWithItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"/a /b":                            "is no rule",
		"/a -> /b -> /c":                   "several arrows",
		"/a ->":                            "the new path is missing",
		"-> /b":                            "the old path is missing",
		"/a -> DELETE":                     "neither REMOVE nor a path",
		"/a//b -> /c":                      "an empty name",
		`\a\b -> /c`:                       "a lone backslash",
		"/a -> /Item # 4":                  "may start a comment",
		"/a -> /b #why":                    "may start a comment",
		"/FIRST/ -> /elsewhere":            "but rules.txt:1 sends it to /second",
		"/first -> REMOVE":                 "but rules.txt:1 sends it to /second",
		"~/a( -> /b":                       "missing closing )",
		"~/(a) -> /$1x":                    "no group $1x",
		"~/(a) -> /$2":                     "no group $2",
		"/caf\xe9 -> /b":                   "not valid UTF-8",
		strings.Repeat("x", 1<<17):         "longer than the limit",
		strings.Repeat("/a", 101) + "->/b": "deeper than the limit",
	} {
		_, err := readRules(t, "rules.txt", "/first -> /second\n\n"+line+"\n")
		if err == nil || !strings.HasPrefix(err.Error(), "rules.txt:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", line, err, want)
		}
	}
	if _, err := readRules(t, "rules.csv", "from,to\n/a,/b\n/c,\n"); err == nil || !strings.HasPrefix(err.Error(), "rules.csv:3: ") {
		t.Errorf("an empty cell: got %v", err)
	}
}

func FuzzParseRules(f *testing.F) {
	f.Add("/a -> /b/c # why\n~/a/(.*) -> /$1\n/ -> REMOVE\n/x\\/y → /")
	nodes := nodesOf("1,,a;2,1,b;3,1,B;4,,x/y")
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := hierarchy.ParseRules("rules.txt", strings.NewReader(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "rules.txt:") {
				t.Fatalf("%v names no line", err)
			}
			return
		}
		tree, err := hierarchy.Build(nodes, hierarchy.Options{Rules: rules})
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range tree.Entries() {
			for _, name := range e.Titles {
				if name == "" {
					t.Fatalf("%s went to %q", e.Legacy, e.Titles)
				}
			}
		}
	})
}

func TestRemoveWithASlashIsNoFolder(t *testing.T) {
	for to, refused := range map[string]bool{"/REMOVE": true, "REMOVE/": true, "/Remove": false, "/REMOVE/later": false} {
		if _, err := readRules(t, "rules.txt", "/a -> "+to); (err != nil) != refused {
			t.Errorf("%s: got %v", to, err)
		}
	}
}
