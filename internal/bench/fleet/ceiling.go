package main

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/etl/temporal"
	"github.com/waybill/waybill/internal/bench/race"
)

// rowsVariable turns this program into a migration of so many rows.
const rowsVariable = "WAYBILL_BENCH_ROWS"

// ceiling measures the coordinator when a worker's write costs nothing.
func (b bench) ceiling(n int) (err error) {
	if b.program, err = os.Executable(); err != nil {
		return err
	}
	b.env = []string{fmt.Sprintf("%s=%d", rowsVariable, n)}
	results, err := race.Run(*rounds, os.Stderr, b.runner("Two workers", 2, n, nil))
	if err != nil {
		return err
	}
	fmt.Printf("\n### The coordinator's ceiling: %d records of four fields, to a sink that does nothing\n\n%s\n"+
		"That is %.0f records a second with Temporal and the workers on the same cores, and %.0f for each second of the coordinator's own CPU time.\n",
		n, race.Table(results, n, ""), float64(n)/results[0].Time.Seconds(), float64(n)/results[0].CPU.Seconds())
	return nil
}

func rowsMain() {
	cli.Main(func(cli.Env) (*etl.Migration, error) {
		n, err := strconv.Atoi(os.Getenv(rowsVariable))
		rows := etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) (err error) {
			names := []string{"id", "title", "created", "folder"}
			for i := 0; i < n && err == nil; i++ {
				id := strconv.Itoa(i)
				err = emit(etl.Row(id, names, []string{id, "Delivery note " + id, "2019-04-02", "archive/" + id[:1]}))
			}
			return err
		})
		return &etl.Migration{Name: "ceiling", Entities: []etl.Entity{{Name: "rows", Source: rows, Sink: nowhere{}}}}, err
	}, temporal.Extension{})
}

// nowhere is a sink that only answers.
type nowhere struct{}

func (nowhere) Location() string { return "nowhere" }

func (nowhere) Repeatable() bool { return true }

func (nowhere) Write(_ context.Context, item *etl.Item) (etl.Receipt, error) {
	return etl.Receipt{ID: item.ID}, nil
}
