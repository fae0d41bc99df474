package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/bench/race"
)

// commands times each command of the table job, in an order in which each has work to do.
func (b bench) commands() error {
	lines := []struct{ name, args string }{
		{"`extract`", "extract"},
		{"`transform`", "transform --other Unknown"},
		{"`load`", "load"},
		{"`load`, with nothing to do", "load"},
		{"`verify`", "verify"},
		{"`status`", "status"},
		{"`explain`", "explain " + strconv.Itoa(firstID)},
		{"`history`", "history"},
		{"`preview`", "preview"},
		{"`profile`", "profile"},
		{"`report`", "report"},
		{"`transform`, after a rule edit", "transform"},
		{"`diff`, of most rows", "diff"},
		{"`prune`", "prune --yes"},
		{"`rollback`", "rollback --yes"},
	}
	var columns [][]race.Result
	header := "| Command |"
	for _, s := range []shape{otherShapes[0], plain.scaled(*scale)} {
		j, err := b.newTableJob(s)
		if err != nil {
			return err
		}
		var runners []race.Runner
		for i, line := range lines {
			runners = append(runners, race.Runner{Name: line.name, Lap: func(l *race.Lap) (err error) {
				if i == 0 {
					err = os.RemoveAll(b.path("work"))
				}
				return errors.Join(err, l.Run(j.waybill(strings.Fields(line.args)...)))
			}})
		}
		results, err := race.Run(*rounds, os.Stderr, runners...)
		if err != nil {
			return err
		}
		columns, header = append(columns, results), header+fmt.Sprintf(" %d rows |", s.rows)
	}
	fmt.Println(header + " Peak memory |\n|---|--:|--:|--:|")
	for i, large := range columns[1] {
		fmt.Printf("| %s | %s | %s | %d MB |\n", large.Name, race.Seconds(columns[0][i].Time), race.Seconds(large.Time), large.Peak/1e6)
	}
	return nil
}

// sample times the main example on its embedded sample. It exits 0 only if it has verified the result.
func (b bench) sample() error {
	program, err := b.build("./examples/aem")
	if err != nil {
		return err
	}
	return compare(0, race.Runner{Name: "`aem run`", Lap: func(l *race.Lap) (err error) {
		cmd := exec.Command(program, "run")
		if cmd.Dir, err = os.MkdirTemp(b.dir, ""); err != nil {
			return err
		}
		return l.Run(cmd)
	}})
}
