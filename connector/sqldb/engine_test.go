package sqldb_test

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/sqldb"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/internal/faultproxy"
)

func (f *fixture) migration(records ...*etl.Record) *etl.Migration {
	return &etl.Migration{Name: "parts", Entities: []etl.Entity{{Name: "parts", Source: etltest.Source(records...), Sink: f.sink}}}
}

func (f *fixture) rollBack(w *etl.Work) {
	f.Helper()
	if _, err := w.Rollback(f.Context(), etl.RemoveOptions{Apply: true}); err != nil {
		f.Fatal(err)
	}
}

func parts(n int) (records []*etl.Record) {
	for i := range n {
		records = append(records, part(fmt.Sprintf("P%06d", i), fmt.Sprint("Bolt no. ", i), "ea", fmt.Sprint(i, ".50")))
	}
	return records
}

func TestSinkConforms(t *testing.T) {
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		f := fresh(t)
		f.exec(partTables)
		connectortest.Sink(t, f.sink, connectortest.Target{
			Count: func() (int, error) { return strconv.Atoi(f.query("SELECT count(*) FROM part")) },
			Adapt: func(r *etl.Record) { *r = *part(r.ID, r.Get("title"), "ea", "1.50") },
			Spoil: func(r *etl.Record) { r.SetText("unit", "bad") },
		})
	})
}

func TestBadRecordsFailAlone(t *testing.T) {
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		f, records := fresh(t), parts(600)
		records[7].SetText("unit", "bad")
		records[20].SetText("code", "")
		records[31].SetText("code", records[30].ID)
		w := etltest.Open(t, f.migration(records...))
		if err := w.Run(t.Context(), etl.RunOptions{}); err != nil {
			t.Fatal(err)
		}
		balance := etltest.Balance(t, w)
		for _, want := range []string{"3 rejected, 596 loaded, 1 failed", "P000007: price: ", "P000020: code: has 0 values", `code="P000030"`} {
			if !strings.Contains(strings.ReplaceAll(balance, `\"`, `"`), want) {
				t.Errorf("the balance lacks %q:\n%s", want, balance)
			}
		}
		f.expect("SELECT count(*), count(part_id) FROM part LEFT JOIN price ON part_id = id", "596 596")
	})
}

func TestPreflightFindsNullsBeforeTheFirstInsert(t *testing.T) {
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		f, records := fresh(t), parts(5)
		f.exec(strings.Replace(partTables, "note text", "note text, owner text NOT NULL, state text NOT NULL DEFAULT 'new'", 1))
		f.sink.Columns = append(f.sink.Columns, "note")
		records[3].Set("name")
		records[4].Set("name")
		err := etltest.Open(t, f.migration(records...)).Run(t.Context(), etl.RunOptions{})
		for _, want := range []string{
			"part.owner is NOT NULL, and nothing feeds it",
			`part.name is NOT NULL, and "name" is empty in 2 of the planned records, first in "P000003"`,
			`part.note is fed by the field "note", which no planned record has`,
		} {
			if !holds(err, want) || strings.Count(err.Error(), "\n") != 2 {
				t.Errorf("got %v, want three problems, with %q", err, want)
			}
		}
		f.expect("SELECT count(*) FROM part", "0")
	})
}

func TestRefsFeedForeignKeys(t *testing.T) {
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		f := fresh(t)
		f.sink = sqldb.Sink{
			DB: f.db, Table: "kit", Columns: []string{"code", "parent_id"}, Refs: map[string]string{"parent_id": "parent"}, Key: []string{"code"}, ID: "id",
			Create: f.translate("CREATE TABLE kit (id SERIAL_KEY, code text, parent_id bigint REFERENCES kit)"),
		}
		records := parts(3)
		records[0].Refs = []etl.Ref{{Name: "parent", Entity: "parts", ID: records[1].ID}}
		records[1].Refs = []etl.Ref{{Name: "parent", Entity: "parts", ID: records[2].ID}}
		w := etltest.Run(t, f.migration(records...))
		f.expect("SELECT kit.code, up.code FROM kit JOIN kit up ON up.id = kit.parent_id ORDER BY 1", "P000000 P000001; P000001 P000002")
		f.rollBack(w)
		f.expect("SELECT count(*) FROM kit", "0")
	})
}

func TestAfterBrokenConnectionsWeKnowOurRows(t *testing.T) {
	fresh := postgres(t)
	for name, fault := range map[string]faultproxy.Fault{
		"before the insert":     {Action: faultproxy.Reset, Direction: faultproxy.ToServer, Match: `INSERT INTO "price"`},
		"after the commit":      {Action: faultproxy.LoseReply, Direction: faultproxy.ToServer, Match: "commit"},
		"while it is connected": {Action: faultproxy.Reset, Direction: faultproxy.ToClient},
	} {
		t.Run(name, func(t *testing.T) {
			direct := fresh(t)
			u, _ := url.Parse(direct.dsn)
			proxy, err := faultproxy.Start(u.Host, 0)
			if err != nil {
				t.Fatal(err)
			}
			defer proxy.Close()
			u.Host = proxy.Addr()
			proxy.Inject(fault)
			direct.exec(partTables + "; INSERT INTO part (code, name) VALUES ('P000003', 'Bolt no. 3'); INSERT INTO price SELECT id, 'ea', 3.5 FROM part")
			f := newFixture(t, u.String())
			w := etltest.Run(t, f.migration(parts(20)...))
			if proxy.Armed() > 0 {
				t.Error("the connection never broke")
			}
			direct.expect("SELECT count(*) FROM part", "20")
			f.rollBack(w)
			direct.expect("SELECT code FROM part", "P000003")
		})
	}
}
