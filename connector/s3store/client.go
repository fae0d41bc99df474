package s3store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
	"github.com/waybill/waybill/internal/httpx"
	"github.com/waybill/waybill/internal/redact"
)

// awsHost matches the endpoints that only spell out where the SDK would go anyway.
var awsHost = regexp.MustCompile(`^s3(-fips)?(\.dualstack)?([.-][a-z]{2}(-[a-z]+)+-\d)?\.amazonaws\.com$`)

// A service is the server of a store, or the reason why there is none.
type service struct {
	*s3.Client
	endpoint string // canonical; empty for AWS
	err      error
}

func newService(config Config) *service {
	s := new(service)
	if err := s.connect(config); err != nil {
		s.err = etl.Fatal(fmt.Errorf("S3 settings: %w", redact.Error(err)))
	}
	return s
}

func (s *service) connect(config Config) error {
	switch {
	case config.Bucket == "":
		return errors.New("no bucket is named")
	case config.PartSize != 0 && (config.PartSize < minPartSize || config.PartSize > maxPartSize),
		config.CopySize != 0 && (config.CopySize < minPartSize || config.CopySize > maxPartSize):
		return errors.New("PartSize and CopySize must be between 5 MiB and 5 GiB")
	}
	options, err := baseOptions(config)
	if err != nil {
		return err
	}
	if options.BaseEndpoint != nil {
		endpoint, err := cloudstore.Endpoint(*options.BaseEndpoint)
		if err != nil {
			return err
		}
		if !awsHost.MatchString(endpoint.Host) {
			s.endpoint = endpoint.String()
		}
		if config.Client == nil {
			options.BaseEndpoint, options.UsePathStyle = new(endpoint.String()), s.endpoint != ""
		}
	}
	options.Retryer, options.RetryMaxAttempts = aws.NopRetryer{}, 0
	options.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	options.DisableLogOutputChecksumValidationSkipped = true
	options.ContinueHeaderThresholdBytes = -1 // waiting for "100 Continue" costs each part a round trip
	if config.Plain {
		options.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	}
	if options.Credentials != nil {
		options.Credentials = &markedCredentials{options.Credentials}
	}
	if config.Client == nil {
		trimOverhead(&options, config.Bucket)
	}
	s.Client = s3.New(options)
	return nil
}

// baseOptions returns those of the caller's client, or else the environment's.
func baseOptions(config Config) (s3.Options, error) {
	if config.Client != nil {
		return config.Client.Options(), nil
	}
	loaded, err := awsconfig.LoadDefaultConfig(context.Background(),
		awsconfig.WithRegion(config.Region),
		awsconfig.WithSharedConfigProfile(config.Profile),
		awsconfig.WithCredentialsProvider(config.Credentials),
		awsconfig.WithDefaultsMode(aws.DefaultsModeStandard), // "auto" would make a request
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient()),
		awsconfig.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }),
	)
	if err != nil {
		return s3.Options{}, err
	}
	options := s3.NewFromConfig(loaded).Options()
	options.Region = cmp.Or(options.Region, "us-east-1")
	options.BaseEndpoint = cmp.Or(optional(config.Endpoint), options.BaseEndpoint)
	if client, ok := options.HTTPClient.(*awshttp.BuildableClient); ok { // it knows of AWS_CA_BUNDLE
		options.HTTPClient = httpx.Sender{Transport: tuned(client.GetTransport())}
	}
	return options, nil
}

func tuned(t *http.Transport) *http.Transport {
	httpx.Tune(t)
	return t
}

// markedCredentials makes the lack of credentials known by its type.
type markedCredentials struct{ aws.CredentialsProvider }

type credentialsError struct{ error }

func (m *markedCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := m.CredentialsProvider.Retrieve(ctx)
	if err != nil && ctx.Err() == nil {
		err = credentialsError{err}
	}
	return credentials, err
}
