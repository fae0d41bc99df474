package sqldb_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/waybill/waybill/etl"
)

func TestOnlyOurUntouchedRowsAreChanged(t *testing.T) {
	const (
		bolt, nut = "A Bolt ea 1.50", "A Nut ea 1.50"
		foreign   = `INSERT INTO part (code, name) VALUES ('A', 'Bolt'); INSERT INTO price SELECT id, 'ea', '1.50' FROM part`
	)
	same, renamed, moved := part("A", "Bolt", "ea", "1.50"), part("A", "Nut", "ea", "1.50"), part("B", "Bolt", "ea", "1.50")
	tests := []struct {
		name              string
		before            string // SQL
		loaded            bool   // then the bolt is loaded, and its receipt is the item's
		then              string // SQL
		item              etl.Item
		conflict, adopted bool
		want              string
	}{
		{name: "an equal foreign row is adopted", before: foreign, item: etl.Item{Record: same}, adopted: true, want: bolt},
		{name: "a different foreign row conflicts", before: foreign, item: etl.Item{Record: renamed}, conflict: true, want: bolt},
		{name: "a different foreign child conflicts", before: foreign, item: etl.Item{Record: part("A", "Bolt", "ea", "2")}, conflict: true, want: bolt},
		{name: "an overwritten row stays foreign", before: foreign, item: etl.Item{Record: renamed, Overwrite: true}, adopted: true, want: nut},
		{name: "in doubt, an equal row is kept", before: foreign, item: etl.Item{Record: same, InDoubt: true}, adopted: true, want: bolt},
		{name: "in doubt, a different row conflicts", before: foreign, item: etl.Item{Record: renamed, InDoubt: true}, conflict: true, want: bolt},
		{name: "in doubt, an equal row under a free key is ours", before: foreign, item: etl.Item{Record: same, InDoubt: true, KeyWasFree: true}, want: bolt},
		{name: "in doubt, a different row under a free key conflicts", before: foreign,
			item: etl.Item{Record: renamed, InDoubt: true, KeyWasFree: true}, conflict: true, want: bolt},
		{name: "in doubt, an absent row is written", item: etl.Item{Record: same, InDoubt: true}, want: bolt},
		{name: "an adopted row is not updated", before: foreign, loaded: true, item: etl.Item{Record: renamed}, conflict: true, want: bolt},
		{name: "an adopted row keeps its key", before: foreign, loaded: true, item: etl.Item{Record: moved}, want: bolt + "; B Bolt ea 1.50"},
		{name: "our row is updated", loaded: true, item: etl.Item{Record: renamed}, want: nut},
		{name: "our child is replaced", loaded: true, item: etl.Item{Record: part("A", "Bolt", "kg", "9")}, want: "A Bolt kg 9"},
		{name: "our child is removed", loaded: true, item: etl.Item{Record: part("A", "Bolt", "", "")}, want: "A Bolt NULL NULL"},
		{name: "our row takes a new key", loaded: true, item: etl.Item{Record: moved}, want: "B Bolt ea 1.50"},
		{name: "a new key that is taken conflicts", loaded: true, then: `INSERT INTO part (code, name) VALUES ('B', 'Other')`,
			item: etl.Item{Record: moved, Overwrite: true}, conflict: true, want: bolt + "; B Other NULL NULL"},
		{name: "an edited row is not updated", loaded: true, then: `UPDATE part SET note = 'checked'`, item: etl.Item{Record: renamed}, conflict: true, want: bolt},
		{name: "an edited child is not updated", loaded: true, then: `UPDATE price SET amount = '3'`, item: etl.Item{Record: renamed}, conflict: true, want: "A Bolt ea 3"},
		{name: "an edited row is overwritten", loaded: true, then: `UPDATE part SET name = 'x'`, item: etl.Item{Record: renamed, Overwrite: true}, want: nut},
		{name: "a new receipt does not make an edit ours", loaded: true, then: `UPDATE part SET note = 'checked'`, item: etl.Item{Record: same}, adopted: true, want: bolt},
		{name: "an update in doubt is found done", loaded: true, then: `UPDATE part SET name = 'Nut'`, item: etl.Item{Record: renamed, InDoubt: true}, want: nut},
		{name: "a deleted row is written again", loaded: true, then: `DELETE FROM price; DELETE FROM part`, item: etl.Item{Record: renamed}, want: nut},
		{name: "another row under our ID is spared", loaded: true, then: `UPDATE part SET code = 'Z'`,
			item: etl.Item{Record: renamed, Overwrite: true}, want: nut + "; Z Bolt ea 1.50"},
	}
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		for _, tt := range tests {
			t.Run(tt.name, func(t *testing.T) {
				f := fresh(t)
				f.exec(partTables + ";" + tt.before)
				if tt.loaded {
					tt.item.Previous = new(f.write(&etl.Item{Record: same, IdempotencyKey: "first"}))
				}
				f.exec("SELECT 1;" + tt.then)
				receipt, err := f.sink.Write(t.Context(), &tt.item)
				if errors.Is(err, etl.ErrConflict) != tt.conflict || err != nil && !tt.conflict || receipt.Adopted != tt.adopted {
					t.Errorf("got %+v and %v, want conflict %v and adopted %v", receipt, err, tt.conflict, tt.adopted)
				}
				f.expect(allParts, tt.want)
			})
		}
	})
}

func TestVerifyAndUndoNoticeOthers(t *testing.T) {
	tests := []struct {
		name, then   string
		verify, undo error
		left         string
	}{
		{"untouched", "SELECT 1", nil, nil, "0"},
		{"a new column", "ALTER TABLE part ADD COLUMN colour text", nil, nil, "0"},
		{"gone", "DELETE FROM price; DELETE FROM part", fs.ErrNotExist, nil, "0"},
		{"edited in a column that we do not feed", "UPDATE part SET note = ''", etl.ErrChanged, etl.ErrChanged, "1"},
		{"given another child", "INSERT INTO price SELECT id, 'kg', '2' FROM part", etl.ErrChanged, etl.ErrChanged, "1"},
		{"referred to, with a cascade", "CREATE TABLE sale (part bigint REFERENCES part ON DELETE CASCADE); INSERT INTO sale SELECT id FROM part", nil, etl.ErrChanged, "1"},
	}
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		for _, tt := range tests {
			t.Run(tt.name, func(t *testing.T) {
				f := fresh(t)
				item := &etl.Item{Record: part("A", "Bolt", "ea", "1")}
				item.Previous = new(f.write(item))
				f.exec(tt.then)
				later := newFixture(t, f.dsn).sink
				if err := later.Verify(t.Context(), item); !errors.Is(err, tt.verify) {
					t.Errorf("Verify: got %v, want %v", err, tt.verify)
				}
				if err := later.Undo(t.Context(), *item.Previous); !errors.Is(err, tt.undo) {
					t.Errorf("Undo: got %v, want %v", err, tt.undo)
				}
				f.expect("SELECT count(DISTINCT part_id) FROM price", tt.left)
				f.expect("SELECT count(*) FROM part", tt.left)
			})
		}
	})
}

func TestABatchIsUndoneWholeOrNotAtAll(t *testing.T) {
	onEach(t, func(t *testing.T, fresh func(testing.TB) *fixture) {
		f := fresh(t)
		var items []*etl.Item
		for _, r := range parts(300) {
			items = append(items, &etl.Item{Record: r})
		}
		receipts, err := f.sink.WriteBatch(t.Context(), items)
		if err != nil {
			t.Fatal(err)
		}
		f.exec("CREATE TABLE sale (part bigint REFERENCES part); INSERT INTO sale SELECT id FROM part WHERE code = 'P000299'")
		if err := f.sink.UndoBatch(t.Context(), receipts); !errors.Is(err, etl.ErrChanged) {
			t.Errorf("got %v, want ErrChanged", err)
		}
		f.expect("SELECT count(*) FROM price", "300")
		if err := f.sink.UndoBatch(t.Context(), receipts[:299]); err != nil {
			t.Error(err)
		}
		f.expect(allParts, "P000299 Bolt no. 299 ea 299.50")
	})
}
