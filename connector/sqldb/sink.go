package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Sink writes each record to one row of Table and to the rows of its Children,
// in one transaction. Values are always bound and names quoted.
//
// The natural key keeps a repeated write from making a second row. If a row
// that is not ours has a record's key, it is adopted if it holds the same
// values, and is an [etl.ErrConflict] otherwise. A changed record updates its
// rows, its key included, unless someone has changed them since our receipt.
// After a crash, an equal row is ours if its key was free before we wrote.
//
// Each write is read back before it is committed. A value that its column
// would change, such as a decimal that it rounds, fails the record.
type Sink struct {
	// DB is the target.
	DB *Database
	// Schema holds the tables. If it is empty, the database's default does.
	Schema string
	// Table has one row for each record.
	Table string
	// Columns are those to write, each from the field of its name. A field
	// without values is NULL, and so is an empty one in a column that is not
	// of text. The other columns get their defaults.
	Columns []string
	// From names the field for a column that is fed by one of another name.
	From map[string]string
	// Refs names, for a column that is a foreign key, the [etl.Ref] whose
	// receipt's ID feeds it.
	Refs map[string]string
	// Key is the natural key: those of Columns that tell one record's row from
	// another's. It should have an index.
	Key []string
	// ID is the primary key, usually generated, which becomes the receipt's ID.
	// It can be left out if Key is one column, which then serves.
	ID string
	// Children are the tables whose rows belong to a row of Table.
	Children []Child
	// Create is SQL that load runs if one of the tables is absent.
	Create string
}

// A Child is a table with a row for each value of a record's fields. The fields
// that have several values must have equally many, and a single value goes to
// every row. If all are empty, the record has no row here.
type Child struct {
	Table string
	// Parent is the column that gets the ID of the record's row in the sink's
	// Table. It should have an index.
	Parent string
	// Columns, From and Refs are as in [Sink].
	Columns    []string
	From, Refs map[string]string
}

// Location implements [etl.Sink]: the database's, with the table after a "#".
func (s Sink) Location() string {
	if s.DB == nil {
		return ""
	}
	return s.DB.location + "#" + strings.TrimPrefix(s.Schema+"."+s.Table, ".")
}

// Traits implements [etl.Describer]. SQLite has one writer at a time.
func (s Sink) Traits() etl.Traits {
	if s.DB != nil && s.DB.dialect == PostgreSQL {
		return etl.Traits{Concurrency: postgresWriters}
	}
	return etl.Traits{Concurrency: 1}
}

// Repeatable implements [etl.Repeater].
func (Sink) Repeatable() bool { return true }

// Write implements [etl.Sink].
func (s Sink) Write(ctx context.Context, item *etl.Item) (etl.Receipt, error) {
	receipts, err := s.WriteBatch(ctx, []*etl.Item{item})
	if err != nil {
		return etl.Receipt{}, err
	}
	return receipts[0], nil
}

// Check implements [etl.Checker]. It needs no database.
func (s Sink) Check(r *etl.Record) error {
	if err := s.validate(); err != nil {
		return err
	}
	for i, t := range s.tables() {
		lists, _, err := t.lists(r, legacyRef(r), i == 0)
		if err != nil {
			return err
		}
		for j, list := range lists {
			hasNUL := func(v etl.Value) bool { return strings.Contains(v.String(), "\x00") }
			if s.DB.dialect == PostgreSQL && slices.ContainsFunc(list, hasNUL) {
				return fmt.Errorf("%s: holds the character U+0000, which PostgreSQL cannot; remove it with a rule", t.field(t.Columns[j]))
			}
		}
	}
	_, err := s.Claim(r)
	return err
}

// Claim implements [etl.Claimer]. It returns the record's natural key, so that
// transform rejects records that would share a row.
func (s Sink) Claim(r *etl.Record) (string, error) {
	var parts []string
	main := s.main()
	for _, name := range s.Key {
		values := main.values(name, r, legacyRef(r))
		if len(values) != 1 || values[0].String() == "" {
			return "", fmt.Errorf("%s: has %d values, and as part of the natural key needs one", main.field(name), used(values))
		}
		parts = append(parts, fmt.Sprintf("%s=%q", name, keyText(values[0])))
	}
	return strings.Join(parts, " "), nil
}

// keyText spells equal values of one kind alike.
func keyText(v etl.Value) string {
	switch v.Kind() {
	case etl.KindDecimal:
		return plainNumber(v.String())
	case etl.KindInstant:
		return cellOf(v, classTimestamp).text
	}
	return v.String()
}

func (s Sink) validate() error {
	var problem string
	switch {
	case s.DB == nil:
		problem = "has no DB"
	case len(s.Key) == 0:
		problem = "has no Key; name the columns that tell one record's row from another's"
	case len(s.Key) > 1 && s.ID == "":
		problem = "has a Key of several columns, so it needs an ID"
	case slices.ContainsFunc(s.Key, func(name string) bool { return !slices.Contains(s.Columns, name) }):
		problem = "has a column in Key that is not among its Columns"
	}
	for i, t := range s.tables() {
		if t.Table == "" || len(t.Columns) == 0 || i > 0 && (t.Parent == "" || slices.Contains(t.Columns, t.Parent)) {
			problem = "needs a name and Columns for each table, and for each child a Parent that is not among them"
		}
		for _, feeds := range []map[string]string{t.From, t.Refs} {
			for name := range feeds {
				if !slices.Contains(t.Columns, name) {
					problem = fmt.Sprintf("feeds %s.%s, which is not among that table's Columns", t.Table, name)
				}
			}
		}
	}
	if problem != "" {
		return etl.Fatal(errors.New("sqldb.Sink " + problem))
	}
	return nil
}

// main returns the sink's own table, in the form of the others.
func (s Sink) main() Child {
	return Child{Table: s.Table, Columns: s.Columns, From: s.From, Refs: s.Refs}
}

func (s Sink) tables() []Child { return append([]Child{s.main()}, s.Children...) }
