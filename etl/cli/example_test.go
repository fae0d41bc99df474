package cli_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/etl/etltest"
)

func ExampleMain() {
	from := cli.Store("from", "", "the files to copy")
	to := cli.Store("to", "copy-target", "where they go")
	cli.Main(func(cli.Env) (*etl.Migration, error) {
		if *from == nil {
			return nil, cli.Usagef("name the files to copy with --from")
		}
		return &etl.Migration{Name: "copy", Entities: []etl.Entity{{
			Name:   "files",
			Source: connector.Files{Store: *from},
			Sink:   connector.Sink{Store: *to},
		}}}, nil
	})
}

func ExampleProgram_Run() {
	work, err := os.MkdirTemp("", "work")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(work)

	program := cli.Program{Build: func(env cli.Env) (*etl.Migration, error) {
		return &etl.Migration{Name: "colours", Entities: []etl.Entity{{
			Name:    "colours",
			Source:  etltest.Source(etltest.Record("1", "name", "red")),
			Exports: []etl.Exporter{csvfile.Export{Store: env.Out, Key: "colours.csv"}},
		}}}, nil
	}}
	for _, command := range []string{"status", "run", "status"} {
		status := program.Run(context.Background(), []string{command, "--work", work}, io.Discard, io.Discard)
		fmt.Println(command, status)
	}
	// Output:
	// status 3
	// run 0
	// status 0
}
