package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
	"github.com/waybill/waybill/etl/report"
)

// A session is one run of a program.
type session struct {
	Program
	out     *printer
	display *display

	root      *cobra.Command
	flags     *pflag.FlagSet // all that the command takes, once it is known
	additions []Additions
	settings  []setting
	options   etl.Options
	dir       string
	outStore  outStore

	migration *etl.Migration
	work      *etl.Work

	// What the command has done, or is for, shapes its closing balance.
	report   report.Files
	verified bool
}

// A command is one that works on the work folder.
type command struct {
	// usage is its name, and that of its argument if it takes one.
	usage, summary string
	flags          *flag.FlagSet
	// creates is set if it makes the work folder, and loads if it can use a fleet.
	creates, loads bool
	// reads is set if it reads the legacy system or rule files.
	reads bool
	run   func(ctx context.Context, args []string) error
	// withoutWork, if set, runs instead when there is no work folder.
	withoutWork func() error
}

func (s *session) execute(ctx context.Context, args []string) error {
	s.root = &cobra.Command{
		Use:                        "migration",
		Long:                       "Migrates records and their files, and accounts for every one.",
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
		CompletionOptions:          cobra.CompletionOptions{DisableDefaultCmd: true},
		Args:                       cobra.ArbitraryArgs,
		RunE:                       s.noCommand,
	}
	s.root.SetOut(s.out.w)
	s.root.SetErr(s.display)
	s.root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return flagError(err) })
	s.adopt(s.root.PersistentFlags(), s.Flags, "")
	s.adopt(s.root.PersistentFlags(), s.engineFlags(), "etl")
	for _, extension := range s.Extensions {
		flags := newFlags()
		s.additions = append(s.additions, extension.Extend(flags))
		s.adopt(s.root.PersistentFlags(), flags, "etl")
	}
	var commands []*cobra.Command
	for _, c := range s.commands() {
		commands = append(commands, s.add(c.usage, c.summary, c.flags, func(args []string) error { return s.runCommand(ctx, c, args) }))
	}
	for _, additions := range s.additions {
		for _, c := range additions.Commands {
			commands = append(commands, s.add(c.Name, c.Summary, c.Flags, func([]string) error { return c.Run(ctx, s.migration, s.options, s.display) }))
		}
	}
	s.root.SetHelpFunc(func(c *cobra.Command, _ []string) { s.help(c, commands) })
	s.root.SetArgs(doubleDashes(args, func(name string) *pflag.Flag {
		for _, c := range commands {
			if f := c.Flag(name); f != nil {
				return f
			}
		}
		return nil
	}))
	return s.root.Execute()
}

func (s *session) noCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return root.Help()
	}
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return Usagef("there is no command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return Usagef("there is no command %q", redact("", args[0]))
}

// add adds a command that runs once the migration is built.
func (s *session) add(usage, summary string, flags *flag.FlagSet, run func(args []string) error) *cobra.Command {
	c := &cobra.Command{Use: usage, Short: summary, RunE: func(c *cobra.Command, args []string) error {
		if want := strings.Count(usage, " "); len(args) != want {
			return Usagef("the form is %q, with %s and not %d", usage+" [flags]", human.Count(int64(want), "argument"), len(args))
		}
		s.flags, s.options.Parameters = c.Flags(), s.parameters(c.Name(), args)
		if err := s.build(); err != nil {
			return err
		}
		return run(args)
	}}
	s.root.AddCommand(c)
	if flags != nil {
		s.adopt(c.Flags(), flags, c.Name())
	}
	return c
}

func (s *session) build() (err error) {
	// Parsing nothing marks the flags as parsed, for those who ask.
	if err := errors.Join(s.Flags.Parse(nil), openStores(s.Flags)); err != nil {
		return err
	}
	if s.migration, err = s.Build(Env{Out: &s.outStore}); err != nil {
		return err
	}
	if s.migration == nil {
		return errors.New("the program's build function returned no migration")
	}
	if s.dir == "" {
		s.dir = human.FileName(s.migration.Name) + "-work"
	}
	s.outStore.Dir = connector.Dir(filepath.Join(s.dir, "out"))
	return nil
}

func (s *session) runCommand(ctx context.Context, c command, args []string) (err error) {
	if _, err := os.Stat(filepath.Join(s.dir, "load.db")); errors.Is(err, fs.ErrNotExist) && !c.creates && !s.hasExtraction() {
		if c.withoutWork != nil {
			return c.withoutWork()
		}
		return fmt.Errorf("nothing has been extracted into %s; name another work folder with --work, or begin with:\n%s", s.dir, s.suggest("extract"))
	}
	for _, additions := range s.additions {
		if c.loads && additions.Fleet != nil && s.options.Fleet == nil {
			if s.options.Fleet, err = additions.Fleet(ctx, s.migration, s.display); err != nil {
				return err
			}
		}
	}
	if fleet, ok := s.options.Fleet.(io.Closer); ok {
		defer closeInto(&err, fleet)
	}
	s.options.Progress = s.display.show
	if s.work, err = etl.Open(s.dir, s.migration, s.options); err != nil {
		return err
	}
	defer closeInto(&err, s.work)
	if c.reads {
		if err := s.checkLocations(ctx); err != nil {
			return err
		}
	}
	return c.run(ctx, args)
}

// hasExtraction tells a work folder that has lost its load dataset, of which
// the engine has more to say, from a folder that is none.
func (s *session) hasExtraction() bool {
	found, _ := fs.Glob(os.DirFS(s.dir), "extraction*.db")
	return len(found) > 0
}

// closeInto closes c, and lets a failure to do so outrank an incomplete result.
func closeInto(err *error, c io.Closer) {
	if closed := c.Close(); closed != nil && errors.Is(*err, errIncomplete) {
		*err = closed
	} else if closed != nil {
		*err = errors.Join(*err, closed)
	}
}

func (s *session) commands() []command {
	return []command{
		s.runAll(), s.extract(), s.transform(), s.load(), s.verify(), s.status(), s.history(),
		s.preview(), s.explain(), s.profile(), s.diff(), s.writeReport(), s.waive(), s.prune(), s.rollback(),
	}
}
