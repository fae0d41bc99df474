// Command table is the table job of the benchmarks: five rules over a CSV file,
// on the public API and with default settings.
//
//	table COMMAND --input FILE --output FILE --work DIR
package main

import (
	"context"
	"flag"
	"strings"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/transform"
)

var (
	input  = flag.String("input", "table.csv", "the CSV `file` to read")
	output = flag.String("output", "table-target/table.csv", "the CSV `file` to write")
	other  = flag.String("other", "Other", "the `kind` of the rows that are neither items nor services")
)

func main() { cli.Main(migration) }

func migration(cli.Env) (*etl.Migration, error) {
	from, in := connector.File(*input)
	to, out := connector.File(*output)
	return &etl.Migration{Name: "table", Entities: []etl.Entity{{
		Name:   "rows",
		Source: csvfile.Source{Store: from, Key: in, ID: "id"},
		Rules: []etl.Rule{
			etl.Func("drop q", dropQ),
			etl.Named("kinds", transform.Map("field8", map[string]string{"abc": "Item", "def": "Service"}).Else(*other)),
			etl.Named("words", transform.Split("field3", " ")),
			etl.Named("capitals", transform.Upper("field2")),
			etl.Named("asset path", transform.Format("assetPath", "/content/dam/{field12}/{id}.jpg")),
		},
		Exports: []etl.Exporter{csvfile.Export{Store: to, Key: out}},
	}}}, nil
}

func dropQ(_ context.Context, r *etl.Record) error {
	if strings.HasPrefix(r.Get("field4"), "q") {
		return etl.Exclude("field4 starts with q")
	}
	return nil
}
