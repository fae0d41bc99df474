package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// aemExport writes an export for examples/aem in which every asset can be
// loaded, though many names need cleaning. It returns the export's folder.
func (b *bench) aemExport(binaries files, nodes int) string {
	words := []string{"Spring", "Q1/Q2", "R&D", "Größe", "製品", "50% off", "Plan #1"}
	var tree strings.Builder
	tree.WriteString("id,parent_id,name\n")
	for i := range nodes {
		parent := ""
		if i >= 8 { // eight roots, and eight children for each node
			parent = fmt.Sprint(i / 8)
		}
		fmt.Fprintf(&tree, "%d,%s,%s %d\n", i+1, parent, words[i%len(words)], i%8)
	}
	b.writeFile("export/folders-legacy.csv", tree.String())
	b.writeFile("export/taxonomy-legacy.csv", tree.String())

	var assets strings.Builder
	assets.WriteString("id,folder_id,filename,title,created,status,keywords,category_ids\n")
	for i := range binaries.count {
		word := words[i%len(words)]
		fmt.Fprintf(&assets, "%s,%d,%s %d.png,%[3]s picture,2021-03-%02[5]d,active,sea|sky,%d|%d\n",
			binaries.key(i), i%nodes+1, word, i%30_000, i%28+1, nodes-i%(nodes/2+1), nodes-i*7%(nodes/2+1))
	}
	export := filepath.Dir(b.writeFile("export/metadata-legacy.csv", assets.String()))
	b.check(binaries.writeTo(filepath.Join(export, "binaries")))
	return export
}
