package azurestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
)

// Copy implements [etl.Copier] for a source in any account of the same cloud. The
// service reads the source with that store's SAS or token, or with a SAS for the
// one blob, signed with its key. The copy keeps headers and metadata, but not
// index tags.
func (s *Store) Copy(ctx context.Context, key string, from etl.Store, src etl.Content, opts etl.PutOptions) (etl.Object, error) {
	source, ok := from.(*Store)
	if !ok || source.cloud() != s.cloud() {
		return etl.Object{}, errors.ErrUnsupported
	}
	w, err := s.newWrite(key, opts)
	if err != nil {
		return etl.Object{}, err
	}
	c := copying{write: w, source: source, src: src}
	limit := cmp.Or(s.config.CopySize, maxCopySize)
	keepsHeaders := true
	if src.Version == "" || src.Size < 0 || src.Size > limit || cloudstore.SetsHeaders(opts) {
		if keepsHeaders, err = c.readHeaders(ctx, opts); err != nil {
			return etl.Object{}, err
		}
	}
	if keepsHeaders && c.src.Size <= limit {
		err = c.whole(ctx)
	} else {
		err = cloudstore.Restartable(c.inBlocks(ctx, limit))
	}
	if err != nil {
		return etl.Object{}, cloudstore.ExplainCopy(ctx, err, source, c.src)
	}
	return etl.Object{Key: key, Size: c.src.Size, Version: w.version}, nil
}

// copying is a write whose bytes come from another blob.
type copying struct {
	*write
	source *Store
	src    etl.Content
}

// readHeaders lays opts over the source's headers and metadata, and reports
// whether the headers stay the same. A whole copy can change only metadata.
func (c *copying) readHeaders(ctx context.Context, opts etl.PutOptions) (same bool, err error) {
	var found etl.Object
	err = etl.Retry(ctx, func(ctx context.Context) (err error) {
		c.headers, found, err = c.source.properties(ctx, c.src.Key)
		return err
	})
	if err != nil {
		return false, err
	}
	if err := cloudstore.CheckSource(c.source, c.src, found); err != nil {
		return false, err
	}
	c.src.Version, c.src.Size = found.Version, found.Size
	c.describe(etl.PutOptions{Metadata: found.Metadata})
	c.describe(opts)
	return value(c.headers.BlobContentType) == found.MediaType && value(c.headers.BlobContentEncoding) == found.Encoding, nil
}

// grant returns what the service needs to read the source. The target's
// credentials do not count for that, even within one account.
func (c *copying) grant(ctx context.Context) (url string, authorization *string, err error) {
	client, err := c.source.blob(c.src.Key)
	if err != nil {
		return "", nil, err
	}
	if credential := c.source.config.Credential; credential != nil {
		token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{"https://storage.azure.com/.default"}})
		return client.URL(), new("Bearer " + token.Token), c.source.fail(ctx, "read", c.src.Key, err)
	}
	if signed, err := client.BlobClient().GetSASURL(sas.BlobPermissions{Read: true}, time.Now().Add(time.Hour), nil); err == nil {
		return signed, nil, nil
	}
	return client.URL(), nil, nil // it has a SAS, or may be public
}

func (c *copying) pin() *blob.SourceModifiedAccessConditions {
	return &blob.SourceModifiedAccessConditions{SourceIfMatch: new(azcore.ETag(cloudstore.ETag(c.src.Version)))}
}

func (c *copying) whole(ctx context.Context) error {
	if c.replace != "" {
		if err := c.checkTarget(ctx); err != nil {
			return err
		}
	}
	url, authorization, err := c.grant(ctx)
	if err != nil {
		return err
	}
	defer cloudstore.Await(ctx, c.src.Size)()
	r, err := c.target.CopyFromURL(once(ctx), url, &blob.CopyFromURLOptions{
		CopySourceAuthorization: authorization, SourceModifiedAccessConditions: c.pin(), Metadata: c.metadata,
		BlobAccessConditions: c.conditions(), Tier: c.tier(), CPKScopeInfo: c.encryption(),
	})
	if err := c.result(ctx, err); err != nil {
		return err
	}
	if status := value(r.CopyStatus); status != string(blob.CopyStatusTypeSuccess) {
		return fmt.Errorf("write %q in %s: the copy has the status %q", c.key, c.location, status)
	}
	c.version = version(r.ETag)
	return nil
}

func (c *copying) inBlocks(ctx context.Context, blockSize int64) error {
	if err := c.begin(ctx); err != nil {
		return err
	}
	blocks, err := cloudstore.CopyRanges(ctx, layout(blockSize), c.src.Size, c.copyBlock)
	if err != nil {
		return err
	}
	return c.commit(ctx, blocks, c.src.Size)
}

func (c *copying) copyBlock(ctx context.Context, i int, offset, length int64) (block, error) {
	url, authorization, err := c.grant(ctx)
	if err != nil {
		return block{}, err
	}
	id := c.blockID(i)
	_, err = c.target.StageBlockFromURL(once(ctx), id, url, &blockblob.StageBlockFromURLOptions{
		CopySourceAuthorization: authorization, SourceModifiedAccessConditions: c.pin(),
		Range: blob.HTTPRange{Offset: offset, Count: length}, CPKScopeInfo: c.encryption(),
	})
	return block{id: id}, c.result(ctx, err)
}
