package sqldb

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/etl"
)

// insert writes the columns at the indexes, and returns those at gives in any order.
func (s *session) insert(ctx context.Context, t *table, columns []int, rows []row, gives []int) (made []row, err error) {
	for chunk := range slices.Chunk(rows, s.rowsAtOnce(len(columns))) {
		st := s.statement(s.verb("INSERT") + " INTO " + t.quoted + " (")
		for i, at := range columns {
			st.WriteString(between(i, ", ") + quote(t.columns[at].name))
		}
		st.WriteString(") VALUES (")
		for i, cells := range chunk {
			st.WriteString(between(i, "), ("))
			for j, at := range columns {
				st.bind(between(j, ", "), cells[at])
			}
		}
		if st.WriteString(")"); len(gives) > 0 {
			st.WriteString(" RETURNING " + s.selection(t, gives))
		}
		returned, err := s.run(ctx, t, st, gives)
		if err != nil {
			return nil, err
		}
		made = append(made, returned...)
	}
	return made, nil
}

// verb overrules a SQLite table's ON CONFLICT REPLACE, which would delete others' rows.
func (s *session) verb(verb string) string {
	if s.db.dialect == SQLite {
		return verb + " OR ABORT"
	}
	return verb
}

// update sets the cells of the main row that differ.
func (s *session) update(ctx context.Context, stored, want rowSet) error {
	t := &s.tables[0]
	st := s.statement(s.verb("UPDATE") + " " + t.quoted + " SET ")
	for _, at := range t.fed {
		if c := want.main()[at]; !c.equal(stored.main()[at]) {
			st.bind(between(len(st.args), ", ")+quote(t.columns[at].name)+" = ", c)
		}
	}
	if len(st.args) == 0 {
		return nil
	}
	st.bind(" WHERE "+quote(t.columns[t.link].name)+" = ", s.id(stored))
	_, err := s.run(ctx, t, st, nil)
	return err
}

// remove deletes records' rows from one table. It refuses if other rows refer
// to them, which the database might otherwise delete too, or leave dangling.
func (s *session) remove(ctx context.Context, t *table, ids ...cell) error {
	link := quote(t.columns[t.link].name)
	for chunk := range slices.Chunk(ids, s.rowsAtOnce(1)) {
		for _, r := range t.referrers {
			st := s.statement("SELECT referred." + link + " FROM " + r.table + " AS referrer JOIN " + t.quoted + " AS referred ON " + r.join)
			if r.table == t.spelled {
				st.WriteString(" AND referrer." + link + " <> referred." + link)
			}
			st.whereIn("referred."+link, len(chunk), func(i int) cell { return chunk[i] })
			st.WriteString(" LIMIT 1")
			if rows, err := s.run(ctx, t, st, []int{t.link}); err != nil {
				return err
			} else if len(rows) > 0 {
				return fmt.Errorf("its row in %s has %w: a row in %s refers to it", t.Table, etl.ErrChanged, r.table)
			}
		}
		st := s.statement("DELETE FROM " + t.quoted)
		st.whereIn(link, len(chunk), func(i int) cell { return chunk[i] })
		if _, err := s.run(ctx, t, st, nil); err != nil {
			return err
		}
	}
	return nil
}

// respell has the database spell the cells that only it can, so that they compare.
func (s *session) respell(ctx context.Context, want rowSet) error {
	for i := range s.tables {
		t := &s.tables[i]
		for _, cells := range want[i] {
			for _, at := range t.fed {
				if t.columns[at].class != classOther || !cells[at].valid {
					continue
				}
				st := s.statement("SELECT CAST(")
				st.bind("", cells[at])
				st.WriteString("::text AS " + t.columns[at].typeName + ")::text")
				rows, err := s.run(ctx, t, st, []int{at})
				if err != nil {
					return err
				}
				cells[at].text = rows[0][at].text
			}
		}
	}
	return nil
}
