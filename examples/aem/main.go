// Aem migrates a legacy asset library to AEM Assets: its folders, its tags, and
// its files with their metadata. Without --export, it migrates a built-in sample.
package main

import (
	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/aem"
	"github.com/waybill/waybill/connector/aem/workbook"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/hierarchy"
	"github.com/waybill/waybill/transform"
)

func main() {
	defineFlags()
	cli.Main(migration)
}

func migration(env cli.Env) (*etl.Migration, error) {
	export := orSample(*legacy)
	table := func(key string, columns ...string) csvfile.Source {
		return csvfile.Source{Store: export, Key: key, ID: "id", Columns: columns, Encoding: encoding, Totals: totals}
	}
	columns := []string{"folder_id", "filename", "title", "created", "status", "keywords", "category_ids"}
	assets := table("metadata-legacy.csv", columns...)
	binaries := connector.Files{Store: *from, Sniff: true, Keys: assets} // Keys serve where there is no listing
	if *from == nil {
		binaries.Store, binaries.Prefix = export, "binaries/"
	}

	return &etl.Migration{Name: "aem", Entities: []etl.Entity{{
		Name:   "folders",
		Source: table("folders-legacy.csv", "parent_id", "name"),
		Rules: []etl.Rule{
			etl.Named("legacy path", hierarchy.Flatten{Parent: "parent_id", Name: "name", Root: root}),
			etl.Named("new path", hierarchy.Rewrite{Store: export, Key: "folder-rules.txt", Optional: true, Clean: aem.FolderName}),
		},
		Exports: []etl.Exporter{hierarchy.Mapping{Store: env.Out, Key: "folders-mapping.csv", Column: "AEM Path", Root: aem.DAM}},
	}, {
		Name:   "tags",
		Source: table("taxonomy-legacy.csv", "parent_id", "name"),
		Rules: []etl.Rule{
			etl.Named("legacy path", hierarchy.Flatten{Parent: "parent_id", Name: "name", Root: root}),
			etl.Named("new path", hierarchy.Rewrite{Store: export, Key: "taxonomy-rules.txt", Optional: true, Clean: aem.TagName}),
		},
		Exports: []etl.Exporter{
			aem.TagPackage{Store: env.Out, Key: "taxonomy-package.zip"},
			aem.TagCSV{Store: env.Out, Key: "taxonomy-aem.csv"},
			workbook.Tags{Store: env.Out, Key: "taxonomy-aem.xlsx"},
		},
	}, {
		Name:   "binaries",
		Source: binaries,
	}, {
		Name:   "assets",
		Source: assets,
		Rules: []etl.Rule{
			etl.Named("known columns", transform.Keep(columns...)),
			etl.Named("drop expired", transform.ExcludeIf("status", "expired")),
			etl.Named("folder", hierarchy.Place{From: "folders", Folder: "folder_id", Name: "filename"}),
			etl.Named("title", transform.Tidy("title")),
			etl.Named("date", transform.Parse{Field: "created", Kind: etl.KindInstant, Order: order, Epoch: epoch, Layout: layout}),
			etl.Named("keywords", transform.Split("keywords", "|")),
			etl.Named("categories", transform.Split("category_ids", "|")),
			etl.Named("tags", hierarchy.Link{From: "tags", Categories: "category_ids", Into: "tags", Spell: aem.TagID}),
			etl.Named("binary", transform.Attach{From: "binaries"}),
			etl.Named("file name", aem.FileNames{}),
		},
		Sink: connector.Sink{Store: *to},
		Exports: []etl.Exporter{aem.Metadata{Store: *to, Key: "metadata.csv", Properties: []aem.Property{
			{Name: "dc:title", From: "title"},
			{Name: "xmp:CreateDate", From: "created", Type: aem.Date},
			{Name: "dc:subject", From: "keywords", Multiple: true},
			{Name: "cq:tags", From: "tags", Multiple: true},
		}}},
	}}}, nil
}
