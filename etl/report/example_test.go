package report_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/etl/report"
)

func ExampleWrite() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "work")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	colours := etl.Entity{Name: "colours", Source: etltest.Source(etltest.Record("1", "name", "red"))}
	w, err := etl.Open(dir, &etl.Migration{Name: "paint", Entities: []etl.Entity{colours}}, etl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	if err := errors.Join(w.Extract(ctx), w.Transform(ctx)); err != nil {
		log.Fatal(err)
	}

	files, err := report.Write(ctx, w)
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range append(files.Tables, files.Page) {
		fmt.Println(filepath.Base(path))
	}
	// Output:
	// rejections.csv
	// failures.csv
	// exclusions.csv
	// receipts.csv
	// changes.csv
	// extracted-colours.csv
	// transformed-colours.csv
	// index.html
}
