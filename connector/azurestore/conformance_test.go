package azurestore_test

import (
	"testing"

	"github.com/waybill/waybill/connector/azurestore"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/internal/testserver"
)

func TestConformance(t *testing.T) {
	server := testserver.Azurite(t)
	connectortest.Store(t, azurestore.New(azurestore.Config{
		ConnectionString: server.ConnectionString(), Container: server.Container(t), Prefix: "in/side", BlockSize: 1 << 20,
	}))
}
