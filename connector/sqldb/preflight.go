package sqldb

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/waybill/waybill/etl"
)

// Preflight implements [etl.Preflighter]. It logs in, runs Create if a table is
// absent, and reports together every NOT NULL column that nothing feeds or that
// planned records leave NULL, and every column whose field no record has.
func (s Sink) Preflight(ctx context.Context, planned iter.Seq2[*etl.Result, error]) error {
	s.DB.forget()
	l, err := s.layout(ctx, true)
	if err != nil {
		return err
	}
	var problems []error
	uses := make([][]columnUse, len(l.tables))
	for i, t := range l.tables {
		uses[i] = make([]columnUse, len(t.fed))
		for at, c := range t.columns {
			if c.notNull && !c.filled && !slices.Contains(t.fed, at) && (i == 0 || at != t.link) {
				problems = append(problems, fmt.Errorf("%s.%s is NOT NULL, and nothing feeds it; add it to the sink's Columns", t.Table, c.name))
			}
		}
	}
	records := 0
	for result, err := range planned {
		if err != nil {
			return err
		}
		records++
		l.noteUse(result.Record, uses)
	}
	for i, t := range l.tables {
		for j, use := range uses[i] {
			switch name := t.Columns[j]; {
			case use.nulls > 0:
				problems = append(problems, fmt.Errorf("%s.%s is NOT NULL, and %q is empty in %d of the planned records, first in %q; fill it or reject them with a rule",
					t.Table, name, t.field(name), use.nulls, use.firstNull))
			case !use.present && records > 0 && t.Refs[name] == "":
				problems = append(problems, fmt.Errorf("%s.%s is fed by the field %q, which no planned record has; check its spelling", t.Table, name, t.field(name)))
			}
		}
	}
	return etl.Fatal(errors.Join(problems...))
}

// A columnUse is how the planned records feed one column.
type columnUse struct {
	present   bool
	nulls     int // if the column forbids them
	firstNull string
}

func (l *layout) noteUse(r *etl.Record, uses [][]columnUse) {
	set, err := l.rowsOf(r, legacyRef(r))
	if err != nil {
		return // this record will fail alone
	}
	for i, t := range l.tables {
		for j, at := range t.fed {
			use := &uses[i][j]
			use.present = use.present || r.Has(t.field(t.Columns[j]))
			if t.columns[at].notNull && slices.ContainsFunc(set[i], func(cells row) bool { return !cells[at].valid }) {
				if use.nulls++; use.nulls == 1 {
					use.firstNull = r.ID
				}
			}
		}
	}
}
