package dataset

import (
	"errors"
	"fmt"
	"iter"
)

// An Entry is a record of the transformation beside its state in one lane.
// Seq is 0 if the transformation has no such record.
type Entry struct {
	Row
	ID, Digest string
	Level      int
	Claims     string // the keys that it claims, as a JSON array
	Last       Event

	position int64
}

func (e *Entry) weight() int { return len(e.Last.State) }

func (e *Entry) row() *Row { return &e.Row }

// Join lets the ledger's queries see a transformation and its extraction.
func (l *Ledger) Join(plan, extraction *Records) error {
	l.plan = plan
	l.sifted.Store(nil)
	return l.exec("ATTACH ?1 AS plan; ATTACH ?2 AS ext", uri(plan.path, readOnly), uri(extraction.path, readOnly))
}

// Leave undoes Join.
func (l *Ledger) Leave() error { return errors.Join(l.exec("DETACH plan"), l.exec("DETACH ext")) }

// lastEvent joins the record r to its newest event in the lane ?1.
const lastEvent = ` JOIN event e ON e.seq = (SELECT max(seq) FROM event INDEXED BY event_record WHERE lane = ?1 AND id = r.id) `

// newestEvents is each record's newest event in the lane ?1, after the ID ?2.
const newestEvents = ` (SELECT id, max(seq) AS seq FROM event INDEXED BY event_record WHERE lane = ?1 AND id > ?2 GROUP BY id ORDER BY id LIMIT ?3) n
	CROSS JOIN event e ON e.seq = n.seq `

// A Selection narrows the records that a load takes up.
type Selection struct {
	Failed bool
	IDs    []string
	Limit  int
}

// Queue notes the planned records that the lane does not hold as they are,
// parents first, and returns their number. [Ledger.Queued] reads them.
func (l *Ledger) Queue(lane int64, e Entity, s Selection) (int64, error) {
	due := `SELECT NULL, r.seq AS place, coalesce(v.level, 0) AS level, e.seq
		FROM plan.record r LEFT JOIN plan.level v ON v.seq = r.seq LEFT` + lastEvent + `
		WHERE r.seq BETWEEN ?2 AND ?3 AND r.seq NOT IN (SELECT seq FROM plan.dropped) AND e.loaded IS NOT r.digest
			AND (NOT ?4 OR e.failed <> '') AND (?5 = '[]' OR r.id IN (SELECT value FROM json_each(?5)))`
	if s.Limit > 0 { // failures come last, or they would fill every trial batch
		due = fmt.Sprintf("SELECT * FROM (%s ORDER BY e.failed IS r.digest, level, place LIMIT %d)", due, s.Limit)
	}
	err := l.exec(`
		DROP TABLE IF EXISTS temp.queue;
		CREATE TEMP TABLE queue (position INTEGER PRIMARY KEY, seq INTEGER, level INTEGER, event INTEGER);
		INSERT INTO queue `+due+` ORDER BY level, place`, lane, e.First, e.Last, s.Failed, jsonList(s.IDs))
	if err != nil {
		return 0, err
	}
	return value[int64](l.db, "SELECT count(*) FROM queue")
}

// Queued yields the queue in pages that start at size entries, and double up to most.
func (l *Ledger) Queued(size, most int) iter.Seq2[[]Entry, error] {
	cursor := l.plan.Cursor(0)
	return pages(0, func(e Entry) int64 { return e.position }, func(after int64) ([]Entry, error) {
		entries, err := page(l.db, func(e *Entry) []any {
			return []any{&e.position, &e.Seq, &e.Level, &e.ID, &e.Digest, &e.Last.Loaded, &e.Last.Failed, &e.Last.State}
		}, (*Entry).weight, `
			SELECT q.position, q.seq, q.level, r.id, r.digest, coalesce(e.loaded, ''), coalesce(e.failed, ''), coalesce(e.state, '')
			FROM queue q CROSS JOIN plan.record r ON r.seq = q.seq LEFT JOIN event e ON e.seq = q.event
			WHERE q.position > ? ORDER BY q.position LIMIT ?`, after, size)
		if size = min(2*size, most); err != nil {
			return nil, err
		}
		return fill(cursor, entries, (*Entry).row)
	})
}

// Loaded yields the planned records that the lane holds as they are, in the
// order of extraction.
func (l *Ledger) Loaded(lane int64, e Entity, withData bool) iter.Seq2[[]Entry, error] {
	cursor := l.plan.Cursor(0)
	return pages(e.First-1, func(e Entry) int64 { return e.Seq }, func(after int64) ([]Entry, error) {
		entries, err := page(l.db, func(e *Entry) []any { return []any{&e.Seq, &e.ID, &e.Digest, &e.Last.Loaded, &e.Last.State} }, (*Entry).weight, `
			SELECT r.seq, r.id, r.digest, e.loaded, e.state FROM plan.record r CROSS`+lastEvent+`
			WHERE r.seq > ?2 AND r.seq <= ?3 AND e.loaded = r.digest AND r.seq NOT IN (SELECT seq FROM plan.dropped)
			ORDER BY r.seq LIMIT ?4`, lane, after, e.Last, pageRows)
		if err != nil || !withData {
			return entries, err
		}
		return fill(cursor, entries, (*Entry).row)
	})
}

// Failed yields, by ID, the planned records whose load failed as they are.
func (l *Ledger) Failed(lane int64, e Entity) iter.Seq2[[]Entry, error] {
	cursor := l.plan.Cursor(0)
	return pages("", func(e Entry) string { return e.ID }, func(after string) ([]Entry, error) {
		entries, err := page(l.db, func(e *Entry) []any { return []any{&e.Seq, &e.ID, &e.Last.State} }, (*Entry).weight, `
			SELECT r.seq, r.id, e.state FROM event e INDEXED BY event_failed
			CROSS JOIN plan.record r ON r.seq = (SELECT min(seq) FROM ext.record WHERE entity = ?2 AND id = e.id)
			WHERE e.lane = ?1 AND e.id > ?3 AND e.failed <> '' AND e.failed = r.digest AND r.seq NOT IN (SELECT seq FROM plan.dropped)
				AND e.seq = (SELECT max(seq) FROM event INDEXED BY event_record WHERE lane = ?1 AND id = e.id)
			ORDER BY e.id LIMIT ?4`, lane, e.Number, after, pageRows)
		if err != nil {
			return nil, err
		}
		return fill(cursor, entries, (*Entry).row)
	})
}

// States yields the newest event of each record in a lane, by ID. It needs no
// transformation.
func (l *Ledger) States(lane int64) iter.Seq2[[]Entry, error] {
	return pages("", func(e Entry) string { return e.ID }, func(after string) ([]Entry, error) {
		return page(l.db, func(e *Entry) []any { return []any{&e.ID, &e.Last.Loaded, &e.Last.Failed, &e.Last.State} }, (*Entry).weight,
			"SELECT e.id, e.loaded, e.failed, e.state FROM"+newestEvents+"ORDER BY n.id", lane, after, pageRows)
	})
}
