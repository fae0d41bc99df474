// Legacydam migrates the assets of a REST system through a partner's connector.
// Without --url, it reads a sample system that runs inside the program.
package main

import (
	"flag"
	"net/http"
	"os"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/examples/legacydam/dam"
	"github.com/waybill/waybill/examples/legacydam/dam/damtest"
	"github.com/waybill/waybill/transform"
)

var (
	url = flag.String("url", "", "the asset system's API, whose secret is in DAM_SECRET (default: a sample)")
	to  = cli.Store("to", "legacydam-target", "the folder for the files and assets.csv")
)

func main() { cli.Main(migration) }

func migration(cli.Env) (*etl.Migration, error) {
	system := &dam.Client{URL: *url, Secret: os.Getenv("DAM_SECRET")}
	if *url == "" {
		system = &dam.Client{URL: "https://dam.example", Secret: damtest.Secret, HTTP: &http.Client{Transport: damtest.Sample()}}
	}
	return &etl.Migration{Name: "legacydam", Entities: []etl.Entity{{
		Name:   "assets",
		Source: system.Assets(),
		Rules: []etl.Rule{
			etl.Named("dates", transform.Parse{Field: "created", Kind: etl.KindDate}),
			etl.Named("place", transform.SetPath("{album}/{filename}")),
			etl.Named("unique names", transform.Unique{}),
		},
		Sink:    connector.Sink{Store: *to},
		Exports: []etl.Exporter{csvfile.Export{Store: *to, Key: "assets.csv", IDColumn: "id", PathColumn: "path", Columns: []string{"title", "created"}}},
	}}}, nil
}
