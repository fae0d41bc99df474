package sqldb_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/waybill/waybill/connector/sqldb"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
)

// BenchmarkSQLiteSink takes 5,000 items through every stage into SQLite.
func BenchmarkSQLiteSink(b *testing.B) {
	records := parts(5000)
	for b.Loop() {
		f := newFixture(b, filepath.Join(b.TempDir(), "parts.db"))
		etltest.Run(b, f.migration(records...))
		f.expect("SELECT count(*) FROM price", fmt.Sprint(len(records)))
	}
	b.ReportMetric(float64(b.N*len(records))/b.Elapsed().Seconds(), "items/s")
}

// BenchmarkSQLiteSource reads 50,000 rows.
func BenchmarkSQLiteSource(b *testing.B) {
	const rows = 50_000
	f := newFixture(b, filepath.Join(b.TempDir(), "parts.db"))
	f.exec("CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT, price REAL, issued DATE)")
	f.exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO item SELECT i, 'item ' || i, i / 4.0, '2021-03-04' FROM n`, rows))
	source := sqldb.Source{DB: f.db.DB, Query: "SELECT * FROM item ORDER BY id", ID: "id"}
	for b.Loop() {
		for _, err := range source.Records(b.Context()) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
}

// BenchmarkLoad loads 100,000 items into PostgreSQL through the engine, and then
// with the loop that a team would write: one transaction for each row.
func BenchmarkLoad(b *testing.B) {
	fresh, records := postgres(b), parts(100_000)
	var engine, loop time.Duration
	timed := func(total *time.Duration, f *fixture, load func() error) {
		start := time.Now()
		if err := load(); err != nil {
			b.Fatal(err)
		}
		*total += time.Since(start)
		f.expect("SELECT count(*) FROM price", fmt.Sprint(len(records)))
	}
	for b.Loop() {
		f := fresh(b)
		w := etltest.Open(b, f.migration(records...))
		for _, stage := range []func(context.Context) error{w.Extract, w.Transform} {
			if err := stage(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
		timed(&engine, f, func() error { return w.Load(b.Context(), etl.LoadOptions{}) })

		f = fresh(b)
		f.exec(partTables)
		timed(&loop, f, func() error { return insertEach(f.db, records) })
	}
	items := float64(b.N * len(records))
	b.ReportMetric(items/engine.Seconds(), "engine-items/s")
	b.ReportMetric(items/loop.Seconds(), "loop-items/s")
	b.ReportMetric(loop.Seconds()/engine.Seconds(), "x")
}

func insertEach(db *sqldb.Database, records []*etl.Record) error {
	for _, r := range records {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		var id int64
		err = tx.QueryRow("INSERT INTO part (code, name) VALUES ($1, $2) RETURNING id", r.Get("code"), r.Get("name")).Scan(&id)
		if err == nil {
			_, err = tx.Exec("INSERT INTO price VALUES ($1, $2, $3)", id, r.Get("unit"), r.Get("amount"))
		}
		if err == nil {
			err = tx.Commit()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
