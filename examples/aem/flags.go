package main

import (
	"flag"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/azurestore"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/httpstore"
	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/connector/sftpstore"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/transform"
)

var (
	remote = []connector.Opener{s3store.Open, azurestore.Open, sftpstore.Open, httpstore.Open}
	legacy = cli.Store("export", "", "the legacy export (default: a built-in sample)", remote...)
	from   = cli.Store("from", "", "the files, named by legacy ID (default: binaries/ in the export)", remote...)
	to     = cli.Store("to", "aem-target", "the place that AEM's Bulk Importer reads", remote...)
)

// These settle what an export can leave in doubt.
var (
	encoding, root, layout string
	totals                 csvfile.Totals
	order                  transform.Order
	epoch                  transform.Epoch
)

func defineFlags() {
	flag.StringVar(&encoding, "encoding", "", "the `name` of the CSV files' Encoding, such as windows-1252 (rule files are always Unicode)")
	flag.Func("totals", "the `action` for rows that look like Totals: reject (default), exclude or keep", totals.Set)
	flag.StringVar(&root, "root", "", "the parent `id` that marks a Root, such as 0 or NULL")
	flag.Func("order", "the `Order` of dates such as 03/04/2021: DayFirst or MonthFirst", order.Set)
	flag.Func("epoch", "the `Epoch` of dates that are numbers: Excel1900, Excel1904, UnixSeconds or UnixMillis", epoch.Set)
	flag.StringVar(&layout, "layout", "", "the `Layout` of other dates, as Go spells 2 January 2006: 02.01.06")
}
