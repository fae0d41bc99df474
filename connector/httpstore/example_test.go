package httpstore_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/httpstore"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/transform"
)

func ExampleNew() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, r.URL, "with key", r.Header.Get("X-Api-Key"))
	}))
	defer server.Close()

	web := httpstore.New(httpstore.Config{Base: server.URL + "/assets", Header: http.Header{"X-Api-Key": {"k1"}}})
	file, err := etl.OpenFile(context.Background(), web, "takes/take #2.mov")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if _, err := io.Copy(os.Stdout, file); err != nil {
		log.Fatal(err)
	}
	// Output: /assets/takes/take%20%232.mov with key k1
}

func ExampleStore_Links() {
	export := connector.FS("export", fstest.MapFS{
		"assets.csv": {Data: []byte("id,url\n7,https://eu.cdn.example/a.jpg?sig=c2VjcmV0\n")},
	})

	web := httpstore.New(httpstore.Config{Base: "https://dam.example", Hosts: []string{"*.cdn.example"}})
	assets := etl.Entity{
		Name:   "assets",
		Source: web.Links(csvfile.Source{Store: export, Key: "assets.csv", ID: "id"}, "url"),
		Rules:  []etl.Rule{etl.Named("binary", transform.Attach{Store: web, Key: "url"})},
	}

	for record, err := range assets.Source.Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(record.Get("url"))
	}
	// Output: 999166e5201ac5cccab57b5042cf1fce@https://eu.cdn.example/a.jpg
}
