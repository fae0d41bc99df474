// Inspect takes a first look at any export. It reads CSV, TSV, xlsx, JSON or
// XML, and writes a tidy UTF-8 file with commas.
package main

import (
	"embed"
	"flag"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/jsonfile"
	"github.com/waybill/waybill/connector/xlsxfile"
	"github.com/waybill/waybill/connector/xmlfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/transform"
)

//go:embed sample
var sample embed.FS

var (
	input      = flag.String("input", "", "the `file` to read (default: a built-in sample)")
	output     = flag.String("output", "inspect-target/tidy.csv", "the CSV `file` to write")
	id         = flag.String("id", "", "the `column` that identifies a row (default: the row's number)")
	encoding   = flag.String("encoding", "", "the `name` of the input's Encoding, such as windows-1252")
	headerLine = flag.Int("header-line", 0, "CSV, xlsx: the `number` of the HeaderLine")
	separator  = flag.String("separator", "", "CSV: the `character` that is the Separator")
	pad        = flag.Bool("pad-short-rows", false, "CSV: PadShortRows with empty values")
	sheet      = flag.String("sheet", "", "xlsx: the `name` of the Sheet")
	path       = flag.String("path", "", "JSON: the `Path` to the records, such as data.items")
	element    = flag.String("element", "", "XML: the `name` of the Element that is a record")
	join       = flag.String("join", "|", "the `text` to Join a field's values with")
	totals     csvfile.Totals
)

func main() {
	flag.Func("totals", "CSV, xlsx: the `action` for rows that look like Totals: reject (default), exclude or keep", totals.Set)
	cli.Main(migration)
}

func migration(cli.Env) (*etl.Migration, error) {
	folder, name := connector.File(*output)
	return &etl.Migration{
		Name: "inspect",
		Entities: []etl.Entity{{
			Name:    "rows",
			Source:  source(),
			Rules:   []etl.Rule{etl.Named("tidy", transform.Tidy())},
			Exports: []etl.Exporter{csvfile.Export{Store: folder, Key: name, Join: *join}},
		}},
	}, nil
}

// source picks the reader by the input's extension.
func source() etl.Source {
	store, key := connector.FS("sample", sample), "sample/loans.csv"
	if *input != "" {
		store, key = connector.File(*input)
	}
	switch strings.ToLower(filepath.Ext(*input)) {
	case ".xlsx", ".xlsm", ".xls":
		return xlsxfile.Source{Store: store, Key: key, ID: *id, Sheet: *sheet, HeaderLine: *headerLine, Totals: totals}
	case ".json", ".jsonl", ".ndjson":
		return jsonfile.Source{Store: store, Key: key, ID: *id, Path: *path, Encoding: *encoding}
	case ".xml":
		return xmlfile.Source{Store: store, Key: key, ID: *id, Element: *element, Encoding: *encoding}
	}
	source := csvfile.Source{Store: store, Key: key, ID: *id, Encoding: *encoding, HeaderLine: *headerLine, Totals: totals, PadShortRows: *pad}
	if *separator != "" {
		source.Separator, _ = utf8.DecodeRuneInString(strings.Replace(*separator, `\t`, "\t", 1))
	}
	return source
}
