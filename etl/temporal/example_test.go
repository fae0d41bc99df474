package temporal_test

import (
	"context"
	"crypto/tls"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/cli"
	"github.com/waybill/waybill/etl/temporal"
)

func migration(cli.Env) (*etl.Migration, error) {
	files := etl.Entity{Name: "files", Source: connector.Files{Store: connector.Dir("/mnt/old")}, Sink: connector.Sink{Store: connector.Dir("/mnt/new")}}
	return &etl.Migration{Name: "archive", Entities: []etl.Entity{files}}, nil
}

func ExampleExtension() {
	cli.Main(migration, temporal.Extension{})
}

func ExampleExtension_ownClient() {
	codec := converter.NewZlibCodec(converter.ZlibCodecOptions{}) // or one that encrypts
	dial := func(ctx context.Context, opts client.Options) (client.Client, error) {
		opts.ConnectionOptions.TLS = &tls.Config{MinVersion: tls.VersionTLS13}
		opts.Credentials = client.NewAPIKeyStaticCredentials(os.Getenv("TEMPORAL_API_KEY"))
		opts.DataConverter = converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), codec)
		return client.DialContext(ctx, opts)
	}
	cli.Main(migration, temporal.Extension{Dial: dial})
}
