// Package sqldb reads records from any [database/sql] query, and writes them to
// related tables in SQLite or PostgreSQL.
//
// It registers no driver, so a program imports the one that it needs:
//
//	import _ "github.com/jackc/pgx/v5/stdlib"
//	import _ "modernc.org/sqlite"
package sqldb
