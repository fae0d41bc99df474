package dataset

import (
	"errors"
	"fmt"
	"iter"
)

// A Mismatch is a planned record of one transformation, beside the record of
// the same ID in another, which is not planned or not the same.
type Mismatch struct {
	Row
	// Other has Seq 0 if there is no such record.
	Other Row
	// SameClaims is set if both want the same keys in the target.
	SameClaims bool
}

// Mismatches yields the records of an entity that other does not plan as they
// are, or with onlyUnplanned does not plan at all. The other's entity is
// theirs, and index is its extraction, or nil if both have the same.
func (r *Records) Mismatches(e Entity, other *Records, theirs Entity, index *Records, onlyUnplanned bool) iter.Seq2[[]Mismatch, error] {
	return func(yield func([]Mismatch, error) bool) {
		d, err := connect(r.path, readOnly)
		if err != nil {
			yield(nil, err)
			return
		}
		defer func() { _ = d.close() }() // it only read
		counterpart := "a.seq"
		err = d.exec("ATTACH ? AS other", uri(other.path, readOnly))
		if index != nil {
			counterpart = fmt.Sprintf("(SELECT min(seq) FROM ext.record WHERE entity = %d AND id = a.id)", theirs.Number)
			err = errors.Join(err, d.exec("ATTACH ? AS ext; PRAGMA ext.cache_size = -32768", uri(index.path, readOnly)))
		}
		if err != nil {
			yield(nil, err)
			return
		}
		const claims = "(SELECT group_concat(key, char(10)) FROM %s.claim WHERE seq = %s.seq)"
		query := `SELECT a.seq, a.id, a.data, coalesce(b.seq, 0), coalesce(b.data, ''),
			coalesce(d.outcome, ''), coalesce(d.rule, ''), coalesce(d.reason, ''), ` +
			fmt.Sprintf(claims+" IS "+claims, "main", "a", "other", "b") + `
			FROM main.record a LEFT JOIN other.record b ON b.seq = ` + counterpart + ` LEFT JOIN other.dropped d ON d.seq = b.seq
			WHERE a.seq > ? AND a.seq <= ? AND (b.seq IS NULL OR d.seq IS NOT NULL OR NOT ? AND a.digest <> b.digest)
				AND a.seq NOT IN (SELECT seq FROM main.dropped) ORDER BY a.seq LIMIT ?`
		pages(e.First-1, func(m Mismatch) int64 { return m.Seq }, func(after int64) ([]Mismatch, error) {
			return page(d, func(m *Mismatch) []any {
				return []any{&m.Seq, &m.ID, &m.Data, &m.Other.Seq, &m.Other.Data, &m.Other.Outcome, &m.Other.Rule, &m.Other.Reason, &m.SameClaims}
			}, func(m *Mismatch) int { return len(m.Data) + len(m.Other.Data) }, query, after, e.Last, onlyUnplanned, pageRows)
		})(yield)
	}
}
