package s3store_test

import (
	"fmt"
	"log"

	"github.com/waybill/waybill/connector/s3store"
)

func ExampleNew() {
	dam := s3store.New(s3store.Config{Bucket: "dam-import", Prefix: "brand/", StorageClass: "STANDARD_IA"})
	fmt.Println(dam.Location())
	// Output: s3://dam-import/brand
}

func ExampleOpen() {
	device, err := s3store.Open("s3://dam-import/brand?endpoint=http://192.0.2.7:8080&plain=true")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(device.Location())
	// Output: s3://dam-import/brand?endpoint=http://192.0.2.7:8080
}
