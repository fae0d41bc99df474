package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/bench/race"
	"github.com/waybill/waybill/internal/testserver"
)

// A course is where each run of a job must put which files.
type course struct {
	*bench
	to   target
	want files
}

func (c course) runner(name string, run func(lap *race.Lap, to place) error) race.Runner {
	return race.Runner{Name: name, Lap: func(lap *race.Lap) error {
		to := c.to()
		if err := run(lap, to); err != nil {
			return err
		}
		return errors.Join(to.holds(c.want), to.clear())
	}}
}

// example builds one of the example programs.
func (b *bench) example(name string) string {
	program := filepath.Join(b.disk, name)
	if out, err := exec.Command("go", "build", "-o", program, "github.com/waybill/waybill/examples/"+name).CombinedOutput(); err != nil {
		b.tb.Fatalf("build examples/%s: %v\n%s", name, err, out)
	}
	return program
}

// waybill runs an example with its defaults, a process for each stage.
func (c course) waybill(example string, flags ...string) race.Runner {
	program, work := c.example(example), filepath.Join(c.disk, "work")
	return c.runner("Waybill", func(lap *race.Lap, to place) error {
		defer os.RemoveAll(work)
		stage := func(name string) *exec.Cmd {
			return c.command(program, append([]string{name, "--work", work, "--to", to.location}, flags...)...)
		}
		for _, name := range []string{"extract", "transform", "load"} {
			before := lap.Time
			if err := lap.Run(stage(name)); err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "      %s: %s, peak so far %d MB\n", name, race.Seconds(lap.Time-before), lap.Peak/1e6)
		}
		return lap.RunExtra(stage("verify"))
	})
}

func (b *bench) need(peer string) string {
	return testserver.Need(b.tb, peer, "conda install -c conda-forge "+peer)
}

// unchecked are the flags that turn rclone's checks off.
var unchecked = strings.Fields(`--no-check-dest --ignore-checksum
	--s3-no-check-bucket --s3-no-head --s3-disable-checksum --s3-use-unsigned-payload=true
	--azureblob-no-check-container --azureblob-disable-checksum`)

type rcloneSetup struct {
	name      string
	transfers int
	flags     []string
}

var rcloneDefault = rcloneSetup{"rclone, defaults", 4, nil}

func rcloneTuned(transfers int) rcloneSetup {
	return rcloneSetup{fmt.Sprintf("rclone, tuned, %d transfers", transfers), transfers, append([]string{"--transfers", fmt.Sprint(transfers)}, unchecked...)}
}

// rclones makes a runner of each way to set up rclone for many small files.
func (b *bench) rclones(runner func(rcloneSetup) race.Runner) []race.Runner {
	runners := []race.Runner{runner(rcloneTuned(64)), runner(rcloneTuned(256))}
	if b.untuned {
		runners = append(runners, runner(rcloneDefault))
	}
	return runners
}

func (c course) rcloneCopy(from place) func(rcloneSetup) race.Runner {
	return func(setup rcloneSetup) race.Runner {
		return c.runner(setup.name, func(lap *race.Lap, to place) error {
			return lap.Run(c.command(c.need("rclone"), slices.Concat([]string{"copy", from.rclone, to.rclone}, setup.flags)...))
		})
	}
}

// rcloneBatch copies to mapped names, which rclone can only do as a daemon.
// The daemon's start is not timed.
func (c course) rcloneBatch(from place, source files) func(rcloneSetup) race.Runner {
	return func(setup rcloneSetup) race.Runner {
		return c.runner(setup.name, func(lap *race.Lap, to place) error {
			inputs := make([]map[string]string, source.count)
			for i := range inputs {
				inputs[i] = map[string]string{
					"_path": "operations/copyfile", "srcFs": from.rclone, "srcRemote": source.key(i), "dstFs": to.rclone, "dstRemote": c.want.key(i),
				}
			}
			batch, err := json.Marshal(map[string]any{"concurrency": setup.transfers, "inputs": inputs})
			if err != nil {
				return err
			}
			socket, password := filepath.Join(c.dir, rand.Text()[:8]), rand.Text()
			daemon := c.command(c.need("rclone"), append([]string{"rcd", "--rc-addr", "unix://" + socket, "--rc-user", "bench", "--rc-pass", password}, setup.flags...)...)
			if err := daemon.Start(); err != nil {
				return err
			}
			defer func() {
				_, _ = daemon.Process.Kill(), daemon.Wait()
				lap.CPU = daemon.ProcessState.UserTime() + daemon.ProcessState.SystemTime()
			}()
			for start := time.Now(); post(socket, password, "rc/noop", []byte("{}")) != nil; time.Sleep(20 * time.Millisecond) {
				if time.Since(start) > 30*time.Second {
					return errors.New("rclone rcd did not start")
				}
			}
			return lap.Ask(daemon.Process.Pid, func() error { return post(socket, password, "job/batch", batch) })
		})
	}
}

func post(socket, password, call string, body []byte) error {
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) },
	}}
	resp, err := client.Post("http://bench:"+password+"@localhost/"+call, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("rclone answered %s to %s", resp.Status, call)
	}
	return nil
}

func (c course) s5cmd(args func(to place) []string) race.Runner {
	return c.runner("s5cmd, tuned", func(lap *race.Lap, to place) error {
		return lap.Run(c.command(c.need("s5cmd"), append([]string{"--log", "error", "--numworkers", "512"}, args(to)...)...))
	})
}

func (c course) s5cmdCopy(from place) race.Runner {
	return c.s5cmd(func(to place) []string { return []string{"cp", from.location + "/*", to.location + "/"} })
}
