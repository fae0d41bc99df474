package fixedwidth_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/fixedwidth"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/sourcetest"
)

var columns = []fixedwidth.Column{{Name: "id", Width: 5}, {Name: "name", Width: 6}, {Width: 1}, {Name: "n", Width: 3}}

func TestLinesAreCutIntoColumns(t *testing.T) {
	type source = fixedwidth.Source
	for _, c := range []struct {
		name, data string
		source     source
		want       []string
	}{
		{"padding and short lines", "\uFEFF007  Bolt  x 12\r\n\r\n  8  Nut\r\n\x1a", source{}, []string{"1 #007 id=007 name=Bolt n=12", "3 #8 id=8 name=Nut n="}},
		{"a header", "Items\nID   Name    N\n---- ------ ---\n1    a\n", source{Skip: 1}, []string{"warning: f:2: skipped…header", "4 #1 id=1 name=a n="}},
		{"text past the end", "1    a       12x\n2    b\n", source{}, []string{"1 #1 rejected: the line goes on…", "2 #2 id=2 name=b n="}},
		{"a tab", "1    a\t12\n", source{}, []string{"1 #1 rejected: …tab…"}},
		{"a total", "1    a       12\nTotal        12\n", source{}, []string{"1 #1 …", "2 #Total rejected: …total…"}},
		{"a whole line of characters", "1    Größe  123\n", source{}, []string{"1 #1 id=1 name=Größe n=123"}},
		{"characters or bytes", "1    Café  123\n", source{}, []string{"1 #1 rejected: …set Unit…"}},
		{"characters", "1    Café   12\n", source{Unit: fixedwidth.Characters}, []string{"1 #1 id=1 name=Café n=12"}},
		{"bytes", "1    Café  123\n", source{Unit: fixedwidth.Bytes}, []string{"1 #1 id=1 name=Café n=123"}},
		{"half a character", "1    abcdeé123\n", source{Unit: fixedwidth.Bytes}, []string{"1 #1 rejected: name: …inside a character…"}},
		{"one byte each", "1    Caf\xE9   12\n", source{Encoding: "latin1"}, []string{"1 #1 id=1 name=Café n=12"}},
		{"two bytes each", "1    \x93\x8c\x8b\x9e   123\n", source{Encoding: "shift_jis", Unit: fixedwidth.Bytes}, []string{"1 #1 id=1 name=東京 n=123"}},
		{"not UTF-8", "1    Caf\xE9\n", source{}, []string{"error: f:1: character 9 …Encoding…"}},
		{"empty", "\n", source{}, []string{"error: f is empty…"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.source.Store, c.source.Key, c.source.ID, c.source.Columns = sourcetest.Trickle(c.data), "f", "id", columns
			sourcetest.Expect(t, c.source, c.want...)
		})
	}
}

func TestBadLayoutIsRefused(t *testing.T) {
	store := sourcetest.Store("1\n")
	sourcetest.Expect(t, fixedwidth.Source{Store: store, Key: "f"}, "error: f: Columns names no column")
	sourcetest.Expect(t, fixedwidth.Source{Store: store, Key: "f", Columns: []fixedwidth.Column{{Name: "a"}}}, "error: f: …Width 0")
	sourcetest.Expect(t, fixedwidth.Source{Store: store, Key: "f", Columns: columns, ID: "key"}, `error: f: no column is named "key"…`)
}

func TestLinePastTheLimitIsRefused(t *testing.T) {
	sourcetest.Expect(t, fixedwidth.Source{Store: sourcetest.Endless("\n", "x"), Key: "f", Columns: columns}, "error: f:2: …16 MiB…")
}

func TestSourceConforms(t *testing.T) {
	connectortest.Source(t, fixedwidth.Source{Store: sourcetest.Store("1    a\n2    b\n"), Key: "f", Columns: columns})
}

func FuzzSource(f *testing.F) {
	f.Add("1    Café  123\r\n--\nTotal\t1", uint8(2))
	f.Fuzz(func(t *testing.T, data string, unit uint8) {
		sourcetest.Sound(t, fixedwidth.Source{Store: sourcetest.Store(data), Key: "f", ID: "id", Columns: columns, Unit: fixedwidth.Unit(unit % 3)})
	})
}

func BenchmarkSource(b *testing.B) {
	sourcetest.Benchmark(b, func(w io.Writer) {
		for i := range sourcetest.Rows {
			fmt.Fprintf(w, "%08d%-40s%10d\n", i, "some plain words", i)
		}
	}, func(store etl.Store) etl.Source {
		return fixedwidth.Source{Store: store, Key: "f", ID: "id", Columns: []fixedwidth.Column{{Name: "id", Width: 8}, {Name: "name", Width: 40}, {Name: "n", Width: 10}}}
	})
}
