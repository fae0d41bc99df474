package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
)

// invocation returns what starts the program again. After go run, that is not
// the path of the executable.
func invocation(executable string) string {
	info, ok := debug.ReadBuildInfo()
	if !ok || !strings.Contains(executable, "go-build") || strings.HasSuffix(info.Path, ".test") {
		return shellWord(executable)
	}
	folder, inModule := strings.CutPrefix(info.Path, info.Main.Path)
	if _, err := os.Stat(filepath.Join(".", folder)); inModule && err == nil {
		return "go run ." + folder
	}
	if info.Path == "command-line-arguments" {
		return "go run " + filepath.Base(executable) + ".go"
	}
	return "go run " + info.Path
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:@%+=,-]+$`)

// shellWord quotes text, if a shell would not take it as one word.
func shellWord(text string) string {
	switch {
	case plainWord.MatchString(text):
		return text
	case runtime.GOOS != "windows":
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	case plainWord.MatchString(strings.ReplaceAll(text, `\`, "/")):
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

// A setting is a flag as it was given.
type setting struct {
	name, value string
	// common is set if every command takes the flag.
	isSwitch, common bool
}

// spell returns the words for a shell, with what clean leaves of the value.
func (s setting) spell(clean func(name, value string) string) string {
	if s.isSwitch {
		return strings.TrimSuffix("--"+s.name+"="+shellWord(s.value), "=true")
	}
	return "--" + s.name + " " + shellWord(clean(s.name, s.value))
}

// parameters returns the command line without its secrets.
func (s *session) parameters(command string, args []string) string {
	words := []string{command}
	for _, arg := range args {
		words = append(words, shellWord(redact("", arg)))
	}
	for _, given := range s.settings {
		words = append(words, given.spell(redact))
	}
	return strings.Join(words, " ")
}

// suggest returns a command line for the same migration and work folder.
func (s *session) suggest(command string) string {
	words := []string{s.Name, command}
	for _, given := range s.settings {
		if given.common {
			words = append(words, given.spell(redactButLogin))
		}
	}
	return strings.Join(words, " ")
}
