package connector_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/sidecar"
)

func ExampleSink() {
	sink := connector.Sink{Store: connector.Dir("archive"), Sidecar: sidecar.Punnet{}, Pattern: "{country}/{.ID}"}

	r := &etl.Record{ID: "2021/88", Contents: []etl.Content{{Key: "scan.PDF"}, {Key: "invoice.xml"}}}
	r.SetText("country", "Peru")
	files, err := sink.Files(r)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range files {
		fmt.Println(f.Key)
	}
	// Output:
	// Peru/2021%2F88.pdf
	// Peru/2021%2F88~2.content.xml
	// Peru/2021%2F88.xml
}

type jsonSidecar struct{}

func (jsonSidecar) FileType() (extension, mediaType string) { return ".json", "application/json" }

func (jsonSidecar) Marshal(r *etl.Record) ([]byte, error) {
	fields := map[string][]string{}
	for f := range r.Fields() {
		fields[f.Name] = r.Texts(f.Name)
	}
	return json.Marshal(fields)
}

func ExampleSidecarFormat() {
	r := &etl.Record{ID: "7"}
	r.SetText("title", "Lease")
	files, err := connector.Sink{Sidecar: jsonSidecar{}}.Files(r)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %s\n", files[0].Key, files[0].Data)
	// Output: 7.json {"title":["Lease"]}
}
