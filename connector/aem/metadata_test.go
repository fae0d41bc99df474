package aem_test

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/aem"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
)

// export runs an exporter as if the records had been loaded.
func export(exporter etl.Exporter, records ...*etl.Record) ([]byte, error) {
	rows := etl.Rows{Loaded: func(yield func(*etl.Result, error) bool) {
		for _, r := range records {
			if !yield(&etl.Result{Record: r, Outcome: etl.Planned}, nil) {
				return
			}
		}
	}}
	var file bytes.Buffer
	err := exporter.Export(context.Background(), &file, rows)
	return file.Bytes(), err
}

func at(r *etl.Record, path ...string) *etl.Record {
	r.Path = path
	return r
}

func TestMetadataSpellsEachType(t *testing.T) {
	when := time.Date(2021, 3, 4, 5, 6, 7, 89e6, time.FixedZone("", 2*3600))
	full := at(etltest.Record("007", "title", "=1+1, \"a|b\"\n東京", "words", "x", "words", "", "words", "y"), "a", "b c.png")
	full.Set("when", etl.Instant(when), etl.Date(when))
	full.Set("n", etl.Integer(-5))
	full.Set("ok", etl.Boolean(true))
	got, err := export(aem.Metadata{Root: "/content/dam/old/", Properties: []aem.Property{
		{Name: "dc:title", From: "title"}, {Name: "words", Multiple: true}, {Name: "when", Type: aem.Date, Multiple: true},
		{Name: "n", Type: aem.Long}, {Name: "x", From: "n", Type: aem.Double}, {Name: "ok", Type: aem.Boolean},
	}}, full, at(etltest.Record("8", "when", ""), "e.png"))
	want := `assetPath,legacyId{{String}},dc:title{{String}},words{{String: multi }},when{{Date: multi }},n{{Long}},x{{Double}},ok{{Boolean}}
/content/dam/old/a/b c.png,007,"=1+1, ""a|b""
東京",x|y,2021-03-04T05:06:07.089+02:00|2021-03-04T00:00:00.000+00:00,-5,-5,true
/content/dam/old/e.png,8,,,,,,
`
	if diff := cmp.Diff(want, string(got)); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestMetadataRejectsDuringTransform(t *testing.T) {
	for want, r := range map[string]*etl.Record{
		`words: "a|b" holds a "|"`:              at(etltest.Record("1", "words", "a|b"), "a.png"),
		"title: has several values":             at(etltest.Record("1", "title", "a", "title", "b"), "a.png"),
		"convert it with transform.Parse":       at(etltest.Record("1", "when", "2021-03-04"), "a.png"),
		`would rename the folder "Upper"`:       at(etltest.Record("1"), "Upper", "a.png"),
		`would rename the file "100%.png"`:      at(etltest.Record("1"), "100%.png"),
		"would lie in /content/dam/content/dam": at(etltest.Record("1"), "content", "dam", "a.png"),
		"has no path; a rule must give it ":     etltest.Record("1"),
	} {
		got := etltest.Transform(t, etl.Entity{Name: "assets", Source: etltest.Source(r), Exports: []etl.Exporter{
			aem.Metadata{Store: connector.Dir(t.TempDir()), Key: "metadata.csv", Properties: []aem.Property{
				{Name: "title"}, {Name: "words", Multiple: true}, {Name: "when", Type: aem.Date},
			}},
		}}).Records[0]
		if got.Outcome != etl.Rejected || !strings.Contains(got.Reason, want) {
			t.Errorf("got %s %q, want %q", got.Outcome, got.Reason, want)
		}
	}
}

func TestWrongSettingsOfMetadataStopTransform(t *testing.T) {
	for want, m := range map[string]aem.Metadata{
		"is not in /content/dam":         {Root: "/content/damage"},
		"is not the name of a property":  {Properties: []aem.Property{{Name: "title{{String}}"}}},
		"a column title already":         {Properties: []aem.Property{{Name: "title"}, {Name: "title"}}},
		"the unknown type":               {Properties: []aem.Property{{Name: "title", Type: "Text"}}},
		`no asset has the field "label"`: {Properties: []aem.Property{{Name: "title", From: "label"}}},
	} {
		m.Store, m.Key = connector.Dir(t.TempDir()), "metadata.csv"
		assets := etl.Entity{Name: "assets", Source: etltest.Source(at(etltest.Record("1", "title", "a"), "a.png")), Exports: []etl.Exporter{m}}
		if _, err := etltest.Try(t.Context(), assets); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMetadataConforms(t *testing.T) {
	t.Parallel()
	connectortest.Exporter(t, aem.Metadata{Store: connector.Dir(t.TempDir()), Key: "metadata.csv", Properties: []aem.Property{{Name: "title"}}})
}
