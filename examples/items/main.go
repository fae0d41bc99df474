// Items loads an ERP's item file into two related tables of SQLite or PostgreSQL.
package main

import (
	"embed"
	"flag"
	"unicode/utf8"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/sqldb"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/transform"
)

var (
	//go:embed items.csv
	sample embed.FS
	//go:embed sqlite.sql
	sqliteTables string
	//go:embed postgres.sql
	postgresTables string

	input = flag.String("input", "", "the item `file` (default: a built-in sample)")
	dsn   = flag.String("db", "items-target.db", "a SQLite `path`, or postgres://user@host/name")

	rows   = csvfile.Source{ID: "item", Columns: []string{"name", "type", "price", "unit", "introduced"}}
	schema = transform.Schema{Fields: []transform.Field{
		{Name: "number", From: "item", Required: true},
		{Name: "name", Required: true, MaxLength: 60},
		{Name: "search_name", From: "name"},
		{Name: "price", Kind: etl.KindDecimal},
		{Name: "unit", Default: "ea"},
		{Name: "introduced", Kind: etl.KindDate},
	}}
)

func main() {
	// These settle what a file leaves in doubt.
	flag.StringVar(&rows.Encoding, "encoding", "", "the `name` of the input's Encoding, such as windows-1252")
	flag.Func("totals", "the `action` for rows that look like Totals: reject (default), exclude or keep", rows.Totals.Set)
	flag.BoolVar(&rows.PadShortRows, "pad-short-rows", false, "PadShortRows with empty values")
	flag.Func("decimal", "the Decimal `mark` of prices: . or ,", func(mark string) error {
		schema.Decimal, _ = utf8.DecodeRuneInString(mark)
		return nil
	})
	flag.Func("order", "the `Order` of dates such as 03/04/2021: DayFirst or MonthFirst", schema.Order.Set)
	flag.Func("epoch", "the `Epoch` of dates that are numbers: Excel1900, Excel1904, UnixSeconds or UnixMillis", schema.Epoch.Set)
	flag.StringVar(&schema.Layout, "layout", "", "the `Layout` of other dates, as Go spells 2 January 2006: 02.01.06")
	cli.Main(migration)
}

func migration(cli.Env) (*etl.Migration, error) {
	db, err := sqldb.Open(*dsn)
	if err != nil {
		return nil, err
	}
	rows.Store, rows.Key = connector.FS("sample", sample), "items.csv"
	if *input != "" {
		rows.Store, rows.Key = connector.File(*input)
	}

	return &etl.Migration{Name: "items", Entities: []etl.Entity{{
		Name:   "items",
		Source: rows,
		Rules: []etl.Rule{
			etl.Named("tidy", transform.Tidy()),
			etl.Named("type", transform.Map("type", map[string]string{"I": "Item", "S": "Service"}).Else("Item")),
			etl.Named("schema", schema),
			etl.Named("capitals", transform.Upper("search_name")),
		},
		Sink: sqldb.Sink{
			DB: db, Table: "product", ID: "id", Key: []string{"number"},
			Columns:  []string{"number", "name", "search_name", "type", "introduced"},
			Children: []sqldb.Child{{Table: "product_price", Parent: "product_id", Columns: []string{"unit", "price"}}},
			Create:   map[sqldb.Dialect]string{sqldb.SQLite: sqliteTables, sqldb.PostgreSQL: postgresTables}[db.Dialect()],
		},
	}}}, nil
}
