// Command fleet measures loads through Temporal, checks each output, and prints
// the results as Markdown. The server, the workers and the coordinator all run
// on this machine.
//
//	go run ./internal/bench/fleet [-scale 0.1] [-rounds 1] [JOB...]
//
// Run it from the module's root, with temporal on PATH.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/waybill/waybill/internal/testserver"
)

var (
	scale  = flag.Float64("scale", 1, "the share of each job's size to run")
	rounds = flag.Int("rounds", 3, "how often each job runs")
)

type job struct {
	name string
	run  func(bench) error
}

var jobs = []job{
	{"medium", func(b bench) error { return b.scaling(scaled(400), 256<<10) }},
	{"large", func(b bench) error { return b.scaling(scaled(64), 1<<20) }},
	{"tiny", func(b bench) error { return b.overhead(scaled(20_000)) }},
	{"ceiling", func(b bench) error { return b.ceiling(scaled(500_000)) }},
}

func scaled(n int) int { return max(int(float64(n)**scale), 1) }

func main() {
	if os.Getenv(rowsVariable) != "" {
		rowsMain()
	}
	log.SetFlags(0)
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.name == name }) {
			log.Fatalf("there is no job %q", name)
		}
	}
	if err := testserver.Run(run); err != nil {
		log.Fatal(err)
	}
}

func run(tb testserver.TB) error {
	dir, err := os.MkdirTemp("", "waybill-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "fleet.exe")
	if out, err := exec.Command("go", "build", "-o", program, "./examples/fleet").CombinedOutput(); err != nil {
		return fmt.Errorf("build examples/fleet: %w\n%s", err, out)
	}
	address := testserver.Temporal(tb)
	for _, j := range jobs {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), j.name) {
			continue
		}
		b := bench{dir: filepath.Join(dir, j.name), program: program, address: address}
		if err := os.Mkdir(b.dir, 0o755); err != nil {
			return err
		}
		if err := j.run(b); err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
	}
	return nil
}
