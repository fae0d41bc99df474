// Package dataset keeps the three SQLite datasets of a work folder. It holds
// all the SQL, and knows records and receipts only as opaque JSON.
//
// Every query reads a bounded page and closes its cursor. So one connection
// serves nested and concurrent callers, and no call here needs a context.
package dataset

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	applicationID = 0x5742494c // "WBIL"
	formatVersion = 1

	rowsPerInsert = 64
	pageRows      = 512
	pageBytes     = 2 << 20
)

// A db is one connection to one file.
type db struct {
	conn *sql.DB
	path string

	mu         sync.Mutex
	statements map[string]*sql.Stmt
}

func uri(path, params string) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/") // a drive letter needs the slash too
	return (&url.URL{Scheme: "file", Path: path, RawQuery: params}).String()
}

func connect(path, params string) (*db, error) {
	conn, err := sql.Open("sqlite", uri(path, params))
	if err != nil {
		return nil, err
	}
	conn.SetMaxOpenConns(1) // temporary tables and attachments belong to a connection
	return &db{conn: conn, path: path, statements: map[string]*sql.Stmt{}}, nil
}

func (d *db) close() error { return d.explain(d.conn.Close()) }

// explain turns SQLite's errors into ones that say what to do.
func (d *db) explain(err error) error {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch cause.Code() & 0xff {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return fmt.Errorf("%s: %w; if the disk of the work folder or of the temporary folder is full, "+
			"free some space and repeat the command", d.path, err)
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%s is damaged (%w); %s", d.path, err, remedy(d.path))
	}
	return fmt.Errorf("%s: %w", d.path, err)
}

func (d *db) exec(query string, args ...any) error {
	_, err := d.conn.Exec(query, args...)
	return d.explain(err)
}

func (d *db) prepare(query string) (*sql.Stmt, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s, ok := d.statements[query]; ok {
		return s, nil
	}
	s, err := d.conn.Prepare(query)
	if err == nil {
		d.statements[query] = s
	}
	return s, d.explain(err)
}

// insert adds rows to into, such as "INTO t(a, b)", many to a statement.
// Each row is spelled as tuple, and takes its share of args.
func (d *db) insert(into, tuple string, args []any) error {
	width := strings.Count(tuple, "?")
	for rows := rowsPerInsert; len(args) > 0; rows /= 4 {
		if len(args) < rows*width {
			continue
		}
		s, err := d.prepare("INSERT " + into + " VALUES " + tuple + strings.Repeat(","+tuple, rows-1))
		if err != nil {
			return err
		}
		for ; len(args) >= rows*width; args = args[rows*width:] {
			if _, err := s.Exec(args[:rows*width]...); err != nil {
				return d.explain(err)
			}
		}
	}
	return nil
}

// all returns every row of a query. The columns go where dest points.
func all[T any](d *db, dest func(*T) []any, query string, args ...any) ([]T, error) {
	return page(d, dest, nil, query, args...)
}

// page is like all, but stops early once the rows weigh pageBytes.
func page[T any](d *db, dest func(*T) []any, weigh func(*T) int, query string, args ...any) ([]T, error) {
	s, err := d.prepare(query)
	if err != nil {
		return nil, err
	}
	rows, err := s.Query(args...)
	if err != nil {
		return nil, d.explain(err)
	}
	defer rows.Close()
	var list []T
	var row T
	columns, weight := dest(&row), 0
	if weigh != nil {
		list = make([]T, 0, pageRows)
	}
	for weight < pageBytes && rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return nil, d.explain(err)
		}
		list = append(list, row)
		if weigh != nil {
			weight += weigh(&row)
		}
	}
	return list, d.explain(rows.Err())
}

// value returns the first column of the first row, or zero if there is none.
func value[T string | int64](d *db, query string, args ...any) (v T, err error) {
	list, err := column[T](d, query, args...)
	if len(list) > 0 {
		v = list[0]
	}
	return v, err
}

func column[T string | int64](d *db, query string, args ...any) ([]T, error) {
	return all(d, func(v *T) []any { return []any{v} }, query, args...)
}

// jsonList spells texts for json_each, which stands in for a list of parameters.
func jsonList(texts []string) string {
	b, _ := json.Marshal(append([]string{}, texts...)) // strings always marshal
	return string(b)
}

func (d *db) stampFormat() error {
	return d.exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, formatVersion))
}

func (d *db) checkFormat() error {
	id, err := value[int64](d, "PRAGMA application_id")
	if err != nil {
		return err
	}
	version, err := value[int64](d, "PRAGMA user_version")
	switch {
	case err != nil:
		return err
	case id != applicationID || version < 1:
		return fmt.Errorf("%s is damaged, or is no Waybill dataset; %s", d.path, remedy(d.path))
	case version > formatVersion:
		return fmt.Errorf("%s has format version %d, and this program reads up to version %d; "+
			"build it with a newer Waybill", d.path, version, formatVersion)
	}
	return nil
}

// Meta returns a named fact about the dataset, or "".
func (d *db) Meta(key string) (string, error) {
	return value[string](d, "SELECT value FROM meta WHERE key = ?", key)
}
