package transform_test

import (
	"context"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/transform"
)

// parse runs p on a field with one text.
func parse(p transform.Parse, text string) (string, error) {
	p.Field = "f"
	step, err := p.Prepare(context.Background(), generated(0))
	if err != nil {
		return "", err
	}
	r := etl.Row("1", []string{"f"}, []string{text})
	if err := step.Transform(context.Background(), r); err != nil {
		return "", err
	}
	for _, v := range r.Values("f") {
		if v.Kind() != p.Kind {
			return "", fmt.Errorf("%q is of kind %v", v, v.Kind())
		}
	}
	return r.Get("f"), nil
}

// spellings checks texts against their values, or after "!" a part of their error.
func spellings(t *testing.T, p transform.Parse, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		got, err := parse(p, text)
		if part, refused := strings.CutPrefix(want, "!"); refused && (err == nil || !strings.Contains(err.Error(), part)) || !refused && (err != nil || got != want) {
			t.Errorf("%+v on %.50q: got %q, %v; want %q", p, text, got, err, want)
		}
	}
}

func TestParseIntegers(t *testing.T) {
	spellings(t, transform.Parse{Kind: etl.KindInteger}, map[string]string{
		"": "", " \u00a0": "", "010": "10", "08": "8", " +7 ": "7", "-0": "0", "12.0": "12", "12,00": "12",
		"1,234,567": "1234567", "1.234.567": "1234567", "1 234": "1234", "1’234": "1234", "12,34,567": "1234567",
		"1.200E+03": "1200", "1e6": "1000000", "１２": "12", "−5": "-5", "(5)": "-5", "5-": "-5",
		"-9223372036854775808": "-9223372036854775808", "9223372036854775808": "!64-bit",
		"1.9": "!not a whole number", "1,234": "!set Decimal", "1.234": "!set Decimal", "12.000": "!set Decimal",
		"9.91214E+15": "!lost digits", "0x10": "!not a number", "1_000": "!not a number", "--5": "!not a number",
		"(-5)": "!not a number", "12 34": "!not a number", "1,23,4": "!not a number",
	})
}

func TestParseDecimals(t *testing.T) {
	spellings(t, transform.Parse{Kind: etl.KindDecimal}, map[string]string{
		"12": "12", "12.50": "12.50", "12,50": "12.50", ".5": "0.5", "5.": "5", "0,125": "0.125", "1234,567": "1234.567",
		"1,234.5": "1234.5", "1.234,5": "1234.5", "1\u202f234,5": "1234.5", "(1,234.50)": "-1234.50", "-0.00": "0.00",
		"1.250E+01": "12.50", "1,5e-3": "0.0015", "1,234E+03": "1234", "0E-2": "0.00",
		"0.1000000000000000055511151231257827": "0.1000000000000000055511151231257827",
		"1,234":                                "!set Decimal", "1e401": "!exponent", "1e-99999999999999999999": "!exponent",
		"NaN": "!not a number", "inf": "!not a number", "#DIV/0!": "!not a number", "about 5": "!not a number",
		"$5": "!not a number", "5%": "!not a number", "1.2.3": "!not a number", ".": "!not a number", "1e": "!not a number",
		strings.Repeat("9", 1001): "!longer than",
	})
	spellings(t, transform.Parse{Kind: etl.KindDecimal, Decimal: ','}, map[string]string{"1,234": "1.234", "1.234": "1234", "12.5": "!Decimal sets"})
	spellings(t, transform.Parse{Kind: etl.KindDecimal, Decimal: '.'}, map[string]string{"1,234": "1234", "1.234": "1.234", "12,5": "!Decimal sets"})
}

func TestParseBooleans(t *testing.T) {
	spellings(t, transform.Parse{Kind: etl.KindBoolean}, map[string]string{
		"TRUE": "true", " y": "true", "1": "true", "No": "false", "off": "false", "0": "false", "2": "!Map",
	})
}

func TestParseDates(t *testing.T) {
	date := transform.Parse{Kind: etl.KindDate}
	for _, text := range []string{
		"2021-03-14", "2021/3/14", "2021.03.14", "20210314", "14/03/2021", "3/14/2021", "14.03.2021", "14. 3. 2021", "14-Mar-2021",
		"14 march 2021", "14MAR2021", "March 14, 2021", "Mar. 14th 2021", "14th of March, 2021", "Sunday, 14 March 2021", "2021-Mar-14",
		"2021-03-14 00:00:00", "2021-03-14T23:30:00-05:00", "2021-03-14 00:30 +0100", "２０２１／０３／１４",
	} {
		spellings(t, date, map[string]string{text: "2021-03-14"})
	}
	spellings(t, date, map[string]string{
		"03/03/2021": "2021-03-03", "29 Feb 2024": "2024-02-29", "4 Sept 1666": "1666-09-04",
		"03/04/2021": "!set Order", "03.04.2021": "!set Order", "14/03/21": "!set Layout", "4-Mar-21": "!set Layout",
		"44259": "!set Epoch", "44259.5": "!set Epoch", "2021": "!set Epoch", "01022021": "!set Epoch",
		"31/02/2021": "!not a day", "2021-02-29": "!not a day", "2021-14-03": "!not a day", "0000-00-00": "!not a day",
		"Monday 14 March 2021": "!day of the week", "March 2021": "!not a date", "2021-03": "!not a date", "10:30:2021": "!not a date",
		"soon": "!not a date", "2021-03-14 or so": "!not a date", "2021-03-14 25:00": "!not a date", "2021-03-14 10:00 maybe": "!not a date",
	})
	date.Order = transform.DayFirst
	spellings(t, date, map[string]string{"03/04/2021": "2021-04-03", "2021-03-04": "2021-03-04", "03/14/2021": "!Order that is set"})
	date.Order = transform.MonthFirst
	spellings(t, date, map[string]string{"03/04/2021": "2021-03-04", "3 Apr 2021": "2021-04-03", "14/03/2021": "!Order that is set"})
	spellings(t, transform.Parse{Kind: etl.KindDate, Layout: "02/01/06"}, map[string]string{"03/04/21": "2021-04-03", "2021-03-04": "2021-03-04"})
}

func TestParseInstants(t *testing.T) {
	spellings(t, transform.Parse{Kind: etl.KindInstant}, map[string]string{
		"2014-01-01":                      "2014-01-01T00:00:00Z",
		"2014-01-01 00:00:00-05":          "2014-01-01T00:00:00-05:00",
		"2014-01-01T10:20:30.120+0530":    "2014-01-01T10:20:30.12+05:30",
		"2014-01-01t10:20:30+00:00":       "2014-01-01T10:20:30Z",
		"20140101T102030Z":                "2014-01-01T10:20:30Z",
		"20140101102030":                  "2014-01-01T10:20:30Z",
		"2014:01:01 10:20:30":             "2014-01-01T10:20:30Z",
		"1/31/2014 12:05 AM":              "2014-01-31T00:05:00Z",
		"Jan 31, 2014 at 3pm":             "2014-01-31T15:00:00Z",
		"31 Jan 2014 10:20:30":            "2014-01-31T10:20:30Z",
		"Fri, 31 Jan 2014 10:20:30 GMT":   "2014-01-31T10:20:30Z",
		"Fri Jan 31 10:20:30 UTC 2014":    "2014-01-31T10:20:30Z",
		"Fri Jan  3 10:20:30 2014":        "2014-01-03T10:20:30Z",
		"31/Jan/2014:10:20:30 -0700":      "2014-01-31T10:20:30-07:00",
		"2014-01-31 10:20:30 +0100 CET":   "2014-01-31T10:20:30+01:00",
		"2014-01-31 10:20 CST":            "!set Zone",
		"2014-01-31 10:20+25":             "!not a date",
		"2014-01-31 13:00 pm":             "!not a date",
		"2014-01-31 10":                   "!not a date",
		"2014-01-31 10:20:30.12345678912": "!not a date",
		"9999-12-31T23:00:00-05:00":       "!outside the years",
	})
}

func TestParseInAZone(t *testing.T) {
	zone := func(name string) *time.Location {
		z, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		return z
	}
	spellings(t, transform.Parse{Kind: etl.KindInstant, Zone: zone("America/New_York"), Layout: "06-01-02 15h MST"}, map[string]string{
		"2021-07-01":           "2021-07-01T00:00:00-04:00",
		"2021-01-01 12:00Z":    "2021-01-01T12:00:00Z",
		"2021-03-14 02:30":     "!skipped",
		"2021-11-07 01:30":     "!twice",
		"2021-11-07 01:30 EST": "2021-11-07T01:30:00-05:00",
		"2021-11-07 01:30 PST": "!set Zone",
		"21-07-01 09h EDT":     "2021-07-01T09:00:00-04:00",
		"21-07-01 09h CET":     "!set Zone",
	})
	spellings(t, transform.Parse{Kind: etl.KindInstant, Zone: zone("America/Sao_Paulo")}, map[string]string{"2018-11-04": "2018-11-04T01:00:00-02:00"})
	spellings(t, transform.Parse{Kind: etl.KindDate, Zone: zone("Asia/Tokyo")}, map[string]string{"2021-03-04T20:00:00Z": "2021-03-05"})
}

func TestParseCountsFromAnEpoch(t *testing.T) {
	for epoch, cases := range map[transform.Epoch]map[string]string{
		transform.Excel1900: {
			"44259": "2021-03-04T00:00:00Z", "44259.4309027778": "2021-03-04T10:20:30Z", "44259,5": "2021-03-04T12:00:00Z",
			"44259.375": "2021-03-04T09:00:00Z", "2021-03-04": "2021-03-04T00:00:00Z", "14.03.2021": "2021-03-14T00:00:00Z",
			"60": "!before March 1900", "99999999": "!outside the years",
		},
		transform.Excel1904:   {"42797": "2021-03-04T00:00:00Z", "-1": "!outside the years"},
		transform.UnixSeconds: {"1614853230.5": "2021-03-04T10:20:30.5Z", "-1": "1969-12-31T23:59:59Z", "1614853230500": "!outside the years"},
		transform.UnixMillis: {
			"1614853230500": "2021-03-04T10:20:30.5Z", "1e300": "!outside the years",
			"1614853230": "!set Epoch to UnixSeconds", "1209600000": "1970-01-15T00:00:00Z", "0": "1970-01-01T00:00:00Z",
		},
	} {
		spellings(t, transform.Parse{Kind: etl.KindInstant, Epoch: epoch}, cases)
	}
}

func TestParseKeepsEveryDigitOfAnySpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := rapid.StringMatching(`[1-9][0-9]{0,24}`).Draw(t, "whole")
		fraction := rapid.StringMatching(`([0-9]{1,6})?`).Draw(t, "fraction")
		marks := rapid.SampledFrom([]string{".", ",", ".,", ",.", ", ", ".'"}).Draw(t, "decimal and thousands marks")
		text, want := whole, whole
		for i := len(whole) - 3; i > 0; i -= 3 {
			text = text[:i] + marks[1:] + text[i:]
		}
		if fraction != "" {
			text, want = text+marks[:1]+fraction, want+"."+fraction
		}
		if got, err := parse(transform.Parse{Kind: etl.KindDecimal, Decimal: rune(marks[0])}, text); got != want {
			t.Fatalf("%q with Decimal set: got %q, %v", text, got, err)
		}
		// Without the setting, a refusal is right too.
		got, err := parse(transform.Parse{Kind: etl.KindDecimal}, text)
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), "set Decimal") {
			t.Fatalf("%q: got %q, %v", text, got, err)
		}
	})
}

func TestParseNeverMisreadsADate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		when := time.Unix(rapid.Int64Range(-5e9, 5e9).Draw(t, "time"), 0).UTC()
		day := rapid.SampledFrom([]string{"2006-01-02", "2006/1/2", "02/01/2006", "1/2/2006", "2.1.2006", "2 Jan 2006", "Monday, January 2, 2006"}).Draw(t, "day")
		clock := rapid.SampledFrom([]string{" 15:04:05", "T15:04:05Z07:00", " 3:04:05 PM", " 15:04:05.000 -0700"}).Draw(t, "clock")
		text := when.Format(day + clock)
		got, err := parse(transform.Parse{Kind: etl.KindInstant}, text)
		twoWays := strings.HasSuffix(day, "/2006") || strings.HasSuffix(day, ".2006")
		if twoWays && when.Day() <= 12 && when.Day() != int(when.Month()) {
			if err == nil || !strings.Contains(err.Error(), "set Order") {
				t.Fatalf("%q was guessed: %q, %v", text, got, err)
			}
		} else if got != when.Format(time.RFC3339) {
			t.Fatalf("%q: got %q, %v", text, got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"(1,234.50)", "-1.5e-3", "44259.5", "yes", "Fri Jan 31 10:20:30 UTC 2014", "14th of March, 2021 at 3 p.m.", "20140101T102030+0530"} {
		for kind := range uint8(6) {
			f.Add(text, kind, kind*7)
		}
	}
	f.Fuzz(func(t *testing.T, text string, kind, settings uint8) {
		p := transform.Parse{
			Kind: etl.Kind(kind % 6), Decimal: []rune{0, '.', ','}[settings%3],
			Order: transform.Order(settings / 3 % 3), Epoch: transform.Epoch(settings / 9 % 5),
		}
		got, err := parse(p, text)
		if err != nil {
			return
		}
		if again, err := parse(transform.Parse{Kind: p.Kind, Decimal: '.'}, got); again != got {
			t.Fatalf("%q gave %q, which reads as %q, %v", text, got, again, err)
		}
		if p.Kind != etl.KindDecimal && p.Kind != etl.KindInteger || p.Decimal == ',' || strings.Trim(text, "0123456789.eE+-") != "" {
			return
		}
		if want, ok := new(big.Rat).SetString(text); ok {
			if have, _ := new(big.Rat).SetString(got); have.Cmp(want) != 0 {
				t.Fatalf("%q gave %q", text, got)
			}
		}
	})
}
