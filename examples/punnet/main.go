// Punnet copies documents to a place that keeps no metadata, and writes each
// one's row of a CSV file beside it as an XML punnet.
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
	"github.com/waybill/waybill/sidecar"
	"github.com/waybill/waybill/transform"
)

//go:embed sample
var sample embed.FS

var (
	stores = []connector.Opener{s3store.Open, azurestore.Open, sftpstore.Open, httpstore.Open}
	input  = flag.String("input", "", "a CSV `file` with id, file and any metadata (default: a built-in sample)")
	from   = cli.Store("from", "", "where the files are", stores...)
	to     = cli.Store("to", "punnet-target", "where the files and their sidecars go", stores...)
	rows   = csvfile.Source{ID: "id", Columns: []string{"file"}}
)

func main() {
	flag.StringVar(&rows.Encoding, "encoding", "", "the `name` of the input's Encoding, such as windows-1252")
	flag.Func("totals", "the `action` for rows that look like Totals: reject (default), exclude or keep", rows.Totals.Set)
	cli.Main(migration)
}

func migration(cli.Env) (*etl.Migration, error) {
	files := connector.Files{Store: *from, Sniff: true, Hash: true}
	switch {
	case *input == "" && *from == nil:
		rows.Store, rows.Key = connector.FS("sample", sample), "sample/documents.csv"
		files.Store, files.Prefix = rows.Store, "sample/files/"
	case *input == "" || *from == nil:
		return nil, cli.Usagef("--input and --from go together")
	default:
		rows.Store, rows.Key = connector.File(*input)
		keys := rows // a web server has no listing
		keys.ID, keys.Columns = "file", []string{"id"}
		files.Keys = keys
	}

	return &etl.Migration{Name: "punnet", Entities: []etl.Entity{{
		Name:   "files",
		Source: files,
	}, {
		Name:   "documents",
		Source: rows,
		Rules: []etl.Rule{
			etl.Named("content", transform.Attach{From: "files", Key: "file"}),
			etl.Named("metadata", transform.Drop("id", "file")),
		},
		Sink: connector.Sink{Store: *to, Sidecar: sidecar.Punnet{}},
	}}}, nil
}
