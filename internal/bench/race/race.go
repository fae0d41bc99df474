// Package race times programs against each other. It runs them in turn, so
// that a noisy machine treats all alike, and reports medians.
package race

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"
)

// A Runner is one way to do a job.
type Runner struct {
	Name string
	// Lap does the job once: it prepares, runs its commands through lap, checks
	// their output and clears up. Only the commands are measured.
	Lap func(lap *Lap) error
}

// A Lap holds the measurements of one run.
type Lap struct {
	// Time is the wall-clock time of the job, and Extra that of work which the
	// other runners leave out.
	Time, Extra time.Duration
	// CPU is the user and system time of the job's commands.
	CPU time.Duration
	// Peak is the most bytes that one command had resident. It is measured on
	// Linux only, and is zero elsewhere.
	Peak int64
}

// Run runs cmd as a part of the job.
func (l *Lap) Run(cmd *exec.Cmd) error {
	if err := l.run(cmd, &l.Time); err != nil {
		return err
	}
	l.CPU += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return nil
}

// RunExtra runs cmd, and counts its time apart from the job's.
func (l *Lap) RunExtra(cmd *exec.Cmd) error { return l.run(cmd, &l.Extra) }

func (l *Lap) run(cmd *exec.Cmd, total *time.Duration) error {
	var output bytes.Buffer
	if cmd.Stderr = &output; cmd.Stdout == nil {
		cmd.Stdout = &output
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	peak := watchMemory(cmd.Process.Pid)
	err := cmd.Wait()
	*total += time.Since(start)
	l.Peak = max(l.Peak, peak(), finalPeak(cmd.ProcessState))
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output.Bytes()[max(output.Len()-2000, 0):])
	}
	return nil
}

// Ask times request, which has the running process pid do the job.
func (l *Lap) Ask(pid int, request func() error) error {
	peak, start := watchMemory(pid), time.Now()
	err := request()
	l.Time += time.Since(start)
	l.Peak = max(l.Peak, peak())
	return err
}

// A Result sums up a runner's laps: the median of each time, and the highest peak.
type Result struct {
	Name string
	Lap
	Fastest, Slowest time.Duration
}

// Run gives each runner a lap in turn, rounds times over, and writes a line
// about each lap to progress. The results are in the order of runners.
func Run(rounds int, progress io.Writer, runners ...Runner) ([]Result, error) {
	if rounds < 1 {
		return nil, fmt.Errorf("a race needs at least one round, not %d", rounds)
	}
	laps := make([][]Lap, len(runners))
	for round := range rounds {
		for i, runner := range runners {
			var lap Lap
			if err := runner.Lap(&lap); err != nil {
				return nil, fmt.Errorf("%s: %w", runner.Name, err)
			}
			fmt.Fprintf(progress, "  %d/%d %s: %s\n", round+1, rounds, runner.Name, Seconds(lap.Time))
			laps[i] = append(laps[i], lap)
		}
	}
	results := make([]Result, len(runners))
	for i, runner := range runners {
		results[i] = sumUp(runner.Name, laps[i])
	}
	return results, nil
}

func sumUp(name string, laps []Lap) Result {
	r := Result{Name: name}
	var times, extras, cpus []time.Duration
	for _, lap := range laps {
		times, extras, cpus = append(times, lap.Time), append(extras, lap.Extra), append(cpus, lap.CPU)
		r.Peak = max(r.Peak, lap.Peak)
	}
	r.Time, r.Extra, r.CPU = median(times), median(extras), median(cpus)
	r.Fastest, r.Slowest = slices.Min(times), slices.Max(times)
	return r
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
