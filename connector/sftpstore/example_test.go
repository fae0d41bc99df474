package sftpstore_test

import (
	"fmt"
	"log"

	"github.com/waybill/waybill/connector/sftpstore"
)

func ExampleNew() {
	legacy := sftpstore.New(sftpstore.Config{Host: "legacy.example", User: "export", Dir: "/srv/assets", Identity: "~/.ssh/id_ed25519"})
	defer legacy.Close()
	fmt.Println(legacy.Location())
	// Output: sftp://export@legacy.example/srv/assets
}

func ExampleOpen() {
	legacy, err := sftpstore.Open("sftp://export@legacy.example:2222/~/outbox/?identity=export.key&connections=1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(legacy.Location())
	// Output: sftp://export@legacy.example:2222/~/outbox
}
