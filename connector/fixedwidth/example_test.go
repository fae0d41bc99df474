package fixedwidth_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/fixedwidth"
)

func ExampleSource() {
	export := connector.FS("export", fstest.MapFS{"items.txt": {Data: []byte("00042**Hex bolt     0.15\n")}})

	source := fixedwidth.Source{Store: export, Key: "items.txt", ID: "item", Columns: []fixedwidth.Column{
		{Name: "item", Width: 5}, {Width: 2}, {Name: "name", Width: 10}, {Name: "price", Width: 7},
	}}
	for r, err := range source.Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q %s\n", r.ID, r.Get("name"), r.Get("price"))
	}
	// Output: 00042 "Hex bolt" 0.15
}
