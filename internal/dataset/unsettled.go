package dataset

import (
	"iter"
	"slices"
)

// A sifting is the result of the last look through a lane. Finding the few
// unsettled records takes a look at all, and a job asks for them several times.
type sifting struct {
	lane, entity, head int64
	entries            []Entry
}

// Unsettled yields, by ID, the records with a history in a lane, except those
// that are planned and of which the target holds that version and nothing else.
func (l *Ledger) Unsettled(lane int64, e Entity) iter.Seq2[[]Entry, error] {
	return func(yield func([]Entry, error) bool) {
		head, err := l.Head(lane)
		if err != nil {
			yield(nil, err)
			return
		}
		if s := l.sifted.Load(); s != nil && s.lane == lane && s.entity == e.Number && s.head == head {
			yield(slices.Clone(s.entries), nil)
			return
		}
		s, found := &sifting{lane: lane, entity: e.Number, head: head}, 0
		for entries, err := range l.sift(lane, e) {
			if found += len(entries); found <= pageRows {
				s.entries = append(s.entries, entries...)
			}
			if !yield(entries, err) || err != nil {
				return
			}
		}
		if found <= pageRows {
			l.sifted.Store(s)
		}
	}
}

func (l *Ledger) sift(lane int64, e Entity) iter.Seq2[[]Entry, error] {
	return func(yield func([]Entry, error) bool) {
		for after := ""; ; {
			// The page's end is found apart, since most pages have nothing to yield.
			end, err := value[string](l.db, `SELECT coalesce(max(id), '') FROM (
				SELECT DISTINCT id FROM event INDEXED BY event_record WHERE lane = ? AND id > ? ORDER BY id LIMIT ?)`, lane, after, pageRows)
			if err == nil && end == "" {
				return
			}
			var entries []Entry
			if err == nil {
				entries, err = l.unsettled(lane, e, after)
			}
			if after = end; (err != nil || len(entries) > 0) && !yield(entries, err) || err != nil {
				return
			}
		}
	}
}

func (l *Ledger) unsettled(lane int64, e Entity, after string) ([]Entry, error) {
	return all(l.db, func(e *Entry) []any {
		return []any{&e.ID, &e.Last.Loaded, &e.Last.Failed, &e.Last.State, &e.Seq, &e.Digest, &e.Outcome, &e.Claims}
	}, `SELECT e.id, e.loaded, e.failed, e.state, coalesce(r.seq, 0), coalesce(r.digest, ''), coalesce(d.outcome, ''),
			(SELECT json_group_array(key) FROM plan.claim WHERE seq = r.seq)
		FROM`+newestEvents+`
		LEFT JOIN plan.record r ON r.seq = (SELECT min(seq) FROM ext.record WHERE entity = ?4 AND id = n.id)
		LEFT JOIN plan.dropped d ON d.seq = r.seq
		WHERE e.spare OR d.seq IS NOT NULL OR e.loaded IS NOT r.digest ORDER BY n.id`, lane, after, pageRows, e.Number)
}
