package sqldb_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/sqldb"
	"github.com/waybill/waybill/etl"
)

func decimal(text string) etl.Value {
	v, err := etl.Decimal(text)
	if err != nil {
		panic(err)
	}
	return v
}

func TestValuesSurviveOrFail(t *testing.T) {
	const long = "12345678901234567890.123456789010"
	noon := time.Date(2021, 3, 4, 12, 0, 0, 0, time.FixedZone("", 2*3600))
	tests := []struct {
		only       sqldb.Dialect
		column     string
		value      etl.Value
		back, fail string // the kind and text that Source reads, or the error
	}{
		{column: "text", value: etl.Text("007'); DROP TABLE t; --"), back: "text 007'); DROP TABLE t; --"},
		{column: "text", value: etl.Text(""), back: "text "},
		{column: "bigint", value: etl.Text(""), back: "NULL"},
		{column: "bigint", value: etl.Integer(1<<63 - 1), back: "integer 9223372036854775807"},
		{column: "boolean", value: etl.Boolean(true), back: "boolean true"},
		{column: "date", value: etl.Date(noon), back: "date 2021-03-04"},
		{column: "real", value: decimal("0.1"), back: "decimal 0.1"},
		{only: sqldb.SQLite, column: "text", value: decimal(long), back: "text " + long},
		{only: sqldb.SQLite, column: "decimal(12,2)", value: decimal("19.90"), back: "decimal 19.9"},
		{only: sqldb.SQLite, column: "numeric", value: decimal(long), fail: "the database changes the record"},
		{only: sqldb.SQLite, column: "timestamp", value: etl.Instant(noon), back: "instant 2021-03-04T12:00:00+02:00"},
		{only: sqldb.PostgreSQL, column: "numeric", value: decimal(long), back: "decimal " + long},
		{only: sqldb.PostgreSQL, column: "numeric(12,2)", value: decimal("1.5"), back: "decimal 1.50"},
		{only: sqldb.PostgreSQL, column: "numeric(12,2)", value: decimal("1.005"), fail: `(numeric(12,2)) holds "1.01", not "1.005"`},
		{only: sqldb.PostgreSQL, column: "timestamp", value: etl.Instant(noon), back: "instant 2021-03-04T10:00:00Z"},
		{only: sqldb.PostgreSQL, column: "timestamptz", value: etl.Instant(noon), back: "instant 2021-03-04T10:00:00Z"},
		{only: sqldb.PostgreSQL, column: "date", value: etl.Instant(noon), fail: "the database changes the record"},
		{only: sqldb.PostgreSQL, column: "date", value: etl.Text("03/04/2021"), fail: `not "03/04/2021"`},
		{only: sqldb.PostgreSQL, column: "char(4)", value: etl.Text("ab"), back: "text ab  "},
		{only: sqldb.PostgreSQL, column: "jsonb", value: etl.Text(`{"a":1}`), back: `text {"a": 1}`},
		{only: sqldb.PostgreSQL, column: "bytea", value: etl.Text(`\x00ff`), back: "text AP8="},
		{only: sqldb.PostgreSQL, column: "varchar(2)", value: etl.Text("abc"), fail: "too long"},
	}
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		f := fresh(t)
		for i, tt := range tests {
			if tt.only != "" && tt.only != f.db.Dialect() {
				continue
			}
			f.exec(fmt.Sprintf(`CREATE TABLE "odd ""%d" (k text PRIMARY KEY, "select; ?" %s)`, i, tt.column))
			sink := sqldb.Sink{DB: f.db, Table: fmt.Sprint(`odd "`, i), Key: []string{"k"}, Columns: []string{"k", "select; ?"}, From: map[string]string{"select; ?": "v"}}
			r := etl.Row("1", []string{"k"}, []string{"1"})
			r.Set("v", tt.value)
			_, err := sink.Write(t.Context(), &etl.Item{Record: r})
			if tt.fail != "" && (!holds(err, tt.fail) || etl.IsFatal(err) || etl.IsTransient(err)) || tt.fail == "" && err != nil {
				t.Errorf("%v into %s: got %v, want %q", tt.value, tt.column, err, tt.fail)
			}
			if again, err := sink.Write(t.Context(), &etl.Item{Record: r}); tt.fail == "" && !again.Adopted {
				t.Errorf("%v in %s is not found equal: %v", tt.value, tt.column, err)
			}
			var back string
			for r, err := range (sqldb.Source{DB: f.db.DB, Query: fmt.Sprintf(`SELECT * FROM "odd ""%d"`, i), ID: "K"}).Records(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				back = "NULL"
				for _, v := range r.Values("select; ?") {
					back = fmt.Sprint(v.Kind(), " ", v)
				}
			}
			if back != tt.back {
				t.Errorf("%v in %s: read %q, want %q", tt.value, tt.column, back, tt.back)
			}
		}
	})
}

func TestListsBecomeChildRows(t *testing.T) {
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		f, r := fresh(t), part("A", "Bolt", "", "2")
		r.SetText("unit", "kg", "ea", "box")
		f.write(&etl.Item{Record: r})
		f.expect(allParts, "A Bolt box 2; A Bolt ea 2; A Bolt kg 2")
		r.SetText("amount", "1", "2")
		if err := f.sink.Check(r); !holds(err, "amount: has 2 values and unit has 3") {
			t.Errorf("lists of two lengths: %v", err)
		}
		r.SetText("name", "Bolt", "Screw")
		if err := f.sink.Check(r); !holds(err, "name: has 2 values, and part.name holds one") {
			t.Errorf("a list in the main table: %v", err)
		}
	})
}

func TestKeysThatTheDatabaseJoinsAreNotOverwritten(t *testing.T) {
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		f := fresh(t)
		f.exec("CREATE TABLE stock (id SERIAL_KEY, site int, code text, name text)")
		f.sink = sqldb.Sink{DB: f.db, Table: "stock", Columns: []string{"site", "code", "name"}, Key: []string{"site", "code"}, ID: "id"}
		item := func(site, code string) *etl.Item {
			return &etl.Item{Record: etl.Row(site+code, f.sink.Columns, []string{site, code, site + code}), Overwrite: true}
		}
		for range 2 {
			if _, err := f.sink.WriteBatch(t.Context(), []*etl.Item{item("7", "A"), item("7", "B"), item("8", "A")}); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := f.sink.Write(t.Context(), item("007", "A")); !holds(err, `would take the key "007" for "7"`) {
			t.Errorf("a padded number: %v", err)
		}
		if _, err := f.sink.WriteBatch(t.Context(), []*etl.Item{item("9", "A"), item("9", "A")}); err == nil {
			t.Error("one batch held a key twice")
		}
		taken, err := f.sink.Taken(t.Context(), []*etl.Record{item("8", "B").Record, item("7", "B").Record, item("no number", "A").Record, item("9", "A").Record})
		if err != nil || taken[0] || !taken[1] || taken[3] {
			t.Errorf("Taken: %v, %v", taken, err)
		}
		f.expect("SELECT name FROM stock ORDER BY name", "7A; 7B; 8A")
		if f.db.Dialect() == sqldb.SQLite {
			f.exec("CREATE TABLE folded (id SERIAL_KEY, site int, code text COLLATE NOCASE, name text)")
			f.sink.Table = "folded"
			f.write(item("7", "A"))
			if _, err := f.sink.Write(t.Context(), item("7", "a")); !errors.Is(err, etl.ErrConflict) {
				t.Errorf("another letter case: %v", err)
			}
		}
	})
}

func TestSource(t *testing.T) {
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		f := fresh(t)
		f.exec("CREATE TABLE t (n int, code text); INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, 'c')")
		connectortest.Source(t, sqldb.Source{DB: f.db.DB, Query: "SELECT * FROM t ORDER BY n", ID: "code"})
		for query, want := range map[string]string{
			"SELECT * FROM t WHERE n > $1 ORDER BY n": "rejected record 1: code: is empty, so the row has no ID; planned c",
			"SELECT n FROM t WHERE n > $1":            `the source's ID "code" is not among the query's columns: n`,
			"SELECT code, code FROM t WHERE n > $1":   `two columns named "code"`,
		} {
			var got []string
			for r, err := range (sqldb.Source{DB: f.db.DB, Query: query, Args: []any{1}, ID: "code"}).Records(t.Context()) {
				switch outcome, ok := etl.OutcomeOf(err); {
				case !ok:
					got = append(got, err.Error())
				case err != nil:
					got = append(got, fmt.Sprintf("%s %v: %v", outcome, r.Origin, err))
				default:
					got = append(got, fmt.Sprint(outcome, " ", r.ID))
				}
			}
			if !strings.Contains(strings.Join(got, "; "), want) {
				t.Errorf("%s: got %q, want %q", query, got, want)
			}
		}
	})
}
