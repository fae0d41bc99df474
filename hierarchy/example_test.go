package hierarchy_test

import (
	"fmt"
	"log"
	"os"
	"strings"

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
