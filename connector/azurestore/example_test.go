package azurestore_test

import (
	"fmt"
	"log"

	"github.com/waybill/waybill/connector/azurestore"
)

// With neither a SAS nor a Credential, the store signs in as "az login" did.
func ExampleNew() {
	dam := azurestore.New(azurestore.Config{Endpoint: "https://acme.blob.core.windows.net", Container: "dam-import", Prefix: "brand/"})
	fmt.Println(dam.Location())
	// Output: https://acme.blob.core.windows.net/dam-import/brand
}

func ExampleOpen() {
	dam, err := azurestore.Open("https://acme.blob.core.windows.net/dam-import/brand?sp=rwdl&sig=SECRET")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dam.Location())
	// Output: https://acme.blob.core.windows.net/dam-import/brand
}
