package csvfile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/sourcetest"
)

type mapping struct {
	From string `csv:"from"`
	To   string `csv:"to"`
	Note string `csv:"side_note,omitempty"`
}

func TestTableReadsSavedForms(t *testing.T) {
	row := func(line int, m mapping) []csvfile.Row[mapping] {
		return []csvfile.Row[mapping]{{Value: m, Origin: etl.Origin{File: "f", Line: line}}}
	}
	for data, want := range map[string][]csvfile.Row[mapping]{
		"from,to\n010,\n":                        row(2, mapping{From: "010"}),
		"Kinds\r\n\r\nTO;x;From\r\nb;;a\r\n;;\r": row(4, mapping{From: "a", To: "b"}),
		"from,to,Side Note\nTotal,1,\n":          row(2, mapping{From: "Total", To: "1"}),
		"from,to,Side Note\na,b,c\n":             row(2, mapping{"a", "b", "c"}),
		"from,to\n":                              nil,
	} {
		if got, err := csvfile.Table[mapping](t.Context(), sourcetest.Store(data), "f"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", data, got, err, want)
		}
	}
}

func TestTableFailsWhole(t *testing.T) {
	for data, want := range map[string]string{
		"":                    "f is empty",
		"from,into\na,b\n":    `f:1: no column is named "to"`,
		"from,to\na,b\nc\n":   "f:3: the row has 1 of",
		"from,to,to\na,b,c\n": "f:2: to: several columns",
	} {
		_, err := csvfile.Table[mapping](t.Context(), sourcetest.Store(data), "f")
		if _, ofOneRecord := etl.OutcomeOf(err); ofOneRecord || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", data, err, want)
		}
	}
}

func TestTableRefusesFieldsThatWouldBeConvertedLoosely(t *testing.T) {
	_, err := csvfile.Table[struct{ N int }](t.Context(), sourcetest.Store("N\n010\n"), "f")
	if err == nil || !strings.Contains(err.Error(), "must be a string") {
		t.Errorf("got %v", err)
	}
}
