package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/etl"
)

// How many values one statement binds. SQLite's driver slows down with their square.
const (
	postgresArgs = 30_000
	sqliteArgs   = 250
)

// A session runs a layout's statements, in a transaction or not.
type session struct {
	*layout
	querier
	lock string // what a SELECT ends in
}

// errUnconfirmed means that a commit got no reply.
var errUnconfirmed = errors.New("the commit was not confirmed")

// transact runs work in a transaction. With afterOthers, it first waits for the
// sink's other transactions to end: that of a lost attempt may still be committing.
func (l *layout) transact(ctx context.Context, afterOthers bool, work func(*session) error) error {
	tx, err := l.db.BeginTx(ctx, nil)
	if err != nil {
		return classifyGeneral(fmt.Errorf("%s: %w", l.db.location, err))
	}
	defer tx.Rollback() //nolint:errcheck // it ends with its connection at the latest
	s := &session{layout: l, querier: tx}
	if l.db.dialect == PostgreSQL {
		s.lock = " FOR UPDATE"
		lock, name := "pg_advisory_xact_lock_shared", fnv.New64()
		if afterOthers {
			lock = "pg_advisory_xact_lock"
		}
		name.Write([]byte(l.tables[0].spelled))
		// A plan that was made while the tables were empty would go on scanning them whole.
		const settings = `set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`
		if _, err := tx.ExecContext(ctx, "SELECT "+lock+"($1), "+settings, int64(name.Sum64())); err != nil {
			return classifyGeneral(err)
		}
	}
	if err := work(s); err != nil {
		return err
	}
	if err = classify(tx.Commit()); etl.IsTransient(err) {
		return fmt.Errorf("%w: %w", errUnconfirmed, err)
	}
	return err
}

// A statement is SQL with its arguments.
type statement struct {
	strings.Builder
	args     []any
	numbered bool
}

func (s *session) statement(start string) *statement {
	st := &statement{numbered: s.db.dialect == PostgreSQL}
	st.WriteString(start)
	return st
}

func (st *statement) bind(before string, c cell) {
	st.WriteString(before)
	if st.args = append(st.args, c.arg()); st.numbered {
		st.WriteByte('$')
		st.WriteString(strconv.Itoa(len(st.args)))
	} else {
		st.WriteByte('?')
	}
}

// between returns sep for each item of a list but the first.
func between(i int, sep string) string {
	if i == 0 {
		return ""
	}
	return sep
}

func (s *session) rowsAtOnce(width int) int {
	if s.db.dialect == PostgreSQL {
		return max(postgresArgs/width, 1)
	}
	return max(sqliteArgs/width, 1)
}

// run runs a statement that gives the columns at the indexes, if any, and
// returns them in rows of the table's full width.
func (s *session) run(ctx context.Context, t *table, st *statement, gives []int) (found []row, err error) {
	values, pointers := scanTargets(len(gives))
	err = eachRow(ctx, s.querier, st.String(), st.args, func(rows *sql.Rows) error {
		err := rows.Scan(pointers...)
		cells := make(row, len(t.columns))
		for i, at := range gives {
			cells[at] = storedCell(values[i], t.columns[at].class)
		}
		found = append(found, cells)
		return err
	})
	if err != nil {
		return nil, classify(fmt.Errorf("%s: %w", t.Table, err))
	}
	return found, nil
}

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

// selectRows returns the rows whose columns at the indexes equal one of the tuples.
func (s *session) selectRows(ctx context.Context, t *table, by []int, tuples []row) (found []row, err error) {
	all := make([]int, len(t.columns))
	for i := range all {
		all[i] = i
	}
	for chunk := range slices.Chunk(tuples, s.rowsAtOnce(len(by))) {
		st := s.statement("SELECT " + s.selection(t, all) + " FROM " + t.quoted + " WHERE ")
		if len(by) == 1 {
			st.WriteString(quote(t.columns[by[0]].name) + " IN (")
			for i, tuple := range chunk {
				st.bind(between(i, ", "), tuple[0])
			}
			st.WriteString(")")
		} else {
			for i, tuple := range chunk {
				st.WriteString(between(i, " OR "))
				for j, at := range by {
					st.bind(between(j, " AND ")+quote(t.columns[at].name)+" = ", tuple[j])
				}
			}
		}
		st.WriteString(s.lock)
		rows, err := s.run(ctx, t, st, all)
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

// read returns the records whose main row has one of the tuples, with their children.
func (s *session) read(ctx context.Context, by []int, tuples []row) ([]rowSet, error) {
	mains, err := s.selectRows(ctx, &s.tables[0], by, tuples)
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
		rows, err := s.selectRows(ctx, t, []int{t.link}, ids)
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

// remove deletes a record's rows from one table. It refuses if other rows refer
// to them, which the database might otherwise delete too, or leave dangling.
func (s *session) remove(ctx context.Context, t *table, id cell) error {
	link := quote(t.columns[t.link].name) + " = "
	for _, r := range t.referrers {
		st := s.statement("SELECT 1 FROM " + r.table + " AS referrer JOIN " + t.quoted + " AS referred ON " + r.join)
		if st.bind(" WHERE referred."+link, id); r.table == t.spelled {
			st.bind(" AND NOT referrer."+link, id)
		}
		st.WriteString(" LIMIT 1")
		if rows, err := s.run(ctx, t, st, []int{t.link}); err != nil {
			return err
		} else if len(rows) > 0 {
			return fmt.Errorf("its row in %s has %w: a row in %s refers to it", t.Table, etl.ErrChanged, r.table)
		}
	}
	st := s.statement("DELETE FROM " + t.quoted)
	st.bind(" WHERE "+link, id)
	_, err := s.run(ctx, t, st, nil)
	return err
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
