package cli

import (
	"context"
	"flag"
	"io"

	"github.com/waybill/waybill/etl"
)

// An Extension adds to the command line what not every program should link.
type Extension interface {
	// Extend is called before the command line is parsed. Every command takes
	// the flags that it defines.
	Extend(flags *flag.FlagSet) Additions
}

// Additions are what an [Extension] brings beside flags.
type Additions struct {
	Commands []Command
	// Fleet, if set, is called before run, load and verify for
	// [etl.Options].Fleet. It returns nil to keep the work on this machine.
	// A fleet that is an [io.Closer] is closed after the command.
	// Until then it may write lines to log, which is as for a [Command].
	Fleet func(ctx context.Context, m *etl.Migration, log io.Writer) (etl.Fleet, error)
}

// A Command is one that needs the migration and no work folder.
type Command struct {
	// Name is the word that starts it, and Summary its line in the help.
	Name, Summary string
	// Flags, if set, are taken by this command alone.
	Flags *flag.FlagSet
	// Run does the command, and writes what it has to say to log, which is
	// standard error made safe for concurrent use. An interrupt cancels ctx.
	// The exit status is 0 for nil, 2 for an error from [Usagef], and 1 for any other.
	Run func(ctx context.Context, m *etl.Migration, opts etl.Options, log io.Writer) error
}
