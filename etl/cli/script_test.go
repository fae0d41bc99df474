package cli_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/sidecar"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"docs": docs}) }

// docs is the program of the scripts. It migrates docs.csv, with the columns id
// and title, to a file for each row.
func docs() {
	to := cli.Store("to", "target", "where the files go")
	folder := flag.String("folder", "a", "the `name` of the folder for the files")
	hang := flag.String("hang", "", "wait in the rules: politely, or deafly")
	flag.Bool("library.debug", false, "a stray flag")
	cli.Main(func(env cli.Env) (*etl.Migration, error) {
		if *folder == "" {
			return nil, cli.Usagef("--folder must name a folder")
		}
		return &etl.Migration{Name: "docs", Entities: []etl.Entity{{
			Name:   "kinds",
			Source: etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) error { return emit(&etl.Record{ID: "memo"}) }),
		}, {
			Name:    "docs",
			Source:  csvfile.Source{Store: connector.Dir("."), Key: "docs.csv", ID: "id"},
			Rules:   []etl.Rule{etl.Func("titles", checkTitle), etl.Func("place", place(*folder, *hang))},
			Sink:    connector.Sink{Store: *to, Sidecar: sidecar.Punnet{}},
			Exports: []etl.Exporter{csvfile.Export{Store: env.Out, Key: "list.csv"}},
		}}}, nil
	})
}

func checkTitle(ctx context.Context, r *etl.Record) error {
	switch title := r.Get("title"); {
	case title == "old":
		return etl.Exclude("it is old")
	case title == "odd":
		etl.Warn(ctx, "an odd title")
	case strings.HasPrefix(title, "bad"):
		return fmt.Errorf("title: %s is not allowed", strings.ReplaceAll(title, "ESC", "\x1b"))
	}
	r.SetText("title", strings.ToUpper(r.Get("title")))
	return nil
}

func place(folder, hang string) func(context.Context, *etl.Record) error {
	return func(ctx context.Context, r *etl.Record) error {
		r.Path = etl.Path{folder, r.ID}
		if hang == "" {
			return nil
		}
		err := os.WriteFile("hanging", nil, 0o600)
		<-ctx.Done()
		if hang == "deafly" {
			err = errors.Join(err, os.WriteFile("ignoring", nil, 0o600))
			time.Sleep(time.Hour)
		}
		return etl.Fatal(errors.Join(err, ctx.Err()))
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "await": await, "approve": approve, "digest": digest,
		},
	})
}

// exits runs a program, and checks its exit status: exits STATUS PROGRAM ARGS...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// await waits until a file exists.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s did not appear", args[0])
}

// approve completes the rows of a waiver sheet that hold a text: approve FILE TEXT APPROVER REASON
func approve(ts *testscript.TestScript, _ bool, args []string) {
	lines := strings.Split(ts.ReadFile(args[0]), "\n")
	for i, line := range lines {
		if strings.Contains(line, args[1]) {
			lines[i] = strings.TrimSuffix(line, ",,") + "," + args[2] + "," + args[3]
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Join(lines, "\n")), 0o600))
}

// digest sets $PLAN to the plan digest in the last output.
func digest(ts *testscript.TestScript, _ bool, _ []string) {
	_, rest, _ := strings.Cut(ts.ReadFile("stdout"), "Plan digest: ")
	plan, _, _ := strings.Cut(rest, "\n")
	ts.Setenv("PLAN", plan)
}
