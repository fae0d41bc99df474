package azurestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/waybill/waybill/internal/cloudstore"
	"github.com/waybill/waybill/internal/httpx"
)

// connect sets the client and the location. It makes no request.
func (s *Store) connect() error {
	c := &s.config
	switch {
	case c.BlockSize < 0 || c.BlockSize > maxBlockSize || c.CopySize < 0 || c.CopySize > maxCopySize:
		return errors.New("BlockSize can be 4,000 MiB at most, and CopySize 256 MiB")
	case c.Client == nil && (c.Container == "" || strings.ContainsAny(c.Container, "/?#%:@")):
		return errors.New("no container is named, or its name is not of letters, digits and hyphens")
	}
	if c.Credential != nil {
		c.Credential = markedCredential{c.Credential}
	}
	client, err := newClient(c)
	if err != nil {
		return err
	}
	location, err := cloudstore.Endpoint(client.URL())
	if err != nil {
		return err
	}
	location.Path = strings.TrimSuffix(location.Path+"/"+s.folder, "/")
	s.client, s.location = client, location.String()
	return nil
}

// newClient leaves c.Credential set only if it is what the client signs in with.
func newClient(c *Config) (*container.Client, error) {
	if c.Client != nil {
		return c.Client, nil
	}
	options := new(container.ClientOptions)
	options.Transport = httpx.Sender{Transport: httpx.NewTransport()}
	if c.ConnectionString != "" {
		c.Credential = nil
		client, err := container.NewClientFromConnectionString(c.ConnectionString, c.Container, options)
		if err != nil { // its text could quote the string
			return nil, errors.New("the connection string needs AccountName and a base64 AccountKey, or BlobEndpoint and SharedAccessSignature")
		}
		return client, nil
	}
	address, err := cloudstore.Endpoint(c.Endpoint)
	if err != nil {
		return nil, err
	}
	address.Path += "/" + c.Container
	if hasSAS(c.Endpoint) {
		c.Credential = nil
		_, address.RawQuery, _ = strings.Cut(c.Endpoint, "?")
		return container.NewClientWithNoCredential(address.String(), options)
	}
	if address.Scheme != "https" {
		return nil, errors.New("an http endpoint needs a SAS or a connection string, as Entra tokens travel only over https")
	}
	if c.Credential == nil {
		c.Credential = markedCredential{defaultCredential(sync.OnceValues(func() (*azidentity.DefaultAzureCredential, error) {
			return azidentity.NewDefaultAzureCredential(nil)
		}))}
	}
	return container.NewClient(address.String(), c.Credential, options)
}

func hasSAS(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Query().Has("sig")
}

// defaultCredential is built at its first use, as that can read files.
type defaultCredential func() (*azidentity.DefaultAzureCredential, error)

func (d defaultCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	credential, err := d()
	if err != nil {
		return azcore.AccessToken{}, err
	}
	return credential.GetToken(ctx, options)
}

// markedCredential makes a failed sign-in known by its type.
type markedCredential struct{ azcore.TokenCredential }

type credentialError struct{ error }

func (m markedCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := m.TokenCredential.GetToken(ctx, options)
	if err != nil && ctx.Err() == nil {
		err = credentialError{err}
	}
	return token, err
}

// once returns the context of one request. Even with the caller's own client, it
// is tried once, and Go's transport does not inflate a blob stored with gzip.
func once(ctx context.Context) context.Context {
	ctx = policy.WithRetryOptions(ctx, policy.RetryOptions{MaxRetries: -1})
	return policy.WithHTTPHeader(ctx, http.Header{"Accept-Encoding": {"identity"}})
}

// blob returns the client of one key.
func (s *Store) blob(key string) (*blockblob.Client, error) {
	if s.err != nil {
		return nil, s.err
	}
	if key == "" || key == "." || key == ".." { // each would address the container or the account
		return nil, fmt.Errorf("%q in %s: %w", key, s.location, fs.ErrNotExist)
	}
	return s.client.NewBlockBlobClient(s.folder + key), nil
}
