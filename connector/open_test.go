package connector_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
)

func openTest(location string) (etl.Store, error) {
	if !strings.HasPrefix(location, "test://") {
		return nil, errors.ErrUnsupported
	}
	return bucket{}, nil
}

func TestOpenTellsFoldersFromURLs(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for location, want := range map[string]string{
		"~/export":               connector.Dir(filepath.Join(home, "export")).Location(),
		"~export":                connector.Dir("~export").Location(),
		"export":                 connector.Dir("export").Location(),
		`C:\export`:              connector.Dir(`C:\export`).Location(),
		"C://export":             connector.Dir("C://export").Location(),
		"export-12:30":           connector.Dir("export-12:30").Location(),
		"./s3:/odd":              connector.Dir("./s3:/odd").Location(),
		"file:///data/my%20site": connector.Dir(filepath.FromSlash("/data/my site")).Location(),
		"test://bucket":          "test://bucket",
		"TEST://bucket":          "test://bucket",
	} {
		store, err := connector.Open(location, openTest)
		if err != nil || store.Location() != want {
			t.Errorf("Open(%q) = %v, %v; want %q", location, store, err, want)
		}
	}
}

func TestOpenSaysWhatToDoAndShowsNoSecret(t *testing.T) {
	for location, want := range map[string]string{
		"":                         "is empty",
		"s3://key:hush@bucket":     "s3store.Open",
		"azblob://box?sig=hush":    "azurestore.Open",
		"sftp://me:hush@host/dir":  "sftpstore.Open",
		"https://host/?token=hush": "httpstore.Open",
		"gs://hush":                "cannot open gs://",
		"s3:/hush":                 "not quite a URL",
		"s3:hush":                  "not quite a URL",
		" s3://hush":               "not quite a URL",
		"me@host:/hush":            "not quite a URL",
		"file://hush/folder":       "file:///path",
	} {
		_, err := connector.Open(location, openTest)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("Open(%q) = %v, want an error with %q", location, err, want)
		}
	}
}
