package sqldb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// A layout is a sink's settings, held against the database's tables.
type layout struct {
	db     *Database
	tables []table // the main one, then its children
	key    []int   // the natural key, among the main table's columns
}

// A table's rows always have a cell for every column of its description.
type table struct {
	Child
	*description
	quoted string
	fed    []int // where Child.Columns are
	link   int   // where the ID is in the main table, and Parent in a child
}

// A rowSet is one record's rows, for each table of a layout.
type rowSet [][]row

func (s rowSet) main() row { return s[0][0] }

// layout learns the tables. With create, it makes them if they are absent.
func (s Sink) layout(ctx context.Context, create bool) (*layout, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	s.DB.mu.Lock()
	defer s.DB.mu.Unlock()
	create = create && s.Create != ""
	l := &layout{db: s.DB}
	for specs := s.tables(); len(l.tables) < len(specs); {
		spec := specs[len(l.tables)]
		found, err := s.DB.describe(ctx, s.Schema, spec.Table)
		switch {
		case err != nil:
			return nil, err
		case len(found.columns) > 0:
			l.tables = append(l.tables, table{Child: spec, description: found, quoted: qualified(s.Schema, spec.Table)})
		case create:
			if _, err := s.DB.ExecContext(ctx, s.Create); err != nil {
				return nil, classifyGeneral(fmt.Errorf("create the tables in %s: %w", s.DB.location, err))
			}
			clear(s.DB.tables)
			l.tables, create = nil, false
		default:
			return nil, etl.Fatal(fmt.Errorf("%s has no table %s; create it, or check its schema and letter case", s.DB.location, qualified(s.Schema, spec.Table)))
		}
	}
	for i := range l.tables {
		t := &l.tables[i]
		at, err := t.find(append([]string{cmp.Or(t.Parent, s.ID, s.Key[0])}, t.Columns...))
		if err != nil {
			return nil, err
		}
		t.link, t.fed = at[0], at[1:]
	}
	var err error
	l.key, err = l.tables[0].find(s.Key)
	return l, err
}

func (t *table) find(wanted []string) ([]int, error) {
	have := make([]string, len(t.columns))
	for i, c := range t.columns {
		have[i] = c.name
	}
	at := make([]int, len(wanted))
	for i, name := range wanted {
		if at[i] = names.Index(have, name); at[i] < 0 {
			return nil, etl.Fatal(fmt.Errorf("the table %s has no column %q; it has %s", t.Table, name, strings.Join(have, ", ")))
		}
	}
	return at, nil
}

// rowsOf returns the rows that a record should have, with the fed cells set.
func (l *layout) rowsOf(r *etl.Record, resolve resolver) (rowSet, error) {
	set := make(rowSet, len(l.tables))
	for i, t := range l.tables {
		lists, n, err := t.lists(r, resolve, i == 0)
		if err != nil {
			return nil, err
		}
		for nth := range n {
			cells := make(row, len(t.columns))
			for j, at := range t.fed {
				if list := lists[j]; len(list) > 0 {
					cells[at] = cellOf(list[min(nth, len(list)-1)], t.columns[at].class)
				}
			}
			set[i] = append(set[i], cells)
		}
	}
	return set, nil
}

func (l *layout) id(set rowSet) cell { return set.main()[l.tables[0].link] }

func (l *layout) idCell(id string) cell {
	main := l.tables[0]
	return cellOf(etl.Text(id), main.columns[main.link].class)
}

func (l *layout) keyOf(set rowSet) string { return set.main().pick(l.key).signature() }

// describeKey spells a natural key for people.
func (l *layout) describeKey(set rowSet) string {
	var parts []string
	for _, at := range l.key {
		parts = append(parts, l.tables[0].columns[at].name+" "+set.main()[at].String())
	}
	return strings.Join(parts, " and ")
}

// version returns a hash of the natural key, a dot, and a hash of every stored
// cell, fed or not. It leaves NULLs out, so that a new column changes nothing.
func (l *layout) version(stored rowSet) string {
	var rows []string
	for i, t := range l.tables {
		for _, cells := range stored[i] {
			named := append(make(row, 0, 1+2*len(cells)), cell{text: t.Table, valid: true})
			for at, c := range cells {
				if c.valid {
					named = append(named, cell{text: t.columns[at].name, valid: true}, c)
				}
			}
			rows = append(rows, named.signature())
		}
	}
	slices.Sort(rows)
	key, all := sha256.Sum256([]byte(l.keyOf(stored))), sha256.Sum256([]byte(strings.Join(rows, "\n")))
	return hex.EncodeToString(key[:6]) + "." + hex.EncodeToString(all[:12])
}

// compare tells whether stored rows have the key and the cells of a receipt.
func (l *layout) compare(stored rowSet, receipt etl.Receipt) (sameKey, unchanged bool) {
	key, all, _ := strings.Cut(l.version(stored), ".")
	return strings.HasPrefix(receipt.Version, key), strings.HasSuffix(receipt.Version, all)
}

// difference describes the first way in which stored rows are not the wanted
// ones, and is empty if there is none. With lenient, it passes over the columns
// that only the database can respell.
func (l *layout) difference(want, stored rowSet, lenient bool) string {
	for i, t := range l.tables {
		if d := t.difference(want[i], stored[i], lenient); d != "" {
			return d
		}
	}
	return ""
}

func (t *table) difference(want, stored []row, lenient bool) string {
	if len(want) != len(stored) {
		return fmt.Sprintf("%s has %d rows for it, not %d", t.Table, len(stored), len(want))
	}
	compared := t.fed
	if lenient {
		compared = slices.DeleteFunc(slices.Clone(compared), func(at int) bool { return t.columns[at].class == classOther })
	}
	if len(want) > 1 {
		order := func(a, b row) int {
			return slices.CompareFunc(compared, compared, func(at, _ int) int {
				return cmp.Or(cmp.Compare(a[at].text, b[at].text), cmp.Compare(a[at:at+1].signature(), b[at:at+1].signature()))
			})
		}
		want, stored = slices.SortedFunc(slices.Values(want), order), slices.SortedFunc(slices.Values(stored), order)
	}
	for i := range want {
		for _, at := range compared {
			if c := t.columns[at]; !want[i][at].equal(stored[i][at]) {
				return fmt.Sprintf("%s.%s (%s) holds %v, not %v", t.Table, c.name, c.typeName, stored[i][at], want[i][at])
			}
		}
	}
	return ""
}
