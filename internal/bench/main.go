// Command bench reruns every measurement of docs/performance.md beside the
// peers, checks each output, and prints the results as Markdown.
//
//	PATH=$(.ci/install --peers) go run ./internal/bench [-scale 0.1] [-input FILE] [JOB...]
//
// Run it from the module's root, on a quiet machine with 25 GB of free disk.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

var (
	scale  = flag.Float64("scale", 1, "the share of each job's size to run")
	rounds = flag.Int("rounds", 3, "how often each program runs")
	input  = flag.String("input", "", "a `file` for the table job, in place of the generated one")
)

type job struct {
	name, title string
	run         func(bench) error
}

var jobs = []job{
	{"table", "The table job", bench.table},
	{"shapes", "The table job on other shapes", bench.shapes},
	{"tenfold", "The table job at ten times the rows", bench.tenfold},
	{"commands", "Each command", bench.commands},
	{"sample", "The embedded sample", bench.sample},
	{"transfers", "Transfers", func(bench) error {
		return show("go", "run", "./internal/bench/transfer", "-jobs", "all", "-scale", fmt.Sprint(*scale), "-rounds", fmt.Sprint(*rounds))
	}},
	{"fleet", "The fleet", func(bench) error {
		return show("go", "run", "./internal/bench/fleet", "-scale", fmt.Sprint(*scale), "-rounds", fmt.Sprint(*rounds))
	}},
	{"parts", "Sources, rules, sinks and exporters", func(bench) error {
		return show("go", "test", "-p", "1", "-run", "^$", "-bench", ".", "-timeout", "1h", "./...")
	}},
}

// A bench is the scratch folder of one job.
type bench struct{ dir string }

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

func main() {
	log.SetFlags(0)
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.name == name }) {
			log.Fatalf("there is no job %q", name)
		}
	}
	for _, j := range jobs {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), j.name) {
			continue
		}
		fmt.Printf("\n## %s\n\n", j.title)
		dir, err := os.MkdirTemp("", "waybill-bench-")
		if err == nil {
			err = errors.Join(j.run(bench{dir}), os.RemoveAll(dir))
		}
		if err != nil {
			log.Fatalf("%s: %v", j.name, err)
		}
	}
}

// build compiles one of the module's programs, and returns its path.
func (b bench) build(pkg string) (string, error) {
	program := b.path(filepath.Base(pkg) + ".exe")
	return program, show("go", "build", "-o", program, pkg)
}

// show runs a command with its output in plain sight.
func show(name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
