package csvfile_test

import (
	"testing"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
)

func TestTable(t *testing.T) {
	store := connector.FS("t", fstest.MapFS{"a.csv": {Data: []byte("Title\r\nFrom;To\r\na;\"b;\"\"c\"\r\n")}})
	rows, err := csvfile.Table[struct {
		From string `csv:"from"`
		To   string `csv:"to"`
	}](t.Context(), store, "a.csv")
	if err != nil || len(rows) != 1 || rows[0].Value.To != `b;"c` || rows[0].Origin.Line != 3 {
		t.Fatal(rows, err)
	}
}
