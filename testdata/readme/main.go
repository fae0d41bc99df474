// The README quotes this program, and a test compiles it.
package main

import (
	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/sidecar"
	"github.com/waybill/waybill/transform"
)

var (
	from = cli.Store("from", "export", "the legacy export")
	to   = cli.Store("to", "contracts-target", "a folder, or s3://bucket/prefix", s3store.Open)
)

func main() { cli.Main(migration) }

func migration(cli.Env) (*etl.Migration, error) {
	return &etl.Migration{Name: "contracts", Entities: []etl.Entity{{
		Name:   "scans",
		Source: connector.Files{Store: *from, Prefix: "scans/"},
	}, {
		Name:   "contracts",
		Source: csvfile.Source{Store: *from, Key: "contracts.csv", ID: "id"},
		Rules: []etl.Rule{
			etl.Named("drop drafts", transform.ExcludeIf("status", "draft")),
			etl.Named("dates", transform.Parse{Field: "signed", Kind: etl.KindDate}),
			etl.Named("scan", transform.Attach{From: "scans", Key: "file"}),
		},
		Sink: connector.Sink{Store: *to, Pattern: "{customer}/{.ID}", Sidecar: sidecar.Punnet{}},
	}}}, nil
}
