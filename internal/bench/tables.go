package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/waybill/waybill/internal/bench/race"
)

// A tableJob runs the table job on one input. All its runners must give the same bytes.
type tableJob struct {
	bench
	program, input string
	sum            string // of the first output
}

func (b bench) newTableJob(s shape) (j *tableJob, err error) {
	j = &tableJob{bench: b, input: b.path(fmt.Sprintf("input-%d-%d.csv", s.rows, s.columns))}
	if j.program, err = b.build("./internal/bench/table"); err != nil {
		return nil, err
	}
	if *input != "" && s.rows == plain.rows {
		j.input = *input
		return j, nil
	}
	return j, s.write(j.input)
}

func (j *tableJob) output() string { return j.path("out/table.csv") }

func (j *tableJob) waybill(args ...string) *exec.Cmd {
	return exec.Command(j.program, append(args, "--input", j.input, "--output", j.output(), "--work", j.path("work"))...)
}

// runner runs lap on a clean slate, and checks the output.
func (j *tableJob) runner(name string, lap func(*race.Lap) error) race.Runner {
	return race.Runner{Name: name, Lap: func(l *race.Lap) error {
		out := filepath.Dir(j.output())
		if err := errors.Join(os.RemoveAll(j.path("work")), os.RemoveAll(out), os.Mkdir(out, 0o755)); err != nil {
			return err
		}
		if err := lap(l); err != nil {
			return err
		}
		return j.check()
	}}
}

func (j *tableJob) check() error {
	f, err := os.Open(j.output())
	if err != nil {
		return err
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return err
	}
	sum := fmt.Sprintf("%x", h.Sum(nil))
	if j.sum != "" && sum != j.sum {
		return errors.New("the output differs from the first runner's")
	}
	j.sum = sum
	return nil
}

func (j *tableJob) run(name string) race.Runner {
	return j.runner(name, func(l *race.Lap) error { return l.Run(j.waybill("run")) })
}

// edit times the loop after a rule has changed.
func (j *tableJob) edit() race.Runner {
	return j.runner("Waybill `transform` + `load`", func(l *race.Lap) error {
		if err := new(race.Lap).Run(j.waybill("run", "--other", "Unknown")); err != nil {
			return err
		}
		return errors.Join(l.Run(j.waybill("transform")), l.Run(j.waybill("load")))
	})
}

func (j *tableJob) node() race.Runner {
	return j.runner("Node script", func(l *race.Lap) error {
		return l.Run(exec.Command("node", j.path("table.mjs"), j.input, j.output()))
	})
}

func (j *tableJob) miller() race.Runner {
	return j.runner("Miller", func(l *race.Lap) error {
		return l.Run(exec.Command("sh", "-c", `exec mlr --csv -S put -f "$1" "$2" > "$3"`, "sh", j.path("table.mlr"), j.input, j.output()))
	})
}

func (b bench) installPeers() error {
	if err := os.CopyFS(b.dir, os.DirFS("internal/bench/peers")); err != nil {
		return err
	}
	return show("npm", "install", "--silent", "--prefix", b.dir, "csv-parse", "csv-stringify")
}

func compare(rows int, runners ...race.Runner) error {
	results, err := race.Run(*rounds, os.Stderr, runners...)
	if err == nil {
		fmt.Println(race.Table(results, rows, ""))
	}
	return err
}

func (b bench) table() error { return b.againstPeers(plain) }

func (b bench) shapes() error { return b.againstPeers(otherShapes...) }

func (b bench) againstPeers(shapes ...shape) error {
	if err := b.installPeers(); err != nil {
		return err
	}
	for _, s := range shapes {
		s = s.scaled(*scale)
		j, err := b.newTableJob(s)
		if err != nil {
			return err
		}
		fmt.Printf("%d rows, %s:\n\n", s.rows, s.name)
		if err := errors.Join(compare(s.rows, j.run("Waybill `run`"), j.node()), compare(s.rows, j.edit(), j.miller())); err != nil {
			return err
		}
	}
	return nil
}

func (b bench) tenfold() error {
	small, err := b.newTableJob(plain.scaled(*scale))
	if err != nil {
		return err
	}
	large, err := b.newTableJob(plain.scaled(10 * *scale))
	if err != nil {
		return err
	}
	// Miller reads the large file once, so that there is something to check against.
	if err := errors.Join(os.CopyFS(b.dir, os.DirFS("internal/bench/peers")), large.miller().Lap(new(race.Lap))); err != nil {
		return err
	}
	return compare(0, small.run("`run`"), large.run("`run`, ten times the rows"))
}
