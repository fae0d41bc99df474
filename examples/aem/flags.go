package main

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/azurestore"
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
	encoding = flag.String("encoding", "", "the `name` of the CSV files' Encoding, such as windows-1252 (rule files are always Unicode)")
	root     = flag.String("root", "", "the parent `id` that marks a Root, such as 0 or NULL")
	order    = choice("date-order", "the Order of a date such as 03/04/2021", map[string]transform.Order{
		"DayFirst": transform.DayFirst, "MonthFirst": transform.MonthFirst,
	})
	epoch = choice("date-epoch", "the Epoch of a date that is only a number", map[string]transform.Epoch{
		"Excel1900": transform.Excel1900, "Excel1904": transform.Excel1904, "UnixSeconds": transform.UnixSeconds, "UnixMillis": transform.UnixMillis,
	})
)

// choice defines a flag that takes one of the names, in any letter case.
func choice[T any](name, usage string, values map[string]T) *T {
	chosen, names := new(T), strings.Join(slices.Sorted(maps.Keys(values)), ", ")
	flag.Func(name, usage+": "+names, func(given string) error {
		for name, value := range values {
			if strings.EqualFold(name, given) {
				*chosen = value
				return nil
			}
		}
		return fmt.Errorf("choose from %s", names)
	})
	return chosen
}
