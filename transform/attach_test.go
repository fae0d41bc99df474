package transform_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/transform"
)

var store = connector.FS("binaries", fstest.MapFS{})

// listed makes the entity "files" of files that hold "hello".
func listed(keys ...string) etl.Entity {
	files := fstest.MapFS{}
	for _, key := range keys {
		files["bin/"+key] = &fstest.MapFile{Data: []byte("hello")}
	}
	return etl.Entity{Name: "files", Source: connector.Files{Store: connector.FS("binaries", files), Prefix: "bin/", Hash: true}}
}

func TestAttachFindsListedFiles(t *testing.T) {
	t.Parallel()
	transformed(t, listed("a.jpg", "b.jpg", "cafe\u0301.jpg", "n\u0303", "\u00f1"), entity("e", rows(
		"f=b.jpg;;f=a.jpg", "f=caf\u00e9.jpg", "f=\u00f1", "f=a.jpg\n", "f=A.JPG", "f=./a.jpg", "f=c.jpg", "f=",
	), transform.Attach{From: "files", Key: "f"})).expect(t, "e",
		"<bin/b.jpg> <bin/a.jpg> f=[b.jpg a.jpg]",
		"<bin/cafe\u0301.jpg> f=caf\u00e9.jpg",
		`rejected: f: "ñ" could be "n\u0303" or "\u00f1" in files, which differ only in Unicode form; rename or exclude one`,
		`rejected: f: "a.jpg\n" is not in files; did you mean "a.jpg"?`,
		`rejected: f: "A.JPG" is not in files; did you mean "a.jpg"?`,
		`rejected: f: "./a.jpg" is not in files; did you mean "a.jpg"?`,
		`rejected: f: "c.jpg" is not in files`,
		"rejected: f: is empty; name a file, or set Optional if a record needs none",
	)
}

func TestAttachPassesOnWhyAFileCannotBeUsed(t *testing.T) {
	t.Parallel()
	transformed(t, entity("files", rows("fate=reject", "fate=exclude", "n=1"), byFate),
		entity("e", rows("n=1", "n=2", "n=3"), transform.Attach{From: "files"}),
	).expect(t, "e",
		`rejected: ID: "a" is rejected in files: broken`,
		`rejected: ID: "b" is excluded in files: not wanted`,
		`rejected: ID: "c" is in files, but is not one file; From must name a listing of files`,
	)
}

func TestExcludingOneFormEndsAConflict(t *testing.T) {
	t.Parallel()
	files := listed("n\u0303", "\u00f1")
	files.Rules = []etl.Rule{etl.Func("one form", func(_ context.Context, r *etl.Record) error {
		if r.ID == "\u00f1" {
			return etl.Exclude("a copy")
		}
		return nil
	})}
	transformed(t, files, entity("e", []*etl.Record{record("\u00f1")}, transform.Attach{From: "files"})).expect(t, "e", "<bin/n\u0303>")
}

func TestStrayFilesGetOneWarning(t *testing.T) {
	t.Parallel()
	transformed(t, listed("1", "2", "3", "03", "10", "11", "12", "13", "14"),
		entity("e", rows("f=1", "f=2|3;;fate=exclude", "f="), byFate, transform.Split("f", "|"), transform.Attach{From: "files", Key: "f", Optional: true}),
	).expectWarning(t, `no record names 6 of the files in files, such as "03", "10", "11", "12", "13"`)
}

func TestAttachDescribesItsContents(t *testing.T) {
	t.Parallel()
	const md5, sha256 = "5d41402abc4b2a76b9719d911017c592", "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"
	o := transformed(t, listed("1"), entity("e", rows(
		"f=1;;name=Dawn.jpg;;md5=XUFAKrxLKna5cZ2REBfFkg==;;sha="+strings.ToUpper(sha256),
		"f=1;;md5=abc", "f=1;;sha="+strings.Repeat("0", 64), "f=1;;name=x;;name=y",
	), transform.Attach{From: "files", Key: "f", Name: "name", MD5: "md5", SHA256: "sha"}))
	if o.err != nil {
		t.Fatal(o.err)
	}
	want := o.results["files"][0].Contents[0]
	want.Name, want.MD5, want.SHA256 = "Dawn.jpg", md5, sha256
	if diff := cmp.Diff([]etl.Content{want}, o.results["e"][0].Contents); diff != "" {
		t.Error(diff)
	}
	for i, reason := range []string{"not a hash of 32 hex digits", "but the file has", "has 2 values for 1 files"} {
		if got := o.results["e"][i+1].Reason; !strings.Contains(got, reason) {
			t.Errorf("reason is %q, want %q in it", got, reason)
		}
	}
}

func TestAttachByKeyAloneLoads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	e := entity("e", rows("f=x.txt", "f=absent.txt"),
		transform.Attach{Store: connector.FS("web", fstest.MapFS{"x.txt": {Data: []byte("hello")}}), Key: "f"}, transform.SetPath("{.ID}{.Ext}"))
	e.Sink = connector.Sink{Store: connector.Dir(dir)}
	w, err := etl.Open(t.TempDir(), &etl.Migration{Name: "test", Entities: []etl.Entity{e}}, etl.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if err := w.Run(t.Context(), etl.RunOptions{}); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(dir, "a.txt")); string(got) != "hello" {
		t.Errorf("a.txt holds %q, %v", got, err)
	}
	if status, err := w.Status(t.Context()); err != nil || status.Entities[0].Failed != 1 {
		t.Errorf("status is %+v, %v; want one failure", status, err)
	}
}
