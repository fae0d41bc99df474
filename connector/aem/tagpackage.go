package aem

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/waybill/waybill/connector/aem/internal/tags"
	"github.com/waybill/waybill/etl"
)

// TagPackage exports the tags of [TagCSV] as a content package, which AEM's
// Package Manager installs without any add-on. It adds and updates tags, and
// deletes none, through a filter mode that needs FileVault 3.5 or later.
type TagPackage struct {
	Store etl.Store
	Key   string
	// Name, Group and Version identify the package in AEM.
	// The defaults are "tags", "waybill" and "1.0".
	Name, Group, Version string
}

// Target implements [etl.Exporter].
func (p TagPackage) Target() (etl.Store, string) { return p.Store, p.Key }

// Check implements [etl.Checker].
func (TagPackage) Check(r *etl.Record) error { return tags.Check(r) }

// Export implements [etl.Exporter].
func (p TagPackage) Export(_ context.Context, w io.Writer, rows etl.Rows) error {
	root, err := tags.Gather(rows)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	if err := store(archive, "META-INF/vault/filter.xml", filterXML(root)); err != nil {
		return err
	}
	if err := store(archive, "META-INF/vault/properties.xml", p.propertiesXML()); err != nil {
		return err
	}
	for path := range root.Walk() {
		name := "jcr_root/content/_cq_tags/"
		for _, tag := range path {
			name += directoryName(tag.Name) + "/"
		}
		if err := store(archive, name+".content.xml", contentXML(path[len(path)-1])); err != nil {
			return err
		}
	}
	return archive.Close()
}

// store adds a file without compression or a real date, so that the same tags
// give the same bytes with any version of Go. Sizes go before the data, as
// Java's ZipInputStream demands of such a file.
func store(archive *zip.Writer, name, text string) error {
	const version, firstDay = 20, 1<<5 | 1 // of the zip format; 1 January 1980
	data := []byte(text)
	file, err := archive.CreateRaw(&zip.FileHeader{
		Name: name, Method: zip.Store, CreatorVersion: version, ReaderVersion: version,
		ModifiedDate: firstDay, //nolint:staticcheck // CreateRaw does not derive it from Modified
		CRC32:        crc32.ChecksumIEEE(data), CompressedSize64: uint64(len(data)), UncompressedSize64: uint64(len(data)),
	})
	if err == nil {
		_, err = file.Write(data)
	}
	return err
}

// filterXML names the mode, since the default deletes each tag that the package lacks.
func filterXML(root *tags.Tag) string {
	var filters strings.Builder
	for _, namespace := range root.Children() {
		fmt.Fprintf(&filters, "  <filter root=\"/content/cq:tags/%s\" mode=\"update_properties\"/>\n", namespace.Name)
	}
	return xml.Header + "<workspaceFilter version=\"1.0\">\n" + filters.String() + "</workspaceFilter>\n"
}

func (p TagPackage) propertiesXML() string {
	return xml.Header + `<!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">
<properties>
  <entry key="name">` + escapeXML(cmp.Or(p.Name, "tags")) + `</entry>
  <entry key="group">` + escapeXML(cmp.Or(p.Group, "waybill")) + `</entry>
  <entry key="version">` + escapeXML(cmp.Or(p.Version, "1.0")) + `</entry>
  <entry key="packageType">content</entry>
</properties>
`
}

func contentXML(tag *tags.Tag) string {
	var order strings.Builder // an empty element only sets a child's place
	for _, child := range tag.Children() {
		order.WriteString("  <" + elementName(child.Name) + "/>\n")
	}
	return xml.Header + `<jcr:root xmlns:jcr="http://www.jcp.org/jcr/1.0" xmlns:cq="http://www.day.com/jcr/cq/1.0" xmlns:sling="http://sling.apache.org/jcr/sling/1.0"
    jcr:primaryType="cq:Tag"
    jcr:title="` + escapeXML(propertyValue(tag.Title)) + `"
    sling:resourceType="cq/tagging/components/tag">
` + order.String() + "</jcr:root>\n"
}

// directoryName guards a name like "_a_b", which FileVault reads as "a:b".
func directoryName(name string) string {
	if strings.HasPrefix(name, "_") && strings.Contains(name[1:], "_") {
		return "_" + name
	}
	return name
}

// elementName spells a tag's name as an XML name, by ISO 9075.
func elementName(name string) string {
	name = strings.ReplaceAll(name, "_x", "_x005f_x")
	if first := name[0]; first == '-' || '0' <= first && first <= '9' {
		return fmt.Sprintf("_x%04x_%s", first, name[1:])
	}
	return name
}

// propertyValue guards a text that FileVault would read as a list or a type.
func propertyValue(text string) string {
	text = strings.ReplaceAll(text, `\`, `\\`)
	if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
		return `\` + text
	}
	return text
}

func escapeXML(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder cannot fail
	return b.String()
}
