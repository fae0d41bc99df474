package transform_test

import (
	"context"
	"fmt"
	"log"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/transform"
)

func ExampleParse() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "created", "4 Mar 2021"),
			etltest.Record("2", "created", "03/04/2021"),
		),
		Rules: []etl.Rule{etl.Named("dates", transform.Parse{Field: "created", Kind: etl.KindDate})},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   created: 2021-03-04 (date)
	// 2 rejected by dates: created: "03/04/2021" could have the day or the month first; set Order to DayFirst or MonthFirst
}

func ExampleParse_decimalComma() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "price", "1.234"),
			etltest.Record("2", "price", "(12,50)"),
		),
		Rules: []etl.Rule{etl.Named("prices", transform.Parse{Field: "price", Kind: etl.KindDecimal, Decimal: ','})},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   price: 1234 (decimal)
	// 2 planned
	//   price: -12.50 (decimal)
}

func ExampleSchema() {
	schema := transform.Schema{Fields: []transform.Field{
		{Name: "number", From: "item", Required: true, MaxLength: 20},
		{Name: "type", Allowed: []string{"Item", "Service"}},
		{Name: "unit", Default: "ea"},
		{Name: "weight", Kind: etl.KindDecimal, OnlyIf: transform.Condition{Field: "type", Is: []string{"Item"}}},
	}}
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "item", "A1", "type", "item", "weight", "0,75"),
			etltest.Record("2", "item", "", "type", "Service", "weight", "2"),
		),
		Rules: []etl.Rule{etl.Named("schema", schema)},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   item: "A1"
	//   type: "Item"
	//   weight: 0.75 (decimal)
	//   number: "A1"
	//   unit: "ea"
	// 2 rejected by schema: number (from item): is required; weight: must be empty unless type is "Item"
}
