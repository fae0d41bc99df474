package crashtest_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// stages are the commands in the order in which they can be run.
var stages = []string{"extract", "transform", "load", "verify", "rollback --yes"}

// A trial is one work folder and one target.
type trial struct {
	*testing.T
	target
	export, work string
}

func (t trial) command(line string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], append(strings.Fields(line), "--work", t.work, "--export", t.export, t.flag)...)
	cmd.Env = append(append(os.Environ(), t.env...), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// start starts a command, and waits until its job has begun or it has ended.
func (t trial) start(line string) (cmd *exec.Cmd, ended chan error) {
	cmd, ended = t.command(line), make(chan error, 1)
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	seal := filepath.Join(t.work, "load.db.sha256")
	must(t.T, cmd.Start())
	go func() {
		err := cmd.Wait()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", line, err, &output)
		}
		ended <- err
	}()
	for len(ended) == 0 { // a job unseals the load dataset
		if _, err := os.Stat(seal); errors.Is(err, fs.ErrNotExist) && len(t.glob("load.db")) > 0 {
			break
		}
		time.Sleep(200 * time.Microsecond)
	}
	return cmd, ended
}

// run runs a command to its end, and returns how long its job took.
func (t trial) run(line string) time.Duration {
	t.Helper()
	_, ended := t.start(line)
	began := time.Now()
	must(t.T, <-ended)
	return time.Since(began)
}

// kill kills a command some time into its job, and reports whether it was still running.
func (t trial) kill(line string, after time.Duration) bool {
	cmd, ended := t.start(line)
	defer time.AfterFunc(after, func() { _ = cmd.Process.Kill() }).Stop() // it may have ended
	err := <-ended
	if cmd.ProcessState.Exited() {
		must(t.T, err)
	}
	return !cmd.ProcessState.Exited()
}

func (t trial) glob(pattern string) []string {
	names, err := fs.Glob(os.DirFS(t.work), pattern)
	must(t.T, err)
	return names
}

// result is all that a finished migration leaves, but for the datasets' contents.
func (t trial) result() [][]string {
	return [][]string{t.holds(), filesIn(t.T, filepath.Join(t.work, "out")), t.glob("*"), t.glob("report/*")}
}

func TestAKilledMigrationResumesToTheSameResult(t *testing.T) {
	if os.PathSeparator != '/' {
		t.Skip("it needs SIGKILL")
	}
	kills, documents := len(stages), 200
	if os.Getenv("WAYBILL_LONG") != "" {
		kills, documents = 60, 1000
	}
	export := writeExport(t, documents)
	for name, serve := range targets {
		t.Run(name, func(t *testing.T) {
			empty := serve(t)
			newTrial := func(t *testing.T) trial { return trial{t, empty(t), export, t.TempDir()} }
			took, want := undisturbed(newTrial(t))
			rng := rand.New(rand.NewPCG(uint64(len(name)), 1))
			for n := 0; n < kills && !t.Failed(); {
				// Load has the most that can go wrong, so it gets every other kill of a long run.
				stage := n % len(stages)
				if n >= len(stages) && n%2 == 1 {
					stage = 2
				}
				share := rng.Float64()
				t.Run(fmt.Sprintf("%s at %.0f%%", stages[stage], 100*share), func(t *testing.T) {
					if disturbed(newTrial(t), stage, time.Duration(share*float64(took[stage])), want) {
						n++
					} else {
						took[stage] = took[stage] * 3 / 4
					}
				})
			}
		})
	}
}

func undisturbed(t trial) (took []time.Duration, result [][]string) {
	for _, stage := range stages[:4] {
		took = append(took, t.run(stage))
	}
	t.run("run")
	if result = t.result(); len(result[0]) == 0 || len(result[1]) == 0 {
		t.Fatalf("an undisturbed run left only %q", result)
	}
	return append(took, t.run(stages[4])), result
}

// disturbed kills one stage and resumes. It reports whether the kill came in time.
func disturbed(t trial, stage int, after time.Duration, want [][]string) bool {
	for _, earlier := range stages[:stage] {
		t.run(earlier)
	}
	if !t.kill(stages[stage], after) {
		return false
	}
	if stage == 0 || stage == 1 {
		t.run("extract")
		t.run("transform") // so that there is a previous transformation, as in the undisturbed run
	}
	if stage == 4 && len(t.holds()) < len(want[0]) && t.command("status").Run() == nil {
		t.Error("status calls a half-emptied target complete")
	}
	t.run("run")
	if diff := cmp.Diff(want, t.result()); diff != "" {
		t.Errorf("after resuming (-undisturbed +got):\n%s", diff)
	}
	// Only what is known to be ours is removed, so this shows that no receipt was lost.
	t.run(stages[4])
	if left := t.holds(); len(left) > 0 {
		t.Errorf("a rollback left %d things, such as %q", len(left), left[0])
	}
	return true
}
