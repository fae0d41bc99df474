// Items loads an ERP's item file into two related tables of SQLite or PostgreSQL.
package main

import (
	"embed"
	"flag"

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
)

func main() { cli.Main(migration) }

func migration(cli.Env) (*etl.Migration, error) {
	db, err := sqldb.Open(*dsn)
	if err != nil {
		return nil, err
	}
	store, key := connector.FS("sample", sample), "items.csv"
	if *input != "" {
		store, key = connector.File(*input)
	}

	return &etl.Migration{Name: "items", Entities: []etl.Entity{{
		Name:   "items",
		Source: csvfile.Source{Store: store, Key: key, ID: "item", Columns: []string{"name", "type", "price", "unit", "introduced"}},
		Rules: []etl.Rule{
			etl.Named("tidy", transform.Tidy()),
			etl.Named("type", transform.Map("type", map[string]string{"I": "Item", "S": "Service"}).Else("Item")),
			etl.Named("schema", transform.Schema{Fields: []transform.Field{
				{Name: "number", From: "item", Required: true},
				{Name: "name", Required: true, MaxLength: 60},
				{Name: "search_name", From: "name"},
				{Name: "price", Kind: etl.KindDecimal},
				{Name: "unit", Default: "ea"},
				{Name: "introduced", Kind: etl.KindDate},
			}}),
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
