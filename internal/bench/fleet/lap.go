package main

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/bench/race"
)

// A bench is one job's scratch folder, and the way to run its program there.
type bench struct {
	dir, program, address string
	flags, env            []string
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b bench) command(args ...string) *exec.Cmd {
	cmd := exec.Command(b.program, slices.Concat(args, b.flags, []string{"--work", "work"})...)
	cmd.Dir, cmd.Env = b.dir, append(os.Environ(), b.env...)
	return cmd
}

// runner times the load command with so many workers, which are ready before
// it starts; with none, it loads by itself. Check, if set, judges the target.
func (b bench) runner(name string, workers, records int, check func() error, workerFlags ...string) race.Runner {
	return race.Runner{Name: name, Lap: func(lap *race.Lap) error {
		if err := errors.Join(os.RemoveAll(b.path("work")), os.RemoveAll(b.path("to"))); err != nil {
			return err
		}
		var fleet []string
		if workers > 0 {
			fleet = []string{"--temporal", b.address, "--task-queue", rand.Text()}
		}
		for range workers {
			stop, err := startWorker(b.command(slices.Concat([]string{"worker"}, fleet, workerFlags)...))
			if err != nil {
				return err
			}
			defer stop()
		}
		var untimed race.Lap
		if err := errors.Join(untimed.Run(b.command("extract")), untimed.Run(b.command("transform"))); err != nil {
			return err
		}
		if err := lap.Run(b.command(append([]string{"load"}, fleet...)...)); err != nil {
			return err
		}
		if err := b.checkReceipts(records); err != nil || check == nil {
			return err
		}
		return check()
	}}
}

// startWorker returns once the worker polls.
func startWorker(cmd *exec.Cmd) (stop func(), _ error) {
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	if line, _ := bufio.NewReader(log).ReadString('\n'); !strings.Contains(line, " serves ") {
		stop()
		return nil, fmt.Errorf("a worker did not start: %s", line)
	}
	return stop, nil
}

func (b bench) checkReceipts(records int) error {
	out, _ := b.command("status", "--json").Output() // it exits with 3, as nothing is verified
	var status etl.Status
	if err := json.Unmarshal(out, &status); err != nil {
		return fmt.Errorf("status: %w", err)
	}
	if loaded := status.Entities[0].Loaded; loaded != int64(records) {
		return fmt.Errorf("%d records are loaded, not %d", loaded, records)
	}
	return nil
}
