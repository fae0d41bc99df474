package sqldb

import (
	"context"
	"slices"

	"github.com/waybill/waybill/etl"
)

// Taken implements [etl.Prober]. A key that it cannot look up counts as taken:
// one that its column refuses, or that holds the ID behind a Ref.
func (s Sink) Taken(ctx context.Context, records []*etl.Record) ([]bool, error) {
	l, err := s.layout(ctx, true)
	if err != nil {
		return nil, err
	}
	taken := slices.Repeat([]bool{true}, len(records))
	if len(records) == 0 || slices.ContainsFunc(s.Key, func(name string) bool { return s.Refs[name] != "" }) {
		return taken, nil
	}
	main, keys := &l.tables[0], make([]row, len(records))
	for i, r := range records {
		keys[i] = make(row, len(l.key))
		for j, at := range l.key {
			keys[i][j] = cellOf(firstOf(main.values(s.Key[j], r, nil)), main.columns[at].class)
		}
	}
	return taken, l.probe(ctx, keys, taken)
}

func firstOf(values []etl.Value) (first etl.Value) {
	if len(values) > 0 {
		first = values[0]
	}
	return first
}

// probe clears taken for each key that is free. It halves the list around a key
// that the database refuses or spells differently.
func (l *layout) probe(ctx context.Context, keys []row, taken []bool) error {
	err := l.transact(ctx, false, func(s *session) error {
		s.lock = ""
		found, err := s.selectRows(ctx, &l.tables[0], l.key, l.key, keys)
		if err != nil {
			return err
		}
		held := make(map[string]bool, len(keys))
		for _, key := range keys {
			held[key.signature()] = false
		}
		for _, cells := range found {
			key := cells.pick(l.key).signature()
			if _, asked := held[key]; !asked {
				return errEntangled
			}
			held[key] = true
		}
		for i, key := range keys {
			taken[i] = held[key.signature()]
		}
		return nil
	})
	if err == nil || etl.IsFatal(err) || etl.IsTransient(err) || ctx.Err() != nil {
		return err
	}
	if half := len(keys) / 2; half > 0 {
		if err := l.probe(ctx, keys[:half], taken[:half]); err != nil {
			return err
		}
		return l.probe(ctx, keys[half:], taken[half:])
	}
	return nil
}
