package hierarchy_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/hierarchy"
)

func ExampleBuild() {
	nodes := []hierarchy.Node{
		{ID: "4", Parent: "3", Name: "Old logos"},
		{ID: "1", Name: "Brand"},
		{ID: "2", Parent: "1", Name: "Q1/Q2"},
		{ID: "3", Name: "Archive"},
		{ID: "5", Parent: "6", Name: "Lost"},
		{ID: "7", Parent: "5", Name: "Found"},
	}
	rules, err := hierarchy.ParseRules("rules.txt", strings.NewReader("/archive/old logos -> /Brand/Logos"))
	if err != nil {
		log.Fatal(err)
	}
	tree, err := hierarchy.Build(nodes, hierarchy.Options{Rules: rules})
	if err != nil {
		log.Fatal(err)
	}
	if err := tree.WriteMapping(os.Stdout); err != nil {
		log.Fatal(err)
	}
	for _, p := range tree.Problems() {
		fmt.Println(p, "and blocks", p.Below)
	}
	// Output:
	// Legacy ID,Legacy Path,Target Path
	// 5,,
	// 7,,
	// 3,/Archive,/Archive
	// 4,/Archive/Old logos,/Brand/Logos
	// 1,/Brand,/Brand
	// 2,/Brand/Q1\/Q2,/Brand/Q1\/Q2
	// "5" has the parent "6", which is not in the table and blocks [7]
}

// tags is the tree of the examples.
func tags(rules ...hierarchy.Rule) etl.Entity {
	return etl.Entity{
		Name: "tags",
		Source: etltest.Source(
			etltest.Record("1", "parent_id", "", "name", "Products"),
			etltest.Record("2", "parent_id", "1", "name", "Ovens"),
			etltest.Record("3", "parent_id", "1", "name", "Stoves"),
			etltest.Record("4", "parent_id", "", "name", "Web"),
		),
		Rules: []etl.Rule{
			etl.Named("legacy path", hierarchy.Flatten{Parent: "parent_id", Name: "name"}),
			etl.Named("new path", hierarchy.Rewrite{Rules: rules}),
		},
	}
}

// try transforms the entities, and returns the records of the last.
func try(entities ...etl.Entity) []*etl.Result {
	results, err := etltest.Try(context.Background(), entities...)
	if err != nil {
		log.Fatal(err)
	}
	return results.Records
}

func ExampleFlatten() {
	for _, r := range try(etl.Entity{
		Name: "folders",
		Source: etltest.Source(
			etltest.Record("10", "parent_id", "1", "name", "logos"),
			etltest.Record("9", "parent_id", "1", "name", "Logos"),
			etltest.Record("1", "parent_id", "", "name", "Brand"),
		),
		Rules: []etl.Rule{etl.Named("path", hierarchy.Flatten{Parent: "parent_id", Name: "name"})},
	}) {
		fmt.Println(r.Path)
	}
	// Output:
	// /Brand/logos-10
	// /Brand/Logos
	// /Brand
}

func ExampleRewrite() {
	for _, r := range try(tags(
		hierarchy.Rule{From: "/products", To: "/Shop/Kitchen"},
		hierarchy.Rule{From: "/products/stoves", To: "REMOVE"},
	)) {
		if r.Outcome == etl.Planned {
			fmt.Println(r.Path)
		} else {
			fmt.Println(r.Reason)
		}
	}
	// Output:
	// /Shop/Kitchen
	// /Shop/Kitchen/Ovens
	// removed by /products/stoves -> REMOVE
	// /Web
}

func ExamplePlace() {
	placed := try(tags(hierarchy.Rule{From: "/products", To: "/Shop"}), etl.Entity{
		Name:   "assets",
		Source: etltest.Source(etltest.Record("7", "folder_id", "2", "filename", "door.jpg")),
		Rules:  []etl.Rule{etl.Named("folder", hierarchy.Place{From: "tags", Folder: "folder_id", Name: "filename"})},
	})
	fmt.Println(placed[0].Path)
	// Output: /Shop/Ovens/door.jpg
}

func ExamplePlaceByCategory() {
	placed := try(tags(), etl.Entity{
		Name: "assets",
		Source: etltest.Source(
			etltest.Record("7", "filename", "door.jpg", "category_ids", "4", "category_ids", "1", "category_ids", "2"),
			etltest.Record("8", "filename", "sky.jpg", "category_ids", ""),
		),
		Rules: []etl.Rule{etl.Named("folder",
			hierarchy.PlaceByCategory{
				From: "tags", Categories: "category_ids", Name: "filename",
				Prefer: []hierarchy.Preference{hierarchy.Under("Products"), hierarchy.Deepest},
				Else:   etl.Path{"Unsorted"},
			},
		)},
	})
	fmt.Println(placed[0].Path, placed[1].Path)
	// Output: /Products/Ovens/door.jpg /Unsorted/sky.jpg
}

func ExampleLink() {
	linked := try(
		tags(hierarchy.Rule{From: "/products/stoves", To: "/Products/Ovens"}, hierarchy.Rule{From: "/web", To: "REMOVE"}),
		etl.Entity{
			Name:   "assets",
			Source: etltest.Source(etltest.Record("7", "tags", "2", "tags", "3", "tags", "4")),
			Rules:  []etl.Rule{etl.Named("tags", hierarchy.Link{From: "tags", Categories: "tags"})},
		},
	)
	fmt.Println(linked[0].Texts("tags"))
	// Output: [/Products/Ovens]
}
