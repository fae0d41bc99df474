package sqldb_test

import (
	"context"
	"fmt"
	"log"

	"github.com/waybill/waybill/connector/sqldb"
	"github.com/waybill/waybill/etl"
)

func ExampleSink() {
	db, err := sqldb.Open(":memory:")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	sink := sqldb.Sink{
		DB: db, Table: "book", ID: "id", Key: []string{"isbn"},
		Columns: []string{"isbn", "title"},
		Children: []sqldb.Child{{
			Table: "book_subject", Parent: "book_id",
			Columns: []string{"subject"}, From: map[string]string{"subject": "keywords"},
		}},
		Create: `CREATE TABLE book (id INTEGER PRIMARY KEY, isbn TEXT UNIQUE, title TEXT);
			CREATE TABLE book_subject (book_id INTEGER REFERENCES book, subject TEXT, UNIQUE (book_id, subject))`,
	}

	// As an entity's Sink, it gets its items from the engine.
	r := etl.Row("17", []string{"isbn", "title"}, []string{"0-00", "Tides"})
	r.SetText("keywords", "sea", "moon")
	receipt, err := sink.Write(context.Background(), &etl.Item{Record: r})
	if err != nil {
		log.Fatal(err)
	}
	var subjects int
	err = db.QueryRow("SELECT count(*) FROM book_subject WHERE book_id = ?", receipt.ID).Scan(&subjects)
	fmt.Println(receipt.ID, subjects, err)
	// Output: 1 2 <nil>
}

func ExampleSource() {
	db, err := sqldb.Open(":memory:")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("CREATE TABLE book (id INTEGER, issued DATE, note TEXT); INSERT INTO book VALUES (17, '2021-03-04', NULL)"); err != nil {
		log.Fatal(err)
	}

	source := sqldb.Source{DB: db.DB, Query: "SELECT * FROM book ORDER BY id", ID: "id"}
	for r, err := range source.Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.ID, r.Values("issued")[0].Kind(), r.Values("note"))
	}
	// Output: 17 date []
}
