package sqldb

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Dialect is a kind of database that a [Sink] can write to.
type Dialect string

// The dialects.
const (
	SQLite     Dialect = "sqlite"
	PostgreSQL Dialect = "postgres"
)

// postgresWriters is how many transactions a sink runs at once in PostgreSQL.
const postgresWriters = 4

// A Database is a pool of connections that knows where it leads.
// Sinks can share one.
type Database struct {
	*sql.DB
	dialect  Dialect
	location string

	mu     sync.Mutex
	tables map[string]*description
}

// Open prepares a pool for the path of a SQLite file or a URL such as
// postgres://user@host/name, and connects to nothing yet. The program must
// import the driver "sqlite" or "pgx".
func Open(dsn string) (*Database, error) {
	d, err := Wrap(nil, dsn)
	if err != nil {
		return nil, err
	}
	driver, module := "sqlite", "modernc.org/sqlite"
	if d.dialect == PostgreSQL {
		driver, module = "pgx", "github.com/jackc/pgx/v5/stdlib"
	}
	if !slices.Contains(sql.Drivers(), driver) {
		return nil, fmt.Errorf("the program has no driver for %s; import _ %q", d.location, module)
	}
	if d.dialect == SQLite && !strings.Contains(dsn, "?") {
		dsn += "?_pragma=foreign_keys(1)&_pragma=busy_timeout(5000)&_txlock=immediate"
	}
	if d.DB, err = sql.Open(driver, dsn); err != nil {
		return nil, fmt.Errorf("open %s: %w", d.location, err)
	}
	if d.dialect == SQLite {
		d.SetMaxOpenConns(1)
	} else {
		d.SetMaxOpenConns(4 * postgresWriters)
		d.SetMaxIdleConns(4 * postgresWriters)
	}
	return d, nil
}

// Wrap is [Open] for the caller's own pool, which must lead where dsn does.
func Wrap(db *sql.DB, dsn string) (*Database, error) {
	d := &Database{DB: db, tables: map[string]*description{}}
	var err error
	if strings.HasPrefix(dsn, "postgres://") || strings.HasPrefix(dsn, "postgresql://") {
		d.dialect = PostgreSQL
		d.location, err = postgresLocation(dsn)
	} else {
		d.dialect = SQLite
		d.location, err = sqliteLocation(dsn)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Dialect returns the kind of database.
func (d *Database) Dialect() Dialect { return d.dialect }

// Location identifies the database, without user, password or options.
func (d *Database) Location() string { return d.location }

// otherDSN matches connection strings that must not be taken for file names.
var otherDSN = regexp.MustCompile(`(?i)^$|^[a-z0-9+]{2,}://|^[^/\\]*:[^/\\]*@|(^|[\s;])(host|server|dbname|user|password)\s*=`)

func sqliteLocation(dsn string) (string, error) {
	path, _, _ := strings.Cut(dsn, "?")
	if u, err := url.Parse(path); err == nil && u.Scheme == "file" {
		if path, err = url.PathUnescape(cmp.Or(u.Opaque, u.EscapedPath())); err != nil {
			return "", fmt.Errorf("the SQLite URL: %w", err)
		}
	} else if otherDSN.MatchString(path) {
		return "", errors.New("the database must be the path of a SQLite file, or a URL such as postgres://user@host/name")
	}
	path, err := filepath.Abs(path)
	return "sqlite:" + filepath.ToSlash(path), err
}

// postgresLocation fills in what the driver would take from the environment.
// Its error does not repeat dsn, which may hold a password.
func postgresLocation(dsn string) (string, error) {
	u, err := url.Parse(dsn)
	if err != nil || strings.Contains(u.EscapedPath()+u.Fragment, "@") || u.User == nil && u.Port() != "" && strings.Contains(u.RawQuery, "@") {
		return "", errors.New("the PostgreSQL URL cannot be read; percent-encode its password, or give that in PGPASSWORD")
	}
	query := u.Query()
	host := cmp.Or(query.Get("host"), strings.ToLower(u.Hostname()), os.Getenv("PGHOST"), "localhost")
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	port := cmp.Or(query.Get("port"), u.Port(), os.Getenv("PGPORT"), "5432")
	name := cmp.Or(query.Get("dbname"), query.Get("database"), strings.TrimLeft(u.Path, "/"), os.Getenv("PGDATABASE"),
		query.Get("user"), u.User.Username(), os.Getenv("PGUSER"))
	place := url.Values{}
	if service := cmp.Or(query.Get("service"), os.Getenv("PGSERVICE")); service != "" {
		place.Set("service", service)
	}
	if m := searchPathOption.FindStringSubmatch(cmp.Or(query.Get("options"), os.Getenv("PGOPTIONS"))); m != nil {
		place.Set("search_path", m[1])
	}
	if path := query.Get("search_path"); path != "" {
		place.Set("search_path", path)
	}
	canonical := url.URL{Scheme: "postgres", Host: net.JoinHostPort(host, port), Path: "/" + name, RawQuery: place.Encode()}
	return canonical.String(), nil
}

var searchPathOption = regexp.MustCompile(`search_path=(\S+)`)
