package cli

import (
	"regexp"
	"slices"

	"github.com/spf13/pflag"
)

// advised finds the Go setting that a message of the library advises, as in
// "set Order to DayFirst" and "the source's Encoding option".
var advised = regexp.MustCompile(`\b(?:set|source's) (?:\w+\.)?([A-Z][a-z]\w*)`)

// hints returns a line for each flag that stands for a setting that text
// advises. A flag says so by naming the setting in its usage, with its capital.
func (s *session) hints(text string) (lines []string) {
	if s.flags == nil {
		return nil
	}
	for _, m := range advised.FindAllStringSubmatch(text, -1) {
		mention := regexp.MustCompile(`\s` + m[1] + `\b`)
		s.flags.VisitAll(func(f *pflag.Flag) {
			_, usage := pflag.UnquoteUsage(f)
			if line := "--" + f.Name + " sets " + usage; !f.Hidden && mention.MatchString(usage) && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		})
	}
	return lines
}
