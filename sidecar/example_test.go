package sidecar_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/sidecar"
)

func ExampleMarshal() {
	r := &etl.Record{ID: "4711", Contents: []etl.Content{{Key: "4711.pdf", Size: 48213, MediaType: "application/pdf"}}}
	r.SetText("name", "Lease")
	r.SetText("author", "R&D", "Legal")
	r.Set("pages", etl.Integer(12))

	data, err := sidecar.Marshal(r)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", data)
	// Output:
	// <?xml version='1.0' encoding='UTF-8'?>
	// <ns:punnet xmlns:ns="http://www.arondor.com/xml/document" punnetId="4711#1">
	// 	<ns:documentset>
	// 		<ns:document documentId="4711">
	// 			<ns:contentset>
	// 				<ns:content mimeType="application/pdf">
	// 					<ns:property name="size" value="48213" />
	// 					<ns:url>4711.pdf</ns:url>
	// 				</ns:content>
	// 			</ns:contentset>
	// 			<ns:dataset>
	// 				<ns:data name="name" type="String">
	// 					<ns:value>Lease</ns:value>
	// 				</ns:data>
	// 				<ns:data name="author" type="String">
	// 					<ns:value>R&amp;D</ns:value>
	// 					<ns:value>Legal</ns:value>
	// 				</ns:data>
	// 				<ns:data name="pages" type="int">
	// 					<ns:value>12</ns:value>
	// 				</ns:data>
	// 			</ns:dataset>
	// 			<ns:folderset />
	// 			<ns:annotationset />
	// 		</ns:document>
	// 	</ns:documentset>
	// 	<ns:dataset />
	// 	<folderSet />
	// </ns:punnet>
}

func ExampleUnmarshal() {
	records, unread, err := sidecar.Unmarshal([]byte(`
		<punnet><documentset><document documentId="4711">
			<dataset><data name="title"><value>Lease</value></data></dataset>
			<stamp/>
		</document></documentset></punnet>`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(records[0].ID, records[0].Get("title"), unread)
	// Output: 4711 Lease [the element <stamp> in <document>]
}

func ExampleSource() {
	export := connector.FS("export", fstest.MapFS{
		"4711.xml": {Data: []byte(`<punnet><documentset><document>
			<contentset><content><url>C:/files/lease.pdf</url></content></contentset>
		</document></documentset></punnet>`)},
		"lease.pdf": {},
		"stray.pdf": {},
	})
	for r, err := range (sidecar.Source{Store: export}).Records(context.Background()) {
		if err != nil {
			fmt.Println(r.ID+":", err)
			continue
		}
		fmt.Println(r.ID, "has", r.Contents[0].Key)
	}
	// Output:
	// 4711 has lease.pdf
	// stray.pdf: no sidecar names this file; add or mend its sidecar
}
