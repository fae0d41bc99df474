// Package crashtest_test kills a real migration program at seeded moments.
package crashtest_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/s3store"
	"github.com/waybill/waybill/connector/sqldb"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/sidecar"
	"github.com/waybill/waybill/transform"
)

// asProgram is set in the environment when the test binary is to be the migration.
const asProgram = "WAYBILL_CRASHTEST_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) == "" {
		os.Exit(m.Run())
	}
	export, dsn := flag.String("export", "", ""), flag.String("db", "", "")
	to := cli.Store("to", "", "", s3store.Open)
	cli.Main(func(env cli.Env) (*etl.Migration, error) {
		from := connector.Dir(*export)
		documents := etl.Entity{
			Name:   "documents",
			Source: csvfile.Source{Store: from, Key: "documents.csv", ID: "id"},
			Rules: []etl.Rule{
				etl.Named("drop expired", transform.ExcludeIf("status", "expired")),
				etl.Named("tags", transform.Split("tags", "|")),
				etl.Named("file", transform.Attach{From: "files"}),
			},
			Exports: []etl.Exporter{csvfile.Export{Store: env.Out, Key: "loaded.csv"}},
		}
		if *dsn == "" {
			documents.Sink = connector.Sink{Store: *to, Sidecar: sidecar.Punnet{}, Pattern: "{status}/{id}"}
			documents.Exports = append(documents.Exports, csvfile.Export{Store: *to, Key: "index.csv"})
		} else {
			db, err := sqldb.Open(*dsn)
			if err != nil {
				return nil, err
			}
			documents.Sink = sqldb.Sink{
				DB: db, Table: "document", ID: "id", Key: []string{"legacy"}, Columns: []string{"legacy", "title"}, From: map[string]string{"legacy": "id"},
				Children: []sqldb.Child{{Table: "tag", Parent: "document", Columns: []string{"tags"}}},
			}
		}
		files := etl.Entity{Name: "files", Source: connector.Files{Store: from, Prefix: "files/"}}
		return &etl.Migration{Name: "crash", Entities: []etl.Entity{files, documents}}, nil
	})
}

// writeExport makes n documents, of which the first is large enough to be uploaded in parts.
func writeExport(t *testing.T, n int) string {
	dir, rng := t.TempDir(), rand.NewChaCha8([32]byte{})
	must(t, os.Mkdir(filepath.Join(dir, "files"), 0o755))
	var table strings.Builder
	table.WriteString("id,title,status,tags\n")
	for i := range n {
		fmt.Fprintf(&table, "%d,Title %[1]d,%s,a|b%d\n", i, []string{"draft", "final", "final", "expired"}[i%4], i%5)
		content := make([]byte, rng.Uint64()%4096)
		if i == 0 {
			content = make([]byte, 17<<20)
		}
		_, _ = rng.Read(content) // it cannot fail
		must(t, os.WriteFile(filepath.Join(dir, "files", fmt.Sprint(i)), content, 0o644))
	}
	must(t, os.WriteFile(filepath.Join(dir, "documents.csv"), []byte(table.String()), 0o644))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
