package etl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/sidecar"
)

// needTitle is a rule that trims titles, and rejects a record without one.
func needTitle(_ context.Context, r *etl.Record) error {
	title := strings.TrimSpace(r.Get("title"))
	if title == "" {
		return errors.New("title: is empty")
	}
	r.SetText("title", title)
	return nil
}

// photos writes sidecars to a folder for three records, of which one is rejected.
func photos(target string) etl.Entity {
	return etl.Entity{
		Name: "photos",
		Source: etltest.Source(
			etltest.Record("1", "title", " Dawn"),
			etltest.Record("2", "title", "Dusk"),
			etltest.Record("3", "title", ""),
		),
		Rules: []etl.Rule{etl.Func("need title", needTitle)},
		Sink:  connector.Sink{Store: connector.Dir(target), Sidecar: sidecar.Punnet{}},
	}
}

// migrated runs one entity in a temporary folder, which done removes.
func migrated(entity func(target string) etl.Entity) (w *etl.Work, done func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	m := &etl.Migration{Name: "example", Entities: []etl.Entity{entity(filepath.Join(dir, "target"))}}
	if w, err = etl.Open(filepath.Join(dir, "work"), m, etl.Options{}); err != nil {
		log.Fatal(err)
	}
	if err := w.Run(context.Background(), etl.RunOptions{}); err != nil {
		log.Fatal(err)
	}
	return w, func() {
		if err := errors.Join(w.Close(), os.RemoveAll(dir)); err != nil {
			log.Fatal(err)
		}
	}
}

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	m := &etl.Migration{Name: "archive", Entities: []etl.Entity{{
		Name:    "photos",
		Source:  etltest.Source(etltest.Record("1", "title", "Dawn")),
		Exports: []etl.Exporter{csvfile.Export{Store: connector.Dir(dir), Key: "photos.csv", IDColumn: "id"}},
	}}}
	w, err := etl.Open(filepath.Join(dir, "work"), m, etl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	if err := w.Run(context.Background(), etl.RunOptions{}); err != nil {
		log.Fatal(err)
	}

	export, err := os.ReadFile(filepath.Join(dir, "photos.csv"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", export)
	// Output:
	// id,title
	// 1,Dawn
}

// A rule edits a record, excludes it, or rejects it with any other error.
func ExampleFunc() {
	credit := etl.Func("credit", func(_ context.Context, r *etl.Record) error {
		switch owner := r.Get("owner"); owner {
		case "":
			return errors.New("owner: is empty")
		case "agency":
			return etl.Exclude("the licence has ended")
		default:
			r.SetText("credit", "© "+owner)
			return nil
		}
	})

	results, err := etltest.Try(context.Background(), etl.Entity{
		Name:   "photos",
		Source: etltest.Source(etltest.Record("1", "owner", "Acme"), etltest.Record("2", "owner", "agency"), etltest.Record("3")),
		Rules:  []etl.Rule{credit},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(results)
	// Output:
	// 1 planned
	//   owner: "Acme"
	//   credit: "© Acme"
	// 2 excluded by credit: the licence has ended
	// 3 rejected by credit: owner: is empty
}

func ExampleSourceFunc() {
	legacy := []struct{ id, title string }{{"007", "Dawn"}, {"008", "Dusk"}}
	source := etl.SourceFunc(func(_ context.Context, emit func(*etl.Record) error) error {
		for _, photo := range legacy {
			r := &etl.Record{ID: photo.id}
			r.SetText("title", photo.title)
			if err := emit(r); err != nil {
				return err
			}
		}
		return nil
	})

	for r, err := range source.Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.ID, r.Get("title"))
	}
	// Output:
	// 007 Dawn
	// 008 Dusk
}

// The engine asks for a page again after a transient error.
func ExamplePageFunc() {
	busy := true
	source := etl.PageFunc(func(_ context.Context, cursor string) ([]*etl.Record, string, error) {
		fmt.Printf("page %q\n", cursor)
		switch {
		case cursor == "":
			return []*etl.Record{{ID: "1"}, {ID: "2"}}, "after-2", nil
		case busy:
			busy = false
			return nil, "", etl.Transient(errors.New("the server is restarting"))
		default:
			return []*etl.Record{{ID: "3"}}, "", nil
		}
	})

	results, err := etltest.Try(context.Background(), etl.Entity{Name: "photos", Source: source})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(results.Records), "records")
	// Output:
	// page ""
	// page "after-2"
	// page "after-2"
	// 3 records
}

// A record with a ref is written after the one that it names, and gets the ID
// that the target generated for that.
func ExampleSinkFunc() {
	var serial atomic.Int64 // a sink is called concurrently
	sink := etl.SinkFunc{Target: "dam:folders", Func: func(_ context.Context, item *etl.Item) (etl.Receipt, error) {
		id := fmt.Sprint("F", serial.Add(1))
		fmt.Printf("%s is %s, with the parent %q\n", item.Get("name"), id, item.Ref("parent").ID)
		return etl.Receipt{ID: id}, nil
	}}
	logos, brand := etltest.Record("8", "name", "Logos"), etltest.Record("9", "name", "Brand")
	logos.Refs = []etl.Ref{{Name: "parent", Entity: "folders", ID: "9"}}

	_, done := migrated(func(string) etl.Entity {
		return etl.Entity{Name: "folders", Source: etltest.Source(logos, brand), Sink: sink}
	})
	defer done()
	// Output:
	// Brand is F1, with the parent ""
	// Logos is F2, with the parent "F1"
}

func ExampleWork_Status() {
	w, done := migrated(photos)
	defer done()

	status, err := w.Status(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range status.Entities {
		fmt.Printf("%s: %d extracted, %d loaded, %d rejected\n", e.Name, e.Extracted, e.Loaded, e.Rejected)
	}
	fmt.Printf("%s; next: %s\n", status.Verdict, status.Next)
	// Output:
	// photos: 3 extracted, 2 loaded, 1 rejected
	// incomplete; next: mend
}

func ExampleWork_Explain() {
	w, done := migrated(photos)
	defer done()

	stories, err := w.Explain(context.Background(), "1.xml") // or the ID, "1"
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range stories[0].Transformed.Changes() {
		fmt.Printf("%s changed %s from %q to %q\n", change.Rule, change.Field, change.Old, change.New)
	}
	for _, event := range stories[0].Events {
		fmt.Println(event.Kind)
	}
	// Output:
	// need title changed title from [" Dawn"] to ["Dawn"]
	// intent
	// loaded
}

func ExampleWork_Waive() {
	ctx := context.Background()
	w, done := migrated(photos)
	defer done()

	var waivers []etl.Waiver
	for problem, err := range w.Problems(ctx, "photos") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(problem.ID, problem.Outcome, problem.Reason)
		waivers = append(waivers, etl.Waiver{Token: problem.Token, Approver: "Head of archive", Reason: "a test upload"})
	}
	if _, err := w.Waive(ctx, waivers); err != nil {
		log.Fatal(err)
	}
	status, err := w.Status(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.Verdict)
	// Output:
	// 3 rejected title: is empty
	// complete, with 1 exception
}

func ExampleWork_Rollback() {
	w, done := migrated(photos)
	defer done()

	removals, err := w.Rollback(context.Background(), etl.RemoveOptions{
		Apply: true, // without it, Rollback only lists
		Each:  func(r etl.Removal) { fmt.Println(r.Key, "removed:", r.Removed) },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(removals.Removed, "in all")
	// Unordered output:
	// 1.xml removed: true
	// 2.xml removed: true
	// 2 in all
}
