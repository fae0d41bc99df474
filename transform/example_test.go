package transform_test

import (
	"context"
	"fmt"
	"log"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/transform"
)

func ExampleTidy() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "title", " Cafe\u0301\u00a0")),
		Rules:  []etl.Rule{etl.Named("tidy", transform.Tidy())},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   title: "Café"
}

func ExampleRename() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "title", "Dawn", "by", "Acme")),
		Rules:  []etl.Rule{etl.Named("names", transform.Rename("title", "dc:title", "by", "dc:creator"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   dc:title: "Dawn"
	//   dc:creator: "Acme"
}

func ExampleCopy() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "name", "Bolt")),
		Rules:  []etl.Rule{etl.Named("labels", transform.Copy("name", "label", "alt"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   name: "Bolt"
	//   label: "Bolt"
	//   alt: "Bolt"
}

func ExampleKeep() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "title", "Dawn", "shelf", "4")),
		Rules:  []etl.Rule{etl.Named("wanted", transform.Keep("title"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   title: "Dawn"
}

func ExampleDrop() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "title", "Dawn", "shelf", "4")),
		Rules:  []etl.Rule{etl.Named("unwanted", transform.Drop("shelf"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   title: "Dawn"
}

func ExampleDefault() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "unit", ""),
			etltest.Record("2", "unit", "kg"),
		),
		Rules: []etl.Rule{etl.Named("unit", transform.Default("unit", "ea"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   unit: "ea"
	// 2 planned
	//   unit: "kg"
}

func ExampleUpper() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "name", "Straße")),
		Rules:  []etl.Rule{etl.Named("capitals", transform.Upper("name"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   name: "STRASSE"
}

func ExampleLower() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "email", "Info@Example.COM")),
		Rules:  []etl.Rule{etl.Named("small letters", transform.Lower("email"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   email: "info@example.com"
}

func ExampleSplit() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "keywords", "sea| sky|")),
		Rules:  []etl.Rule{etl.Named("keywords", transform.Split("keywords", "|"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   keywords: "sea", "sky"
}

func ExampleReplace() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "sku", "OLD-42")),
		Rules:  []etl.Rule{etl.Named("new numbers", transform.Replace("sku", `^OLD-(\d+)$`, "N${1}"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   sku: "N42"
}

func ExampleFormat() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("1", "year", "1998", "owner", "Acme")),
		Rules:  []etl.Rule{etl.Named("credit", transform.Format("credit", "© {year} {owner}"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   year: "1998"
	//   owner: "Acme"
	//   credit: "© 1998 Acme"
}

func ExampleMap() {
	types := map[string]string{"I": "Item", "S": "Service"}
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "type", " i"),
			etltest.Record("2", "type", "X"),
		),
		Rules: []etl.Rule{etl.Named("types", transform.Map("type", types))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   type: "Item"
	// 2 rejected by types: type: "X" is not in the table ("I", "S"); add it, or give a fallback with Else
}

func ExampleMapping_Else() {
	types := map[string]string{"I": "Item", "S": "Service"}
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "type", "S"),
			etltest.Record("2", "type", "X"),
		),
		Rules: []etl.Rule{etl.Named("types", transform.Map("type", types).Else("Other"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   type: "Service"
	// 2 planned
	//   type: "Other"
}

func ExampleExcludeIf() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "status", "live"),
			etltest.Record("2", "status", "Expired "),
		),
		Rules: []etl.Rule{etl.Named("drop expired", transform.ExcludeIf("status", "expired"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   status: "live"
	// 2 excluded by drop expired: status is "expired"
}
