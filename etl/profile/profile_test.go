package profile_test

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/profile"
)

// table yields n rows.
func table(n int, names []string, row func(i int) []string) iter.Seq2[*etl.Result, error] {
	return func(yield func(*etl.Result, error) bool) {
		for i := range n {
			if !yield(&etl.Result{Record: etl.Row(strconv.Itoa(i), names, row(i))}, nil) {
				return
			}
		}
	}
}

// column profiles one field with n values.
func column(t *testing.T, n int, value func(i int) string) profile.Field {
	t.Helper()
	p, err := profile.Of(table(n, []string{"f"}, func(i int) []string { return []string{value(i)} }))
	if err != nil {
		t.Fatal(err)
	}
	return p.Fields[0]
}

func ExampleOf() {
	rows := [][]string{{"007", "12.50", "4 Mar 2021", ""}, {"112", "3", "2021-03-05", ""}, {"112", "", "03/04/2021", ""}}
	results := func(yield func(*etl.Result, error) bool) { // usually work.Extracted(ctx, "items")
		for i, row := range rows {
			if !yield(&etl.Result{Record: etl.Row(strconv.Itoa(i), []string{"code", "price", "added", "fax"}, row)}, nil) {
				return
			}
		}
	}
	p, err := profile.Of(results)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, f := range p.Fields {
		fmt.Printf("%s: %v, in %d of %d, %d distinct, rare: %t\n", f.Name, f.Kind, f.Used, p.Records, f.Distinct, f.Rare)
	}
	// Output:
	// code: text, in 3 of 3, 2 distinct, rare: false
	// price: decimal, in 2 of 3, 2 distinct, rare: false
	// added: date, in 3 of 3, 3 distinct, rare: false
	// fax: text, in 0 of 3, 0 distinct, rare: true
}

func TestSmallFieldsAreExact(t *testing.T) {
	long := strings.Repeat("€", 50)
	a, b := &etl.Record{ID: "a"}, &etl.Record{ID: "b"}
	a.SetText("tags", "sea", " ", "sky", long)
	b.Set("size", etl.Integer(7))
	b.SetText("tags", "sky")
	got, err := profile.Of(func(yield func(*etl.Result, error) bool) {
		_ = yield(&etl.Result{Record: a}, nil) && yield(&etl.Result{Record: b, Outcome: etl.Rejected}, nil)
	})
	want := &profile.Profile{Records: 2, Fields: []profile.Field{
		{Name: "tags", Used: 2, MostValues: 3, MinLength: 3, MaxLength: 50, Distinct: 3,
			Commonest: []profile.Count{{Value: "sky", Count: 2}, {Value: "sea", Count: 1}, {Value: long[:99] + "…", Count: 1}}},
		{Name: "size", Used: 1, MostValues: 1, MinLength: 1, MaxLength: 1, Kind: etl.KindInteger, Distinct: 1,
			Commonest: []profile.Count{{Value: "7", Count: 1}}},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestLikelyKind(t *testing.T) {
	for _, tt := range []struct {
		usual, once string
		kind        etl.Kind
		misfits     int
	}{
		{"12", "-3", etl.KindInteger, 0},
		{"12", "n/a", etl.KindInteger, 1},
		{"12", "007", etl.KindText, 0},
		{"12", "+4412345", etl.KindText, 0},
		{"12", "12345678901234567890123", etl.KindText, 0},
		{"12", "0.5", etl.KindDecimal, 0},
		{"12.00", "3.00", etl.KindDecimal, 0},
		{"12,00", "3,00", etl.KindDecimal, 0},
		{"1,234", "1,234,567", etl.KindInteger, 0},
		{"1", "0", etl.KindInteger, 0},
		{"Yes", "0", etl.KindBoolean, 0},
		{"03/04/2021", "4 March 2021", etl.KindDate, 0},
		{"2021-03-04", "31/02/2021", etl.KindDate, 1},
		{"2021-03-04", "2014-01-01 00:00:00-05", etl.KindInstant, 0},
		{"May", "12", etl.KindText, 0},
	} {
		f := column(t, 100, func(i int) string {
			if i == 50 {
				return tt.once
			}
			return tt.usual
		})
		if f.Kind != tt.kind || f.Misfits != tt.misfits {
			t.Errorf("%q with one %q: %v with %d misfits, want %v with %d", tt.usual, tt.once, f.Kind, f.Misfits, tt.kind, tt.misfits)
		}
	}
}

func TestRareIsUnderOnePercent(t *testing.T) {
	for n, want := range map[int]bool{100: false, 101: true} {
		if f := column(t, n, func(i int) string { return "x"[min(i, 1):] }); f.Rare != want {
			t.Errorf("used once in %d: Rare is %t", n, f.Rare)
		}
	}
}

func TestDistinctIsEstimatedPastAThousand(t *testing.T) {
	for _, n := range []int{1000, 1001, 20_000, 50_000, 200_000} {
		f := column(t, 2*n, func(i int) string { return "id-" + strconv.Itoa(i%n) })
		if f.Estimated != (n > 1000) || !f.Estimated && f.Distinct != n || math.Abs(float64(f.Distinct-n)) > 0.03*float64(n) {
			t.Errorf("%d values: Distinct %d, Estimated %t", n, f.Distinct, f.Estimated)
		}
	}
}

func TestCommonValueStandsOutOfManyOthers(t *testing.T) {
	const n = 100_000
	f := column(t, n, func(i int) string {
		if i >= n/2 && i%10 == 0 {
			return "late"
		}
		return strconv.Itoa(i)
	})
	if c := f.Commonest; len(c) != 1 || c[0].Value != "late" || c[0].Count > n/20 || c[0].Count < n/20-n/1000 {
		t.Errorf("Commonest is %v, want only late with about %d", c, n/20)
	}
}

func TestErrors(t *testing.T) {
	broken := errors.New("broken")
	if _, err := profile.Of(func(yield func(*etl.Result, error) bool) { yield(nil, broken) }); !errors.Is(err, broken) {
		t.Errorf("a failed read gave %v", err)
	}
	_, err := profile.Of(func(yield func(*etl.Result, error) bool) {
		for i := range 6000 {
			if !yield(&etl.Result{Record: etl.Row("1", []string{strconv.Itoa(i)}, []string{""})}, nil) {
				return
			}
		}
	})
	if err == nil || !strings.Contains(err.Error(), "more than 5000 fields") {
		t.Errorf("6,000 field names gave %v", err)
	}
}

// BenchmarkRow measures a row of 20 columns, of which 15 never repeat a value.
func BenchmarkRow(b *testing.B) {
	var names []string
	for c := range 20 {
		names = append(names, "field"+strconv.Itoa(c))
	}
	var rows []*etl.Result
	for res, err := range table(5000, names, func(i int) []string {
		row := []string{strconv.Itoa(i), fmt.Sprintf("%d.50", i), fmt.Sprintf("%d-03-04", 1000+i), fmt.Sprintf("%d-03-04T10:00:00Z", 1000+i)}
		for c := len(row); c < 15; c++ {
			row = append(row, fmt.Sprintf("some text %d", i))
		}
		return append(row, "yes", "", "Item", strconv.Itoa(i%50), "ea")
	}) {
		if err != nil {
			b.Fatal(err)
		}
		rows = append(rows, res)
	}
	b.ReportAllocs()
	_, err := profile.Of(func(yield func(*etl.Result, error) bool) {
		for i := 0; b.Loop(); i++ {
			if !yield(rows[i%len(rows)], nil) {
				return
			}
		}
	})
	if err != nil {
		b.Fatal(err)
	}
}
