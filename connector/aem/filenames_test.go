package aem_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/aem"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
)

var binaries = connector.FS("binaries", fstest.MapFS{})

func asset(id, mediaType string, path ...string) *etl.Record {
	return &etl.Record{ID: id, Path: path, Contents: []etl.Content{{Store: binaries.Location(), Key: id, MediaType: mediaType}}}
}

func named(assets ...*etl.Record) etl.Entity {
	return etl.Entity{
		Name:   "assets",
		Source: etl.WithStores(etltest.Source(assets...), binaries),
		Rules:  []etl.Rule{etl.Named("names", aem.FileNames{})},
	}
}

func TestFileNamesGetAnExtensionOnlyIfTheyLackOne(t *testing.T) {
	const unknown = "application/octet-stream"
	table := []struct{ name, mediaType, want string }{
		{"plain", "image/png", "plain.png"},
		{"v1.2", "image/png", "v1.2.png"},
		{"Plan #1", "application/pdf", "Plan -1.pdf"},
		{"report.final", "application/pdf", "report.final.pdf"},
		{"St. Ives", "image/jpeg", "St. Ives.jpg"},
		{"example.com", "image/svg+xml", "example.com.svg"},
		{"dot.", "image/gif", "dot.gif"},
		{"padded.png\n", "image/png", "padded.png"},
		{"photo.JPEG", "image/jpeg", "photo.JPEG"},
		{"art.ai", "application/pdf", "art.ai"},
		{"shot.nef", "image/tiff", "shot.nef"},
		{"scene.blend", unknown, "scene.blend"},
		{"deck.key", "application/zip", "deck.key"},
		{"notes.md", "text/plain; charset=utf-8", "notes.md"},
		{"notes 1.2", "text/plain", "notes 1.2.txt"},
		{"data", unknown, "data.bin"},
		{"trusted.png", "", "trusted.png"},
		{"wrong.jpg", "image/png", "wrong.jpg"},
		{".png", "image/png", "18.png"},
		{"...", "image/png", "19.png"},
		{strings.Repeat("a", 120), "image/png", strings.Repeat("a", 96) + ".png"},
	}
	var assets []*etl.Record
	for i, tt := range table {
		assets = append(assets, asset(fmt.Sprint(i), tt.mediaType, tt.name))
	}
	results := etltest.Transform(t, named(append(assets, asset("x", "", "untyped"))...))
	for i, tt := range table {
		if r := results.Records[i]; r.Outcome != etl.Planned || r.Path[0] != tt.want {
			t.Errorf("%q: got %q %s, want %q", tt.name, r.Path, r.Reason, tt.want)
		}
	}
	if r := results.Records[len(table)]; r.Outcome != etl.Rejected || !strings.Contains(r.Reason, "set Sniff") {
		t.Errorf("without a name or a type: got %s %q", r.Outcome, r.Reason)
	}
	if len(results.Warnings) != 1 || !strings.HasSuffix(results.Warnings[0], `(1 in all): "wrong.jpg" (ID "17") is image/png`) {
		t.Errorf("the warnings are %q", results.Warnings)
	}
}

func TestClashesAfterCleaningKeepTheIDWithinTheLimits(t *testing.T) {
	long := strings.Repeat("製", 60)
	var got []string
	for _, r := range etltest.Transform(t, named(
		asset("10", "image/png", "a", "PLAN %1.png"),
		asset("9", "image/png", "a", "Plan #1"),
		asset("11", "image/png", "b", "Plan #1"),
		asset("12", "image/png", long+"x.png"),
		asset("1/3", "image/png", long+"y.png"),
	)).Records {
		got = append(got, r.Path.String())
	}
	want := []string{"/a/PLAN -1-10.png", "/a/Plan -1.png", "/b/Plan -1.png", "/" + long[:141] + "-12.png", "/" + long[:144] + ".png"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAFolderWithOverAThousandChildrenIsWarnedOf(t *testing.T) {
	assets := []*etl.Record{asset("x", "image/png", "over", "sub", "x"), asset("y", "image/png", "over", "sub", "y")}
	for i := range 1000 {
		assets = append(assets, asset(fmt.Sprint("a", i), "image/png", "full", fmt.Sprint(i)), asset(fmt.Sprint("b", i), "image/png", "over", fmt.Sprint(i)))
	}
	if got := etltest.Transform(t, named(assets...)).Warnings; len(got) != 1 || !strings.Contains(got[0], `"/over" has 1001 children`) {
		t.Errorf("the warnings are %q", got)
	}
}
