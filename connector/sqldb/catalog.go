package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// A description is what the database says of one table. A table without columns
// is absent.
type description struct {
	spelled   string // as the table of a referrer is
	columns   []column
	referrers []referrer
}

type column struct {
	name     string
	typeName string
	class    class
	notNull  bool
	filled   bool // by the database, if an insert leaves it out
}

// A referrer is a foreign key that points at the described table.
type referrer struct {
	table string // quoted
	join  string // a condition on the aliases "referrer" and "referred"
}

// Each query takes the table's name and schema, which is empty for the default.
const (
	postgresTable = `to_regclass(concat_ws('.', quote_ident(nullif($2, '')), quote_ident($1)))`

	postgresColumns = `
		SELECT attname, format_type(atttypid, atttypmod), coalesce(base.typname, t.typname),
			attnotnull OR t.typnotnull, atthasdef OR attidentity <> '' OR t.typdefault IS NOT NULL
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
		WHERE attrelid = ` + postgresTable + ` AND attnum > 0 AND NOT attisdropped ORDER BY attnum`

	postgresReferrers = `
		SELECT conrelid::regclass::text, string_agg(format('referrer.%I = referred.%I', f.attname, t.attname), ' AND ')
		FROM pg_constraint c, unnest(conkey, confkey) AS pair(f, t), pg_attribute f, pg_attribute t
		WHERE contype = 'f' AND conparentid = 0 AND confrelid = ` + postgresTable + `
			AND (f.attrelid, f.attnum, t.attrelid, t.attnum) = (conrelid, pair.f, confrelid, pair.t)
		GROUP BY c.oid, conrelid ORDER BY 1, 2`

	postgresName = `SELECT coalesce(` + postgresTable + `::text, '')`

	// A sole INTEGER PRIMARY KEY is the row ID, which SQLite generates.
	sqliteColumns = `
		SELECT name, type, upper(type), "notnull" OR pk > 0,
			dflt_value IS NOT NULL OR hidden > 0 OR pk = 1 AND upper(type) = 'INTEGER' AND max(pk) OVER () = 1
		FROM pragma_table_xinfo($1, nullif($2, '')) WHERE hidden <> 1 ORDER BY cid`

	sqliteReferrers = `
		SELECT format('"%w"."%w"', t.schema, lower(t.name)), group_concat(format('referrer."%w" = referred."%w"', f."from",
			coalesce(f."to", (SELECT name FROM pragma_table_info($1, t.schema) WHERE pk = f.seq + 1))), ' AND ')
		FROM pragma_table_list AS t, pragma_foreign_key_list(t.name, t.schema) AS f
		WHERE f."table" = $1 COLLATE NOCASE AND t.schema = coalesce(nullif($2, ''), 'main') GROUP BY t.name, f.id ORDER BY 1, 2`

	sqliteName = `SELECT format('"%w"."%w"', coalesce(nullif($2, ''), 'main'), lower($1))`
)

// describe asks the database about a table, or answers from memory. It needs d.mu.
func (d *Database) describe(ctx context.Context, schema, table string) (*description, error) {
	if known := d.tables[qualified(schema, table)]; known != nil {
		return known, nil
	}
	if err := d.PingContext(ctx); err != nil {
		return nil, classifyLogin(fmt.Errorf("%s: %w", d.location, err))
	}
	columns, referrers, name, classOf := sqliteColumns, sqliteReferrers, sqliteName, sqliteClass
	if d.dialect == PostgreSQL {
		columns, referrers, name, classOf = postgresColumns, postgresReferrers, postgresName, postgresClass
	}
	found, args := new(description), []any{table, schema}
	err := eachRow(ctx, d, columns, args, func(rows *sql.Rows) error {
		var c column
		var base string
		err := rows.Scan(&c.name, &c.typeName, &base, &c.notNull, &c.filled)
		c.class = classOf(base)
		found.columns = append(found.columns, c)
		return err
	})
	if err == nil {
		err = eachRow(ctx, d, referrers, args, func(rows *sql.Rows) error {
			var r referrer
			err := rows.Scan(&r.table, &r.join)
			found.referrers = append(found.referrers, r)
			return err
		})
	}
	if err == nil {
		err = d.QueryRowContext(ctx, name, args...).Scan(&found.spelled)
	}
	if err != nil {
		return nil, classifyGeneral(fmt.Errorf("%s: %w", d.location, err))
	}
	if len(found.columns) > 0 {
		d.tables[qualified(schema, table)] = found
	}
	return found, nil
}

// forget has the tables described afresh. It accepts a nil d.
func (d *Database) forget() {
	if d != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		clear(d.tables)
	}
}

// A querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// eachRow runs a statement, and calls read for each row that it gives.
func eachRow(ctx context.Context, q querier, query string, args []any, read func(*sql.Rows) error) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := read(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func qualified(schema, table string) string {
	if schema == "" {
		return quote(table)
	}
	return quote(schema) + "." + quote(table)
}
