package connector_test

import (
	"fmt"
	"testing"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/etltest"
)

func copying(source connector.Files, to string) *etl.Migration {
	return &etl.Migration{Name: "copy", Entities: []etl.Entity{{Name: "files", Source: source, Sink: connector.Sink{Store: connector.Dir(to)}}}}
}

func TestFilesMoveBetweenFoldersAndRollBack(t *testing.T) {
	files, to := connectortest.AwkwardFiles(), t.TempDir()
	w := etltest.Run(t, copying(connector.Files{Store: connector.Dir(folder(t, files)), Hash: true}, to))
	connectortest.ReadStore(t, connector.Dir(to), files)
	_, err := w.Rollback(t.Context(), etl.RemoveOptions{Apply: true})
	check(t, err)
	if left := tree(t, to); len(left) > 0 {
		t.Errorf("a rollback leaves %q", left)
	}
}

func TestHashingUnchangedFilesMakesNoNewExtraction(t *testing.T) {
	files := map[string]string{}
	for i := range 1050 { // more than the engine lists as inputs
		files[fmt.Sprint(i)] = fmt.Sprint(i)
	}
	w := etltest.Open(t, copying(connector.Files{Store: connector.Dir(folder(t, files)), Hash: true}, t.TempDir()))
	var names [2]string
	for i := range names {
		check(t, w.Extract(t.Context()))
		status, err := w.Status(t.Context())
		check(t, err)
		names[i] = status.Extraction
	}
	if names[0] != names[1] {
		t.Errorf("the extractions are %q", names)
	}
}
