package transform_test

import (
	"context"
	"fmt"
	"log"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/transform"
)

func ExampleSetPath_partOfAValue() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "artists",
		Source: etltest.Source(etltest.Record("7", "born", "Lima, Peru"), etltest.Record("8", "born", "")),
		Rules: []etl.Rule{
			etl.Named("copy birthplace", transform.Copy("born", "country")),
			etl.Named("drop the town", transform.Replace("country", `^.*,\s*`, "")),
			etl.Named("no country", transform.Default("country", "Unknown")),
			etl.Named("place", transform.SetPath("{country}/{.ID}.xml")),
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results.Records {
		fmt.Println(r.Path)
	}
	// Output:
	// /Peru/7.xml
	// /Unknown/8.xml
}
