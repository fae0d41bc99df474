package aem_test

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/aem"
	"github.com/waybill/waybill/connector/aem/workbook"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
	"github.com/waybill/waybill/hierarchy"
	"github.com/waybill/waybill/internal/testserver"
)

// tag returns a record as the rules of package hierarchy leave it.
func tag(path string, titles ...string) *etl.Record {
	r := &etl.Record{ID: path, Path: strings.Split(path, "/")}
	r.SetText(hierarchy.TitlesField, titles...)
	return r
}

// awkwardTags has no record for "ns/implied".
func awkwardTags() []*etl.Record {
	return []*etl.Record{
		tag("ns/implied/2024", "R&D <\"x\">", "=1+1", "[a] \\ b"),
		tag("ns", "R&D <\"x\">"),
		tag("ns/_a_x0041_", "R&D <\"x\">", "{Long}_x0041_,\n 製品"),
		tag("b", "007"),
	}
}

var awkwardRows = [][]string{
	{"007 {{b}}"},
	{`R&D <"x"> {{ns}}`},
	{`R&D <"x"> {{ns}}`, "{Long}_x0041_, 製品 {{_a_x0041_}}"},
	{`R&D <"x"> {{ns}}`, "=1+1 {{implied}}"},
	{`R&D <"x"> {{ns}}`, "=1+1 {{implied}}", `[a] \ b {{2024}}`},
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func checkRows(t *testing.T, rows [][]string) {
	t.Helper()
	for i := range rows {
		rows[i] = slices.DeleteFunc(rows[i], func(cell string) bool { return cell == "" })
	}
	if diff := cmp.Diff(awkwardRows, rows); diff != "" {
		t.Error(diff)
	}
}

func readCSV(data []byte) [][]string {
	r := csv.NewReader(bytes.NewReader(data))
	r.FieldsPerRecord = -1
	return must(r.ReadAll())
}

func TestTheCSVAndTheWorkbookHaveARowForEachTag(t *testing.T) {
	checkRows(t, readCSV(must(export(aem.TagCSV{}, awkwardTags()...))))
	book := must(excelize.OpenReader(bytes.NewReader(must(export(workbook.Tags{}, awkwardTags()...)))))
	defer book.Close()
	checkRows(t, must(book.GetRows(book.GetSheetName(0))))
}

func awkwardPackage() (data []byte, archive *zip.Reader) {
	data = must(export(aem.TagPackage{Name: "R&D"}, awkwardTags()...))
	return data, must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
}

func TestThePackageEscapesForFileVault(t *testing.T) {
	_, archive := awkwardPackage()
	var got []string
	for _, file := range archive.File {
		var doc struct {
			Title    string `xml:"http://www.jcp.org/jcr/1.0 title,attr"`
			Children []struct {
				XMLName xml.Name
				Root    string `xml:"root,attr"`
				Mode    string `xml:"mode,attr"`
			} `xml:",any"`
		}
		if err := xml.Unmarshal(must(fs.ReadFile(archive, file.Name)), &doc); err != nil {
			t.Fatal(err)
		}
		line := file.Name + " " + doc.Title
		for _, child := range doc.Children {
			line += " <" + strings.TrimSpace(child.XMLName.Local+" "+child.Root+" "+child.Mode) + ">"
		}
		got = append(got, line)
	}
	want := []string{
		"META-INF/vault/filter.xml  <filter /content/cq:tags/b update_properties> <filter /content/cq:tags/ns update_properties>",
		"META-INF/vault/properties.xml  <entry> <entry> <entry> <entry>",
		"jcr_root/content/_cq_tags/b/.content.xml 007",
		`jcr_root/content/_cq_tags/ns/.content.xml R&D <"x"> <_a_x005f_x0041_> <implied>`,
		`jcr_root/content/_cq_tags/ns/__a_x0041_/.content.xml \{Long}_x0041_, 製品`,
		"jcr_root/content/_cq_tags/ns/implied/.content.xml =1+1 <_x0032_024>",
		`jcr_root/content/_cq_tags/ns/implied/2024/.content.xml \[a] \\ b`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryTagExportConformsAndRefusesTheSameTags(t *testing.T) {
	t.Parallel()
	out := connector.Dir(t.TempDir())
	for _, exporter := range []etl.Exporter{aem.TagCSV{Store: out, Key: "csv"}, aem.TagPackage{Store: out, Key: "zip"}, workbook.Tags{Store: out, Key: "xlsx"}} {
		_, key := exporter.Target()
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			connectortest.Exporter(t, exporter, awkwardTags()...)
			for want, r := range map[string]*etl.Record{
				`holds "{{"`:            tag("a/b", "A {{x}}", "B"),
				"a control character":   tag("a", "A\x07"),
				"has no title":          tag("a", " "),
				"longer than the limit": tag("a", strings.Repeat("x", 16001)),
				"aem.TagName":           tag("A", "A"),
				"package hierarchy":     at(etltest.Record("1"), "a"),
			} {
				if err := exporter.(etl.Checker).Check(r); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}
		})
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

func save(t *testing.T, name string, data []byte) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestXmllintAcceptsEveryFileOfThePackage(t *testing.T) {
	xmllint := testserver.Need(t, "xmllint", "install libxml2-utils")
	_, archive := awkwardPackage()
	for _, file := range archive.File {
		dir := save(t, "file.xml", must(fs.ReadFile(archive, file.Name)))
		if warnings := run(t, dir, xmllint, "--noout", "--nonet", "file.xml"); warnings != "" {
			t.Errorf("%s: %s", file.Name, warnings)
		}
	}
}

func TestJavaStreamsThePackageAndLoadsItsProperties(t *testing.T) {
	t.Parallel()
	java := testserver.Need(t, "java", "install a JDK, version 11 or later")
	testserver.Need(t, "javac", "install a JDK, version 11 or later")
	data, _ := awkwardPackage()
	got := run(t, save(t, "tags.zip", data), java, must(filepath.Abs("testdata/ReadPackage.java")), "tags.zip")
	if want := "7 files, {group=waybill, name=R&D, packageType=content, version=1.0}"; !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLibreOfficeOpensTheWorkbook(t *testing.T) {
	t.Parallel()
	soffice := testserver.Need(t, "soffice", "install LibreOffice Calc")
	dir := save(t, "tags.xlsx", must(export(workbook.Tags{}, awkwardTags()...)))
	profile := "-env:UserInstallation=file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/") + "/profile"
	const utf8CSV = "csv:Text - txt - csv (StarCalc):44,34,76"
	run(t, dir, soffice, profile, "--headless", "--convert-to", utf8CSV, "tags.xlsx")
	checkRows(t, readCSV(must(os.ReadFile(filepath.Join(dir, "tags.csv")))))
}
