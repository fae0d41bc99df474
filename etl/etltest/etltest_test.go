package etltest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/transform"
)

func TestRulesSeeEarlierEntities(t *testing.T) {
	owners := etl.Entity{Name: "owners", Source: etltest.Source(etltest.Record("7", "team", "Press"))}
	assets := etl.Entity{
		Name:   "assets",
		Source: etltest.Source(etltest.Record("1", "owner", "7"), etltest.Record("2", "owner", "8")),
		Rules: []etl.Rule{
			etl.Named("team", transform.Lookup{From: "owners", Key: "owner", Take: []string{"team"}}),
			etl.Named("place", transform.SetPath("{team}/{.ID}.jpg")),
		},
	}
	etltest.Golden(t, "testdata/assets.golden", etltest.Transform(t, owners, assets).String())
}

func TestResultsShowContentsRefsAndWarnings(t *testing.T) {
	parent, child := etltest.Record("1"), etltest.Record("2")
	child.Refs = []etl.Ref{{Name: "parent", Entity: "assets", ID: "1"}}
	store := connector.Dir(t.TempDir())
	child.Contents = []etl.Content{{Store: store.Location(), Key: "files/2", MediaType: "image/png", Version: "17"}}
	child.Set("empty")
	got := etltest.Transform(t, etl.Entity{Name: "assets", Source: etl.WithStores(etltest.Source(parent, child), store), Rules: []etl.Rule{
		etl.Func("look", func(ctx context.Context, _ *etl.Record) error {
			etl.Warn(ctx, "have a look")
			return nil
		}),
	}}).String()
	if want := "1 planned\n2 planned\n  empty:\n  (content) files/2, image/png\n  (ref) parent: assets 1\nwarning: "; !strings.HasPrefix(got, want) || !strings.Contains(got, "have a look") {
		t.Errorf("got\n%s\nwant it to start with\n%s", got, want)
	}
}

func TestTryReturnsTheErrorOfAStage(t *testing.T) {
	down := errors.New("down")
	rule := etl.Func("stop", func(context.Context, *etl.Record) error { return etl.Fatal(down) })
	if _, err := etltest.Try(t.Context(), etl.Entity{Name: "a", Source: etltest.Source(etltest.Record("1")), Rules: []etl.Rule{rule}}); !errors.Is(err, down) {
		t.Errorf("got %v, want %v", err, down)
	}
	if _, err := etltest.Try(t.Context()); err == nil {
		t.Error("no entities are no error")
	}
}

// A recorder takes failures in place of the test.
type recorder struct {
	testing.TB
	failures string
}

func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }

func migration(target string, records ...*etl.Record) *etl.Migration {
	return &etl.Migration{Name: "titles", Entities: []etl.Entity{{
		Name:    "assets",
		Source:  etltest.Source(records...),
		Exports: []etl.Exporter{csvfile.Export{Store: connector.Dir(target), Key: "titles.csv"}},
	}}}
}

func TestRunLoadsTheTarget(t *testing.T) {
	target := t.TempDir()
	etltest.Run(t, migration(target, etltest.Record("1", "title", "Dawn")))
	if data, err := os.ReadFile(filepath.Join(target, "titles.csv")); string(data) != "title\nDawn\n" {
		t.Errorf("the export is %q, %v", data, err)
	}
}

func TestRunAcceptsASinkThatCannotVerify(t *testing.T) {
	m := migration(t.TempDir(), etltest.Record("1", "title", "Dawn"))
	m.Entities[0].Sink = etl.SinkFunc{Target: "test://sink", Func: func(context.Context, *etl.Item) (etl.Receipt, error) { return etl.Receipt{}, nil }}
	if got := etltest.Balance(t, etltest.Run(t, m)); !strings.Contains(got, "1 loaded") {
		t.Errorf("the balance is %q", got)
	}
}

func TestRunFailsAnIncompleteMigration(t *testing.T) {
	r := &recorder{TB: t}
	etltest.Run(r, migration(t.TempDir(), etltest.Record("1", "title", "Dawn"), etltest.Record("2"), etltest.Record("2")))
	if !strings.Contains(r.failures, "assets: 3 extracted, 0 excluded, 2 rejected, 1 loaded") || !strings.Contains(r.failures, "\n  2: ") {
		t.Errorf("the test is told %q", r.failures)
	}
}

func TestGoldenComparesOrUpdates(t *testing.T) {
	path := filepath.Join(t.TempDir(), "testdata", "file.golden")
	for _, step := range []struct{ update, got, failure string }{
		{"", "one\n", "WAYBILL_UPDATE_GOLDEN=1"},
		{"1", "one\r\n", ""},
		{"", "one\n", ""},
		{"0", "two\n", "differs"},
		{"", "one\n", ""},
	} {
		t.Setenv("WAYBILL_UPDATE_GOLDEN", step.update)
		r := &recorder{TB: t}
		etltest.Golden(r, path, step.got)
		if !strings.Contains(r.failures, step.failure) || (r.failures == "") != (step.failure == "") {
			t.Errorf("%+v: the test is told %q", step, r.failures)
		}
	}
}
