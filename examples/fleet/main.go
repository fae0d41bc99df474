// Fleet is an audited copy of files that workers on many machines share.
package main

import (
	"embed"
	"flag"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/azurestore"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/httpstore"
	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/connector/sftpstore"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/etl/temporal"
	"github.com/waybill/waybill/transform"
)

//go:embed sample/files
var sample embed.FS

var (
	stores  = []connector.Opener{s3store.Open, azurestore.Open, sftpstore.Open, httpstore.Open}
	from    = cli.Store("from", "", "where the files are (default: a built-in sample)", stores...)
	to      = cli.Store("to", "fleet-target", "where the files go", stores...)
	mapping = flag.String("mapping", "", "a CSV `file` of from,to keys; files that it does not name are excluded")
)

func main() { cli.Main(migration, temporal.Extension{}) }

func migration(cli.Env) (*etl.Migration, error) {
	source := connector.Files{Store: *from}
	if *from == nil {
		source = connector.Files{Store: connector.FS("sample", sample), Prefix: "sample/files/"}
	}
	files := etl.Entity{Name: "files", Source: source, Sink: connector.Sink{Store: *to}}
	if *mapping == "" {
		return &etl.Migration{Name: "fleet", Entities: []etl.Entity{files}}, nil
	}

	folder, key := connector.File(*mapping)
	rows := etl.Entity{
		Name:   "mapping",
		Source: csvfile.Source{Store: folder, Key: key, ID: "from", Columns: []string{"to"}},
		Rules:  []etl.Rule{etl.Named("names a file", transform.Lookup{From: "files"})},
	}
	source.Keys = rows.Source // for a web server, which cannot list its files
	files.Source = source
	files.Rules = []etl.Rule{
		etl.Named("mapped", transform.Lookup{From: "mapping", Take: []string{"to"}, Missing: transform.Exclude}),
		etl.Named("new key", transform.SetPath("{to...}")),
	}
	return &etl.Migration{Name: "fleet", Entities: []etl.Entity{rows, files}}, nil
}
