package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// help describes one command, or the program with its commands.
func (s *session) help(c *cobra.Command, commands []*cobra.Command) {
	if slices.Contains(commands, c) {
		s.out.line("%s.", c.Short)
		s.out.line("")
		s.out.line("Usage: %s %s [flags]", s.Name, c.Use)
		s.listFlags("Flags of "+c.Name(), c.LocalNonPersistentFlags(), func(string) bool { return true })
	} else {
		s.out.line("%s", s.root.Long)
		s.out.line("")
		s.out.line("Usage: %s COMMAND [flags]", s.Name)
		s.out.section("Commands")
		var rows [][]string
		for _, c := range commands {
			rows = append(rows, []string{c.Use, c.Short})
		}
		s.out.table("  ", "ll", append(rows, []string{"help COMMAND", "Show a command's own flags"}))
	}
	own := func(name string) bool { return s.Flags.Lookup(name) != nil }
	s.listFlags("Flags of this migration", s.root.PersistentFlags(), own)
	s.listFlags("Flags of every migration", s.root.PersistentFlags(), func(name string) bool { return !own(name) })
	s.out.line("")
	s.out.line("Exit status: 0 done, 1 could not run, 2 wrong usage, 3 ran but is not complete.")
}

func (s *session) listFlags(title string, flags *pflag.FlagSet, wanted func(name string) bool) {
	var rows [][]string
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" || !wanted(f.Name) {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "0", "0s", "false"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		rows = append(rows, []string{"--" + f.Name + " " + strings.ToUpper(value), strings.ReplaceAll(usage, "\n", " ")})
	})
	if len(rows) > 0 {
		s.out.section(title)
		s.out.table("  ", "ll", rows)
	}
}
