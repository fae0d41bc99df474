package dam_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/examples/legacydam/dam"
	"github.com/waybill/waybill/examples/legacydam/dam/damtest"
)

func connect(t *testing.T, system *damtest.Server) *dam.Client {
	server := httptest.NewServer(system)
	t.Cleanup(server.Close)
	return &dam.Client{URL: server.URL, Secret: damtest.Secret}
}

func TestSourceConforms(t *testing.T) {
	connectortest.Source(t, connect(t, damtest.Sample()).Assets())
}

func TestStoreConforms(t *testing.T) {
	system, files := new(damtest.Server), connectortest.AwkwardFiles()
	for id, data := range files {
		system.Assets = append(system.Assets, damtest.Asset{ID: id, Data: data})
	}
	connectortest.ReadStore(t, connect(t, system), files)
}

func TestAWrongSecretIsFatalAndNotShown(t *testing.T) {
	client := connect(t, damtest.Sample())
	client.Secret = "hush"
	if _, err := client.Stat(t.Context(), "A-1001"); !etl.IsFatal(err) || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v, want a fatal error without the secret", err)
	}
}
