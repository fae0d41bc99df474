package sqldb_test

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/sqldb"
	"github.com/waybill/waybill/etl"
)

func TestLocationIsCanonicalAndHoldsNoSecret(t *testing.T) {
	for _, name := range []string{"PGPORT", "PGOPTIONS", "PGSERVICE"} {
		t.Setenv(name, "")
	}
	t.Setenv("PGHOST", "env.example")
	file, _ := filepath.Abs("a b.db")
	file = "sqlite:" + filepath.ToSlash(file)
	for dsn, want := range map[string]string{
		"a b.db":                  file,
		"./x/../a b.db?_key=s3cr": file,
		"file:a%20b.db?mode=rw":   file,

		"postgres://u:s3cr@DB.example/erp?sslmode=require":    "postgres://db.example:5432/erp",
		"postgresql://db.example:5432/erp?password=s3cr":      "postgres://db.example:5432/erp",
		"postgres://erp@127.0.0.1:6000":                       "postgres://localhost:6000/erp",
		"postgres:///erp":                                     "postgres://env.example:5432/erp",
		"postgres://db.example/erp?search_path=test":          "postgres://db.example:5432/erp?search_path=test",
		"postgres://db.example/erp?options=-csearch_path%3Dt": "postgres://db.example:5432/erp?search_path=t",

		"":                                 "",
		"host=db.example password=s3cr":    "",
		"mysql://u:s3cr@db.example/erp":    "",
		"u:s3cr@tcp(db.example)/erp":       "",
		"postgres://u:s3cr%@db.example/e":  "",
		"postgres://u:1/s3cr@db.example/e": "",
	} {
		db, err := sqldb.Wrap(nil, dsn)
		if err == nil && db.Location() != want {
			t.Errorf("%q: got %q, want %q", dsn, db.Location(), want)
		} else if err != nil && (want != "" || strings.Contains(err.Error(), "s3cr")) {
			t.Errorf("%q: %v", dsn, err)
		}
	}
}

func TestTroubleForEveryRecordIsFatal(t *testing.T) {
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		for want, spoil := range map[string]func(f *fixture){
			`has no table "part"`:   func(f *fixture) { f.sink.Create = "" },
			`has no column "title"`: func(f *fixture) { f.sink.Columns = []string{"code", "title"} },
			"has no Key":            func(f *fixture) { f.sink.Key = nil },
			"price":                 func(f *fixture) { f.write(&etl.Item{Record: part("B", "Nut", "", "")}); f.exec("DROP TABLE price") },
			"login": func(f *fixture) {
				dsn := filepath.Join(f.dsn, "no", "folder.db")
				if u, _ := url.Parse(f.dsn); f.db.Dialect() == sqldb.PostgreSQL {
					u.User = url.UserPassword(u.User.Username(), "s3cr")
					dsn = u.String()
				}
				f.sink = newFixture(t, dsn).sink
			},
		} {
			f := fresh(t)
			spoil(f)
			_, err := f.sink.Write(t.Context(), &etl.Item{Record: part("A", "Bolt", "ea", "1")})
			if want == "login" {
				want = f.sink.DB.Location()
			}
			if !etl.IsFatal(err) || !holds(err, want) || holds(err, "s3cr") {
				t.Errorf("got %v (fatal: %v), want %q", err, etl.IsFatal(err), want)
			}
		}
	})
}
