package jsonfile_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/jsonfile"
)

func ExampleSource() {
	export := connector.FS("export", fstest.MapFS{"assets.json": {Data: []byte(`{"data": {"assets": [
		{"id": 9007199254740993, "tags": ["sea", "boats"], "files": [{"name": "a.tif"}, {"name": "a.jpg", "dpi": 72}]}
	]}}`)}})

	source := jsonfile.Source{Store: export, Key: "assets.json", Path: "data.assets", ID: "id"}
	for r, err := range source.Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		for f := range r.Fields() {
			fmt.Println(f.Name, f.Values())
		}
	}
	// Output:
	// id [9007199254740993]
	// tags [sea boats]
	// files.1.name [a.tif]
	// files.2.name [a.jpg]
	// files.2.dpi [72]
}
