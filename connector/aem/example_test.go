package aem_test

import (
	"context"
	"fmt"
	"log"

	"github.com/waybill/waybill/connector/aem"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
)

func ExampleFolderName() {
	fmt.Println(aem.FolderName("Größe Q1/Q2"))
	// Output: größe-q1-q2
}

func ExampleTagID() {
	fmt.Println(aem.TagID(etl.Path{aem.TagName("Products"), aem.TagName("Tea, loose"), aem.TagName("Grüner Tee")}))
	// Output: products:tea-loose/gruner-tee
}

func ExampleFileNames() {
	results, err := etltest.Try(context.Background(), etl.Entity{
		Name: "assets",
		Source: etl.WithStores(etltest.Source(
			asset("9", "application/pdf", "plans", "Plan #1"),
			asset("10", "application/pdf", "plans", "plan %1.pdf"),
			asset("11", "image/png", "plans", "v1.2"),
		), binaries),
		Rules: []etl.Rule{etl.Named("file name", aem.FileNames{})},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results.Records {
		fmt.Println(r.Path)
	}
	// Output:
	// /plans/Plan -1.pdf
	// /plans/plan -1-10.pdf
	// /plans/v1.2.png
}
