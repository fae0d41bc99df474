package dataset

import (
	"errors"
	"iter"
	"path/filepath"
)

// Records reads an extraction or a transformation.
type Records struct {
	*db
	transformed bool
	seal        string
}

// An Entity is a range of records, with a summary in JSON.
type Entity struct {
	Number      int64
	Name        string
	First, Last int64
	Summary     string
}

const readOnly = "mode=ro&immutable=1"

func openRecords(path string, transformed bool) (*Records, error) {
	if !exists(path) {
		return nil, nil
	}
	d, err := connect(path, readOnly)
	if err != nil {
		return nil, err
	}
	r := &Records{db: d, transformed: transformed}
	if err = d.checkFormat(); err == nil {
		err = checkSeal(path, false)
	}
	if err == nil {
		r.seal, err = readSeal(path)
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return r, nil
}

// Close ends the connection.
func (r *Records) Close() error { return r.close() }

// Seal returns the file's name and its recorded hash.
func (r *Records) Seal() Seal { return Seal{filepath.Base(r.path), r.seal} }

// CheckSeal hashes the whole file and holds it against its seal.
func (r *Records) CheckSeal() error { return checkSeal(r.path, true) }

// Entities returns the entities in order.
func (r *Records) Entities() ([]Entity, error) {
	return all(r.db, func(e *Entity) []any { return []any{&e.Number, &e.Name, &e.First, &e.Last, &e.Summary} },
		"SELECT entity, name, first, last, summary FROM entity ORDER BY entity")
}

// Layouts returns the layouts, whose numbers count from 0.
func (r *Records) Layouts() ([]string, error) {
	return column[string](r.db, "SELECT body FROM layout ORDER BY layout")
}

// Rejected yields an entity's rejected records, a page at a time.
func (r *Records) Rejected(e Entity) iter.Seq2[[]Row, error] {
	cursor := r.Cursor(0)
	return pages(e.First-1, func(r Row) int64 { return r.Seq }, func(after int64) ([]Row, error) {
		rows, err := all(r.db, func(r *Row) []any { return []any{&r.Seq} },
			"SELECT seq FROM dropped WHERE seq > ? AND seq <= ? AND outcome = 'rejected' ORDER BY seq LIMIT ?", after, e.Last, pageRows)
		if err != nil {
			return nil, err
		}
		return fill(cursor, rows, func(r *Row) *Row { return r })
	})
}

// Count returns how many of an entity's records have an outcome.
func (r *Records) Count(e Entity, outcome string) (int64, error) {
	return value[int64](r.db, "SELECT count(*) FROM dropped WHERE seq BETWEEN ? AND ? AND outcome = ?", e.First, e.Last, outcome)
}

// Find returns the places of the records with an ID. Only an extraction has the index for it.
func (r *Records) Find(e Entity, id string) ([]int64, error) {
	return column[int64](r.db, "SELECT seq FROM record WHERE entity = ? AND id = ? ORDER BY seq LIMIT ?", e.Number, id, pageRows)
}

// pages yields what fetch returns after each page's last key, until that is nothing.
func pages[K, T any](start K, key func(T) K, fetch func(after K) ([]T, error)) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		for after := start; ; {
			list, err := fetch(after)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(list) == 0 {
				return
			}
			if after = key(list[len(list)-1]); !yield(list, nil) {
				return
			}
		}
	}
}
