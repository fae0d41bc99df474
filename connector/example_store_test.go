package connector_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
)

func ExampleFiles() {
	export := connector.FS("export", fstest.MapFS{
		"binaries/1001":      {Data: []byte("%PDF-1.7")},
		"binaries/logos/old": {Data: []byte("GIF89a")},
		"metadata.csv":       {},
	})
	source := connector.Files{Store: export, Prefix: "binaries/", Sniff: true, Hash: true}
	for r, err := range source.Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s bytes, %s, %.8s\n", r.ID, r.Get("size"), r.Get("media_type"), r.Get("sha256"))
	}
	// Output:
	// 1001: 8 bytes, application/pdf, 86edbaa2
	// logos/old: 6 bytes, image/gif, 610f5ae4
}

func ExampleFS() {
	sample := connector.FS("sample", fstest.MapFS{"notes.txt": {Data: []byte("hello")}}) // or an embed.FS
	file, err := etl.OpenFile(context.Background(), sample, "notes.txt")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if _, err := io.Copy(os.Stdout, file); err != nil {
		log.Fatal(err)
	}
	// Output: hello
}

func ExampleDir() {
	fmt.Println(connector.Dir("export").Location() == connector.Dir("./export/").Location())
	fmt.Println(connector.Dir("export").Traits().CheckKey("../up.txt"))
	// Output:
	// true
	// a file or folder cannot be named ".."
}

func ExampleFile() {
	store, key := connector.File("export/assets.csv")
	fmt.Println(store, key)
	// Output: export/ assets.csv
}

func ExampleOpen() {
	_, err := connector.Open("s3://dam-import/2024") // pass s3store.Open to accept this
	fmt.Println(err)
	// Output: unsupported operation: this program cannot open s3:// locations; it must pass s3store.Open
}
