package transform_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/transform"
)

func ExampleMapFrom() {
	tables := connector.FS("tables", fstest.MapFS{"types.csv": {Data: []byte("code,label\nI,Item\nS,Service\n")}})
	types := etl.Entity{Name: "types", Source: csvfile.Source{Store: tables, Key: "types.csv", ID: "code"}}
	rule := transform.MapFrom("type", "types", "label").Else("Other")
	results, err := etltest.Try(context.Background(), types, etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "type", "i"),
			etltest.Record("2", "type", "X"),
		),
		Rules: []etl.Rule{etl.Named("types", rule)},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   type: "Item"
	// 2 planned
	//   type: "Other"
}

func ExampleLookup() {
	owners := etl.Entity{Name: "owners", Source: etltest.Source(etltest.Record("007", "email", "press@example.com"))}
	results, err := etltest.Try(context.Background(), owners, etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "owner", "007"),
			etltest.Record("2", "owner", "7"),
		),
		Rules: []etl.Rule{etl.Named("owner", transform.Lookup{From: "owners", Key: "owner", Take: []string{"email"}})},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   owner: "007"
	//   email: "press@example.com"
	// 2 rejected by owner: owner: "7" is not in owners; did you mean "007"?
}

func ExampleJoin() {
	keywords := etl.Entity{Name: "keywords", Source: etltest.Source(
		etltest.Record("1", "item", "7", "word", "sea"),
		etltest.Record("2", "item", "7", "word", "sky"),
	)}
	results, err := etltest.Try(context.Background(), keywords, etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("7")),
		Rules:  []etl.Rule{etl.Named("keywords", transform.Join{From: "keywords", On: "item", Take: []string{"word"}})},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 7 planned
	//   word: "sea", "sky"
}

func ExampleAttach() {
	export := connector.FS("export", fstest.MapFS{"binaries/a.jpg": {}, "binaries/b.jpg": {}, "binaries/c.jpg": {}})
	binaries := etl.Entity{Name: "binaries", Source: connector.Files{Store: export, Prefix: "binaries/"}}
	results, err := etltest.Try(context.Background(), binaries, etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("1", "file", "a.jpg"),
			etltest.Record("2", "file", "B.JPG"),
		),
		Rules: []etl.Rule{etl.Named("binary", transform.Attach{From: "binaries", Key: "file"})},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   file: "a.jpg"
	//   (content) binaries/a.jpg
	// 2 rejected by binary: file: "B.JPG" is not in binaries; did you mean "b.jpg"?
	// warning: rule "binary": no record names 1 of the files in binaries, such as "c.jpg"
}

func ExampleSetPath() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "items",
		Source: etltest.Source(etltest.Record("7", "folder", "americas/peru")),
		Rules:  []etl.Rule{etl.Named("path", transform.SetPath("{folder...}/{.ID}.xml"))},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 7 planned
	//   (path) /americas/peru/7.xml
	//   folder: "americas/peru"
}

func ExampleUnique() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "items",
		Source: etltest.Source(
			etltest.Record("10", "name", "Logo.png"),
			etltest.Record("9", "name", "logo.png"),
		),
		Rules: []etl.Rule{
			etl.Named("path", transform.SetPath("brand/{name}")),
			etl.Named("unique", transform.Unique{}),
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 10 planned
	//   (path) /brand/Logo-10.png
	//   name: "Logo.png"
	// 9 planned
	//   (path) /brand/logo.png
	//   name: "logo.png"
}
