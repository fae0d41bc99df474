package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/waybill/waybill/etl"
)

// The exit statuses.
const (
	exitDone       = 0
	exitError      = 1
	exitUsage      = 2
	exitIncomplete = 3
)

// errIncomplete ends a command that has itself said what is amiss.
var errIncomplete = errors.New("incomplete")

// Env is what the command line offers to a migration.
type Env struct {
	// Out is the folder "out" in the work folder, for exports that people read,
	// such as a mapping. Its receipts hold when the work folder is moved.
	Out etl.Store
}

// Main runs the command on the process's command line, and exits. It calls
// build once the flags are parsed.
//
// The first interrupt or SIGTERM stops the command cleanly, and a second ends
// the process at once. Unless GOGC is set, Main paces the garbage collector.
func Main(build func(Env) (*etl.Migration, error), extensions ...Extension) {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	ctx, stop := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		stop()
		<-signals
		fmt.Fprintln(os.Stderr, "\nEnded at once. Nothing is lost: repeat the command to go on.")
		os.Exit(exitError)
	}()
	program := Program{Name: invocation(os.Args[0]), Build: build, Extensions: extensions}
	os.Exit(program.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// A Program is [Main] without the process, for tests and for larger programs.
type Program struct {
	// Name is what a user types to start it, "migration" by default.
	Name string
	// Build describes the migration. It is called once the flags are parsed.
	Build func(Env) (*etl.Migration, error)
	// Flags are the program's own, [flag.CommandLine] by default. They keep
	// their values from one Run to the next.
	Flags      *flag.FlagSet
	Extensions []Extension
}

// Run runs the command in args, which lack the program's name, and returns the
// exit status. Cancelling ctx stops it cleanly.
func (p Program) Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	p.Name, p.Flags = cmp.Or(p.Name, "migration"), cmp.Or(p.Flags, flag.CommandLine)
	s := &session{Program: p, out: &printer{w: stdout}, display: newDisplay(stderr)}
	answered := make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		defer close(answered)
		fmt.Fprintln(s.display, "Stopping. Interrupt again to end at once.")
	})
	err := s.execute(ctx, args)
	if !forget() {
		<-answered
	}
	if s.out.err != nil && (err == nil || errors.Is(err, errIncomplete)) {
		err = s.out.err
	}
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errIncomplete):
		return exitIncomplete
	}
	fmt.Fprintln(s.display, "Error:", strings.ReplaceAll(s.describe(err), "\n", "\n  "))
	for _, hint := range s.hints(err.Error()) {
		fmt.Fprintln(s.display, "Hint:", hint)
	}
	if errors.As(err, new(usageError)) {
		fmt.Fprintln(s.display, "See:", s.Name, "help")
		return exitUsage
	}
	return exitError
}

// describe returns an error's text, without a secret of the command line that
// a library may have quoted.
func (s *session) describe(err error) string {
	const shortestSecret = 4 // or it is likelier a part of another word
	text := strings.ReplaceAll(err.Error(), "go on: "+context.Canceled.Error(), "go on")
	for _, given := range s.settings {
		if len(given.value) >= shortestSecret {
			text = strings.ReplaceAll(text, given.value, redact(given.name, given.value))
		}
	}
	return text
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns the error with which a build function or an extension reports
// wrong usage, such as a missing flag. The program exits with status 2.
func Usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}
