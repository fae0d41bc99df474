package sidecar

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	_ "modernc.org/sqlite" // the driver of the listing

	"github.com/waybill/waybill/etl"
)

// A round says when an object is tried as a sidecar. An XML document can itself
// be a punnet, so one that is named like a content waits until the likely
// sidecars have claimed theirs.
type round int

const (
	firstRound round = iota
	secondRound
	lastRound // never tried: whatever is left here has no sidecar
)

// A listing is the store's objects, and which of them are accounted for. It
// lies in a temporary database, so that memory stays flat.
type listing struct {
	db                      *sql.DB
	tx                      *sql.Tx // never committed
	insert, find, setUsed   *sql.Stmt
	findAfter, page, demote *sql.Stmt
}

const entryColumns = `SELECT key, size, version, problem, note FROM objects `

// An entry is a listed object.
type entry struct {
	etl.Object
	note string // why it is no sidecar, if it was tried
}

func newListing(ctx context.Context) (*listing, error) {
	// SQLite deletes a database without a name when it is closed, or its process dies.
	db, err := sql.Open("sqlite", "")
	if err != nil {
		return nil, err
	}
	l := &listing{db: db}
	if l.tx, err = db.BeginTx(context.WithoutCancel(ctx), nil); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	_, err = l.tx.Exec(`CREATE TABLE objects (key TEXT PRIMARY KEY, size INT, version TEXT, problem TEXT,
		round INT, note TEXT DEFAULT '', used INT DEFAULT 0) WITHOUT ROWID`)
	prepare := func(query string) (stmt *sql.Stmt) {
		if err == nil {
			stmt, err = l.tx.Prepare(query)
		}
		return stmt
	}
	l.insert = prepare(`INSERT OR IGNORE INTO objects (key, size, version, problem, round) VALUES (?, ?, ?, ?, ?)`)
	l.find = prepare(entryColumns + `WHERE key = ?`)
	l.findAfter = prepare(entryColumns + `WHERE key > ?1 || '.' AND key < ?1 || '/' AND key <> ?2
		AND substr(key, length(?1) + 2) NOT GLOB '*[./]*' LIMIT 2`)
	l.page = prepare(entryColumns + `WHERE key > ? AND round = ? AND NOT used ORDER BY key LIMIT ?`)
	l.setUsed = prepare(`UPDATE objects SET used = 1 WHERE key = ?`)
	l.demote = prepare(`UPDATE objects SET round = ?, note = ? WHERE key = ?`)
	if err != nil {
		l.close()
		return nil, fmt.Errorf("make a temporary database for the listing: %w", err)
	}
	return l, nil
}

func (l *listing) close() {
	_, _ = l.tx.Rollback(), l.db.Close() // nothing in it is kept
}

func (l *listing) add(o etl.Object) error {
	when := lastRound
	if stem, isXML := strings.CutSuffix(strings.ToLower(o.Key), extension); isXML && strings.HasSuffix(stem, ".content") {
		when = secondRound
	} else if isXML {
		when = firstRound
	}
	_, err := l.insert.Exec(o.Key, o.Size, o.Version, o.Problem, when)
	return err
}

// finish holds back each a.xml that has an a.xml.xml beside it.
func (l *listing) finish() error {
	_, err := l.tx.Exec(`UPDATE objects SET round = ?1 WHERE round = ?2
		AND EXISTS (SELECT 1 FROM objects AS sidecar WHERE sidecar.key = objects.key || ?3)`, secondRound, firstRound, extension)
	return err
}

// named returns the object under key, if there is one.
func (l *listing) named(key string) ([]entry, error) { return scanEntries(l.find.Query(key)) }

// withStem returns up to two objects whose key is stem and one extension.
func (l *listing) withStem(stem, except string) ([]entry, error) {
	return scanEntries(l.findAfter.Query(stem, except))
}

// unused returns the next objects of a round, in the order of their keys.
func (l *listing) unused(when round, after string, limit int) ([]entry, error) {
	return scanEntries(l.page.Query(after, when, limit))
}

// use marks an object as some sidecar's content.
func (l *listing) use(key string) error {
	_, err := l.setUsed.Exec(key)
	return err
}

// noSidecar leaves an object for the last round, with the reason.
func (l *listing) noSidecar(key string, why error) error {
	_, err := l.demote.Exec(lastRound, why.Error(), key)
	return err
}

func scanEntries(rows *sql.Rows, err error) ([]entry, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var entries []entry
	for rows.Next() {
		var e entry
		if err := rows.Scan(&e.Key, &e.Size, &e.Version, &e.Problem, &e.note); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, rows.Err()
}
