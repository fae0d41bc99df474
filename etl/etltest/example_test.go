package etltest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/transform"
)

func ExampleTry() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "assets",
		Source: etltest.Source(
			etltest.Record("1", "status", "live", "created", "4 Mar 2021", "keyword", "red", "keyword", "blue"),
			etltest.Record("2", "status", "Expired", "created", ""),
		),
		Rules: []etl.Rule{
			etl.Named("drop expired", transform.ExcludeIf("status", "expired")),
			etl.Named("dates", transform.Parse{Field: "created", Kind: etl.KindDate}),
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   status: "live"
	//   created: 2021-03-04 (date)
	//   keyword: "red", "blue"
	// 2 excluded by drop expired: status is "expired"
}
