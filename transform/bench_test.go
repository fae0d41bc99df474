package transform_test

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"strconv"
	"testing"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/transform"
)

// BenchmarkRule measures each rule on a row of 20 fields. "none" is the cost of the row.
func BenchmarkRule(b *testing.B) {
	names, texts := []string{"kind", "words", "price", "created"}, []string{"Abc", "sea sky sand", "1234.50", "2021-03-04 10:20:30"}
	for i := len(names); i < 20; i++ {
		names, texts = append(names, "field"+strconv.Itoa(i)), append(texts, "some text")
	}
	for _, tt := range []struct {
		name string
		rule etl.Preparer
	}{
		{"none", etl.TransformerFunc(func(context.Context, *etl.Record) error { return nil })},
		{"Tidy", transform.Tidy()},
		{"ExcludeIf", transform.ExcludeIf("field12", "expired")},
		{"Map", transform.Map("kind", map[string]string{"abc": "Item"}).Else("Other")},
		{"Split", transform.Split("words", " ")},
		{"Upper", transform.Upper("field12")},
		{"Format", transform.Format("path", "/content/dam/{field12}/{.ID}.jpg")},
		{"Keep", transform.Keep("kind", "words", "field12")},
		{"Drop", transform.Drop("field12")},
		{"Rename", transform.Rename("field12", "title")},
		{"Copy", transform.Copy("field12", "title")},
		{"Default", transform.Default("unit", "ea")},
		{"Lower", transform.Lower("kind")},
		{"Replace", transform.Replace("field12", "^some ", "")},
		{"SetPath", transform.SetPath("{kind}/{.ID}.xml")},
		{"ParseDecimal", transform.Parse{Field: "price", Kind: etl.KindDecimal}},
		{"ParseInstant", transform.Parse{Field: "created", Kind: etl.KindInstant}},
		{"Schema", transform.Schema{Fields: []transform.Field{{Name: "kind", Required: true}, {Name: "price", Kind: etl.KindDecimal}}}},
	} {
		b.Run(tt.name, func(b *testing.B) {
			step, err := tt.rule.Prepare(b.Context(), generated(0))
			b.ReportAllocs()
			for b.Loop() && err == nil {
				err = step.Transform(b.Context(), etl.Row("1", names, texts))
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

// BenchmarkAcross takes 10,000 records through the engine, with each rule that reads a whole entity.
func BenchmarkAcross(b *testing.B) {
	var rows, files []*etl.Record
	for i := range 10_000 {
		id := strconv.Itoa(i)
		row, file := record(id, "key="+id), record(id, "label=file "+id, "row="+id)
		row.Path = etl.Path{fmt.Sprintf("IMG_%d.jpg", i-i%10/9)}
		file.Contents = []etl.Content{{Store: "s3://legacy", Key: id + ".jpg", Size: 16384}}
		rows, files = append(rows, row), append(files, file)
	}
	for _, tt := range []struct {
		name string
		rule etl.Preparer
	}{
		{"MapFrom", transform.MapFrom("key", "files", "label")},
		{"Lookup", transform.Lookup{From: "files", Key: "key", Take: []string{"label"}}},
		{"Join", transform.Join{From: "files", On: "row", Take: []string{"label"}}},
		{"Attach", transform.Attach{From: "files", Key: "key"}},
		{"Unique", transform.Unique{}},
	} {
		b.Run(tt.name, func(b *testing.B) {
			m := &etl.Migration{Name: "bench", Entities: []etl.Entity{entity("files", files), entity("rows", rows, tt.rule)}}
			w := etltest.Open(b, m)
			err := w.Extract(b.Context())
			for err == nil && b.Loop() {
				err = w.Transform(b.Context())
			}
			if err != nil {
				b.Fatal(err)
			}
			if status, err := w.Status(b.Context()); err != nil || status.Entities[1].Rejected > 0 {
				b.Fatalf("%+v, %v", status, err)
			}
		})
	}
}

// generated is a scope in which every entity has this many files, one in ten with a clash.
type generated int

func (generated) Entity() string { return "e" }

func (n generated) Records(context.Context, string) iter.Seq2[*etl.Result, error] {
	return func(yield func(*etl.Result, error) bool) {
		for i := range int(n) {
			path := etl.Path{"photos", strconv.Itoa(i / 1000), fmt.Sprintf("IMG_%07d.jpg", i-i%10/9)}
			id := fmt.Sprintf("photos/%d/IMG_%07d.jpg", i/1000, i)
			content := etl.Content{Store: "s3://legacy", Key: "binaries/" + id, Size: 16384, Version: "5d41402abc4b2a76b9719d911017c592"}
			if !yield(&etl.Result{Record: &etl.Record{ID: id, Path: path, Contents: []etl.Content{content}}, Outcome: etl.Planned}, nil) {
				return
			}
		}
	}
}

// BenchmarkMillion measures the time to prepare a rule, and the memory that it then keeps.
func BenchmarkMillion(b *testing.B) {
	const n = 1_000_000
	for name, rule := range map[string]etl.Preparer{"Attach": transform.Attach{From: "files"}, "Unique": transform.Unique{}} {
		b.Run(name, func(b *testing.B) {
			var step etl.Transformer
			for b.Loop() {
				var err error
				if step, err = rule.Prepare(b.Context(), generated(n)); err != nil {
					b.Fatal(err)
				}
			}
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			runtime.KeepAlive(step)
			b.ReportMetric(float64(m.HeapAlloc)/n, "kept-B/record")
		})
	}
}
