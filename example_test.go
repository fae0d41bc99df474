package waybill_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/sidecar"
	"github.com/waybill/waybill/transform"
)

// This migrates contracts into a folder for each customer, with their metadata
// in a sidecar. A program would pass the migration to cli.Main instead of
// opening the work folder itself.
func Example() {
	dir, err := os.MkdirTemp("", "waybill")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	export := connector.FS("export", fstest.MapFS{
		"contracts.csv": {Data: []byte("id,customer,signed,status\n7,north,3 Feb 2021,active\n8,south,,draft\n9,south,soon,active\n")},
		"scans/7":       {Data: []byte("%PDF-1.7")},
		"scans/9":       {Data: []byte("%PDF-1.7")},
	})
	archive := connector.Dir(filepath.Join(dir, "archive"))

	migration := &etl.Migration{Name: "contracts", Entities: []etl.Entity{{
		Name:   "scans",
		Source: connector.Files{Store: export, Prefix: "scans/", Sniff: true},
	}, {
		Name:   "contracts",
		Source: csvfile.Source{Store: export, Key: "contracts.csv", ID: "id"},
		Rules: []etl.Rule{
			etl.Named("drop drafts", transform.ExcludeIf("status", "draft")),
			etl.Named("dates", transform.Parse{Field: "signed", Kind: etl.KindDate}),
			etl.Named("scan", transform.Attach{From: "scans"}),
		},
		Sink: connector.Sink{Store: archive, Pattern: "{customer}/{.ID}", Sidecar: sidecar.Punnet{}},
	}}}

	ctx := context.Background()
	work, err := etl.Open(filepath.Join(dir, "work"), migration, etl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer work.Close()
	if err := work.Run(ctx, etl.RunOptions{}); err != nil {
		log.Fatal(err)
	}
	for r, err := range work.Loaded(ctx, "contracts") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("loaded", r.ID, "as", r.Receipt.Objects[0].Key, "and", r.Receipt.Objects[1].Key)
	}
	for p, err := range work.Problems(ctx, "contracts") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(p.Outcome, p.ID, "at", p.Origin, "by the rule", p.Rule)
	}
	// Output:
	// loaded 7 as north/7.pdf and north/7.xml
	// rejected 9 at contracts.csv:4 by the rule dates
}
