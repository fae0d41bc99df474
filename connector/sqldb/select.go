package sqldb

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// selection spells columns so that no driver or session setting changes their values.
func (s *session) selection(t *table, indexes []int) string {
	list := make([]string, len(indexes))
	for i, at := range indexes {
		switch c := t.columns[at]; {
		case s.db.dialect == SQLite:
			list[i] = "+" + quote(c.name)
		case c.class == classDate || c.class == classTimestamp:
			list[i] = quote(c.name)
		default:
			list[i] = quote(c.name) + "::text"
		}
	}
	return strings.Join(list, ", ")
}

func (t *table) everyColumn() []int {
	all := make([]int, len(t.columns))
	for i := range all {
		all[i] = i
	}
	return all
}

// selectRows returns the columns at gives, of the rows whose columns at by equal one of the tuples.
func (s *session) selectRows(ctx context.Context, t *table, gives, by []int, tuples []row) (found []row, err error) {
	for chunk := range slices.Chunk(tuples, s.rowsAtOnce(len(by))) {
		st := s.statement("SELECT " + s.selection(t, gives) + " FROM " + t.quoted)
		if len(by) == 1 {
			st.whereIn(quote(t.columns[by[0]].name), len(chunk), func(i int) cell { return chunk[i][0] })
		} else {
			st.WriteString(" WHERE ")
			for i, tuple := range chunk {
				st.WriteString(between(i, " OR "))
				for j, at := range by {
					st.bind(between(j, " AND ")+quote(t.columns[at].name)+" = ", tuple[j])
				}
			}
		}
		st.WriteString(s.lock)
		rows, err := s.run(ctx, t, st, gives)
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

// read returns the records whose main row has one of the tuples, with their children.
func (s *session) read(ctx context.Context, by []int, tuples []row) ([]rowSet, error) {
	mains, err := s.selectRows(ctx, &s.tables[0], s.tables[0].everyColumn(), by, tuples)
	if err != nil {
		return nil, err
	}
	sets, ids, byID := make([]rowSet, len(mains)), make([]row, len(mains)), make(map[string]rowSet, len(mains))
	for i, main := range mains {
		sets[i] = make(rowSet, len(s.tables))
		sets[i][0] = []row{main}
		id := s.id(sets[i])
		if !id.valid || byID[id.text] != nil {
			return nil, fmt.Errorf("in %s, the ID of the row with %s is NULL or not unique", s.tables[0].Table, s.describeKey(sets[i]))
		}
		ids[i], byID[id.text] = row{id}, sets[i]
	}
	for i := 1; i < len(s.tables); i++ {
		t := &s.tables[i]
		rows, err := s.selectRows(ctx, t, t.everyColumn(), []int{t.link}, ids)
		if err != nil {
			return nil, err
		}
		for _, child := range rows {
			set := byID[child[t.link].text]
			if set == nil {
				return nil, fmt.Errorf("%s.%s spells its parent's ID differently, as %v", t.Table, t.Parent, child[t.link])
			}
			set[i] = append(set[i], child)
		}
	}
	return sets, nil
}

// readIDs returns the records that have one of the IDs, by its text.
func (s *session) readIDs(ctx context.Context, ids ...cell) (map[string]rowSet, error) {
	tuples := make([]row, len(ids))
	for i := range ids {
		tuples[i] = ids[i : i+1]
	}
	sets, err := s.read(ctx, []int{s.tables[0].link}, tuples)
	byID := make(map[string]rowSet, len(sets))
	for _, set := range sets {
		byID[s.id(set).text] = set
	}
	return byID, err
}
