package xlsxfile_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/xlsxfile"
)

func ExampleSource() {
	book := excelize.NewFile()
	_ = book.SetSheetRow("Sheet1", "A1", &[]any{"Item", "Introduced"})
	_ = book.SetSheetRow("Sheet1", "A2", &[]any{4006381333931, time.Date(2021, time.April, 3, 9, 30, 0, 0, time.UTC)})
	file, _ := book.WriteToBuffer()
	export := connector.FS("export", fstest.MapFS{"items.xlsx": {Data: file.Bytes()}})

	source := xlsxfile.Source{Store: export, Key: "items.xlsx", Sheet: "Sheet1", ID: "item"}
	for r, err := range source.Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.Origin, r.ID, r.Get("introduced"))
	}
	// Output: items.xlsx:2 4006381333931 2021-04-03T09:30:00
}
