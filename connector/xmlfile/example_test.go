package xmlfile_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/xmlfile"
)

func ExampleSource() {
	export := connector.FS("export", fstest.MapFS{"assets.xml": {Data: []byte(`<assets>
		<asset id="7"><tag>sea</tag><tag>boats</tag><file>a.tif</file><file dpi="72">a.jpg</file></asset>
	</assets>`)}})

	source := xmlfile.Source{Store: export, Key: "assets.xml", Element: "asset", ID: "id"}
	for r, err := range source.Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		for f := range r.Fields() {
			fmt.Println(f.Name, f.Values())
		}
	}
	// Output:
	// id [7]
	// tag [sea boats]
	// file [a.tif]
	// file.2 [a.jpg]
	// file.2.dpi [72]
}
