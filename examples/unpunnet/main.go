// Unpunnet reads documents with XML punnets beside them, and writes the
// documents and one CSV file of their metadata.
package main

import (
	"context"
	"embed"
	"flag"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/azurestore"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/connector/sftpstore"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/sidecar"
)

//go:embed sample
var sample embed.FS

var (
	stores = []connector.Opener{s3store.Open, azurestore.Open, sftpstore.Open}
	from   = cli.Store("from", "", "where the files and their sidecars are (default: a built-in sample)", stores...)
	to     = cli.Store("to", "unpunnet-target", "where the files and documents.csv go", stores...)
	join   = flag.String("join", "|", "the `text` to Join a field's values with")
)

func main() { cli.Main(migration) }

func migration(cli.Env) (*etl.Migration, error) {
	source := sidecar.Source{Store: *from}
	if *from == nil {
		source = sidecar.Source{Store: connector.FS("sample", sample), Prefix: "sample/"}
	}
	sink := connector.Sink{Store: *to, Pattern: "{.ID}", AllowEmpty: true}
	columns := func(_ context.Context, r *etl.Record) error {
		for _, ours := range []string{"id", "file"} {
			if r.Has(ours) {
				r.Rename(ours, "data."+ours)
			}
		}
		files, err := sink.Files(r)
		r.Add("file")
		for _, f := range files {
			r.Add("file", etl.Text(f.Key))
		}
		if len(r.Path) > 0 {
			r.Add("folder.path", etl.Text(r.Path[:len(r.Path)-1].String()))
		}
		return err
	}

	return &etl.Migration{Name: "unpunnet", Entities: []etl.Entity{{
		Name:    "documents",
		Source:  source,
		Rules:   []etl.Rule{etl.Func("columns", columns)},
		Sink:    sink,
		Exports: []etl.Exporter{csvfile.Export{Store: *to, Key: "documents.csv", IDColumn: "id", Join: *join}},
	}}}, nil
}
