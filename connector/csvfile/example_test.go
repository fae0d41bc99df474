package csvfile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
)

func ExampleSource() {
	export := connector.FS("export", fstest.MapFS{"assets.csv": {Data: []byte("ID;Title\n007;Harbour\n8;Dunes;at dusk\n")}})

	source := csvfile.Source{Store: export, Key: "assets.csv", ID: "id", Columns: []string{"title"}}
	for r, err := range source.Records(context.Background()) {
		fmt.Println(r.Origin, r.ID, r.Get("title"), err)
	}
	// Output:
	// assets.csv:2 007 Harbour <nil>
	// assets.csv:3 8 Dunes the row has 3 columns, and the header 2; put quotes around a value that holds the separator: "8;Dunes;at dusk"
}

func ExampleTable() {
	rules := connector.FS("rules", fstest.MapFS{"kinds.csv": {Data: []byte("From,To\nIMG,Image\n")}})

	type kind struct {
		From string `csv:"from"`
		To   string `csv:"to"`
		Note string `csv:"note,omitempty"`
	}
	rows, err := csvfile.Table[kind](context.Background(), rules, "kinds.csv")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows[0].Origin, rows[0].Value.From, rows[0].Value.To)
	// Output: kinds.csv:2 IMG Image
}

func ExampleExport() {
	r := &etl.Record{ID: "007"}
	r.SetText("title", "Harbour, north")
	r.SetText("tags", "sea", "boats")
	loaded := func(yield func(*etl.Result, error) bool) { yield(&etl.Result{Record: r}, nil) }

	export := csvfile.Export{
		Store: connector.Dir("out"), Key: "metadata.csv",
		IDColumn: "legacy_id",
		Columns:  []string{"title", "tags"},
		Headers:  map[string]string{"tags": "keywords"},
	}
	// The engine makes this call for each of an entity's Exports.
	if err := export.Export(context.Background(), os.Stdout, etl.Rows{Loaded: loaded}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// legacy_id,title,keywords
	// 007,"Harbour, north",sea|boats
}
