package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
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
	return classify(tx.Commit())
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

// whereIn asks that a column hold one of n cells.
func (st *statement) whereIn(column string, n int, at func(i int) cell) {
	st.WriteString(" WHERE " + column + " IN (")
	for i := range n {
		st.bind(between(i, ", "), at(i))
	}
	st.WriteByte(')')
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
