package s3store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
)

const copyPartSize = 256 << 20

// Copy implements [etl.Copier] for a source in any bucket of the same service
// that this store's credentials can read. It keeps headers, metadata and tags.
// It takes one request, or two if opts sets a header.
//
// Some servers, such as MinIO, ignore the condition that the key be free on a
// copy. The engine lists the target first, and other callers should too.
func (s *Store) Copy(ctx context.Context, key string, from etl.Store, src etl.Content, opts etl.PutOptions) (etl.Object, error) {
	source, ok := from.(*Store)
	if !ok || s.config.Plain || source.config.Plain || source.service().endpoint != s.service().endpoint {
		return etl.Object{}, errors.ErrUnsupported
	}
	w, err := s.newWrite(key, opts)
	if err != nil {
		return etl.Object{}, err
	}
	defer w.abort(ctx)
	c := copying{write: w, source: source, src: src}
	limit := cmp.Or(s.config.CopySize, maxPartSize)
	if src.Version == "" || src.Size < 0 || src.Size > limit || cloudstore.SetsHeaders(opts) {
		if err := c.readHeaders(ctx); err != nil {
			return etl.Object{}, err
		}
	}
	if c.src.Size > limit {
		err = cloudstore.Restartable(c.inParts(ctx, min(limit, copyPartSize)))
	} else {
		err = c.whole(ctx)
	}
	if err != nil {
		return etl.Object{}, cloudstore.ExplainCopy(ctx, err, source, c.src)
	}
	return etl.Object{Key: key, Size: c.src.Size, Version: w.version}, nil
}

// copying is a write whose bytes come from another object.
type copying struct {
	*write
	source *Store
	src    etl.Content
	// headers are the source's, with those of opts laid over them.
	headers *s3.HeadObjectOutput
	expires *time.Time
}

func (c *copying) readHeaders(ctx context.Context) error {
	var found etl.Object
	err := etl.Retry(ctx, func(ctx context.Context) (err error) {
		c.headers, found, err = c.source.head(ctx, c.src.Key)
		return err
	})
	if err != nil {
		return err
	}
	if err := cloudstore.CheckSource(c.source, c.src, found); err != nil {
		return err
	}
	c.src.Version, c.src.Size = found.Version, found.Size
	h := c.headers
	h.ContentType = cmp.Or(optional(c.opts.MediaType), h.ContentType)
	h.ContentEncoding = cmp.Or(optional(c.opts.Encoding), h.ContentEncoding)
	if h.Metadata == nil {
		h.Metadata = map[string]string{}
	}
	maps.Copy(h.Metadata, c.opts.Metadata)
	if expires, err := http.ParseTime(aws.ToString(h.ExpiresString)); err == nil {
		c.expires = &expires
	}
	return nil
}

// from returns the source as a request names it, and the condition that pins it.
func (c *copying) from() (source, ifMatch *string) {
	path := httpbinding.EscapePath(c.source.config.Bucket+"/"+c.source.folder+c.src.Key, false)
	return &path, new(cloudstore.ETag(c.src.Version))
}

func (c *copying) whole(ctx context.Context) error {
	if c.opts.Replace != "" {
		if err := c.checkTarget(ctx); err != nil {
			return err
		}
	}
	in := &s3.CopyObjectInput{Bucket: &c.config.Bucket, Key: c.name(c.key), StorageClass: types.StorageClass(c.config.StorageClass)}
	in.CopySource, in.CopySourceIfMatch = c.from()
	in.ServerSideEncryption, in.SSEKMSKeyId = c.encryption()
	in.IfMatch, in.IfNoneMatch = c.conditions()
	if h := c.headers; h != nil {
		in.MetadataDirective, in.Metadata = types.MetadataDirectiveReplace, h.Metadata
		in.ContentType, in.ContentEncoding, in.ContentLanguage = h.ContentType, h.ContentEncoding, h.ContentLanguage
		in.ContentDisposition, in.CacheControl, in.Expires = h.ContentDisposition, h.CacheControl, c.expires
	}
	defer cloudstore.Await(ctx, c.src.Size)()
	out, err := c.service().CopyObject(ctx, in)
	if err := c.result(ctx, err); err != nil {
		return err
	}
	if out.CopyObjectResult == nil || out.CopyObjectResult.ETag == nil {
		return etl.Transient(fmt.Errorf("write %q in %s: the reply does not say that the copy was made", c.key, c.Location()))
	}
	c.version = version(out.CopyObjectResult.ETag)
	return nil
}

// inParts has to set the headers and tags, which only a whole copy inherits.
func (c *copying) inParts(ctx context.Context, partSize int64) error {
	tags, err := c.readTags(ctx)
	if err != nil {
		return err
	}
	h := c.headers
	err = c.begin(ctx, &s3.CreateMultipartUploadInput{
		ContentType: h.ContentType, ContentEncoding: h.ContentEncoding, ContentLanguage: h.ContentLanguage,
		ContentDisposition: h.ContentDisposition, CacheControl: h.CacheControl, Expires: c.expires,
		Metadata: h.Metadata, Tagging: optional(tags),
	})
	if err != nil {
		return err
	}
	parts, err := cloudstore.CopyRanges(ctx, layout(partSize), c.src.Size, c.copyPart)
	if err != nil {
		return err
	}
	return c.complete(ctx, parts, c.src.Size)
}

func (c *copying) copyPart(ctx context.Context, i int, offset, length int64) (types.CompletedPart, error) {
	in := &s3.UploadPartCopyInput{
		Bucket: &c.config.Bucket, Key: c.name(c.key), UploadId: c.uploadID, PartNumber: new(int32(i + 1)),
		CopySourceRange: new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)),
	}
	in.CopySource, in.CopySourceIfMatch = c.from()
	out, err := c.service().UploadPartCopy(ctx, in)
	if err := c.result(ctx, err); err != nil {
		return types.CompletedPart{}, err
	}
	if out.CopyPartResult == nil || out.CopyPartResult.ETag == nil {
		return types.CompletedPart{}, errors.New("the server cannot copy parts")
	}
	return types.CompletedPart{PartNumber: in.PartNumber, ETag: out.CopyPartResult.ETag}, nil
}

// readTags returns the source's tags as a query. That they cannot be read is an
// error only if the source is known to have some.
func (c *copying) readTags(ctx context.Context) (string, error) {
	tags := url.Values{}
	err := etl.Retry(ctx, func(ctx context.Context) error {
		out, err := c.source.service().GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: &c.source.config.Bucket, Key: c.source.name(c.src.Key)})
		if err != nil {
			return c.source.fail(ctx, "read the tags of", c.src.Key, err)
		}
		for _, tag := range out.TagSet {
			tags.Set(aws.ToString(tag.Key), aws.ToString(tag.Value))
		}
		return nil
	})
	if aws.ToInt32(c.headers.TagCount) == 0 {
		err = unlessRefused(ctx, err)
	}
	return strings.ReplaceAll(tags.Encode(), "+", "%20"), err
}
