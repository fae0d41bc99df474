package connectortest_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
)

// faultyExporter writes a line for each record, with the fault that it names.
type faultyExporter string

func (e faultyExporter) Target() (etl.Store, string) {
	if e == "has a read-only store" {
		return struct{ etl.Store }{newMemory()}, "list.txt"
	}
	return newMemory(), "list.txt"
}

func (e faultyExporter) Check(r *etl.Record) error {
	if e == "edits in its check" {
		r.Delete("title")
	}
	return nil
}

func (e faultyExporter) Export(_ context.Context, w io.Writer, rows etl.Rows) error {
	out := bufio.NewWriter(w)
	if e == "writes the time" {
		fmt.Fprintln(out, time.Now().UnixMilli())
	}
	for row, err := range rows.Loaded {
		if err != nil && e == "drops the rows' error" {
			break
		} else if err != nil {
			return err
		}
		fmt.Fprintln(out, row.ID, row.Receipt.ID)
	}
	switch e {
	case "never flushes":
		return nil
	case "drops the error of Flush":
		_ = out.Flush()
		return nil
	}
	return out.Flush()
}

func TestExporterFindsEachFault(t *testing.T) {
	for fault, promise := range map[string]string{
		"none":                     "",
		"never flushes":            "export",
		"has a read-only store":    "target",
		"writes the time":          "same bytes",
		"drops the error of Flush": "write error",
		"drops the rows' error":    "row error",
		"edits in its check":       "check",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			wantBroken(t, promise, func(t testing.TB) { connectortest.Exporter(t, faultyExporter(fault)) })
		})
	}
}
