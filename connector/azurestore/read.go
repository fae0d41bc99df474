package azurestore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
)

// Stat implements [etl.Store].
func (s *Store) Stat(ctx context.Context, key string) (etl.Object, error) {
	_, object, err := s.properties(ctx, key)
	return object, err
}

func (s *Store) properties(ctx context.Context, key string) (blob.HTTPHeaders, etl.Object, error) {
	client, err := s.blob(key)
	if err != nil {
		return blob.HTTPHeaders{}, etl.Object{}, err
	}
	p, err := client.GetProperties(once(ctx), nil)
	if err != nil {
		return blob.HTTPHeaders{}, etl.Object{}, s.fail(ctx, "read", key, err)
	}
	return blob.ParseHTTPHeaders(p), etl.Object{
		Key: key, Size: value(p.ContentLength), Modified: value(p.LastModified), Version: version(p.ETag),
		MediaType: value(p.ContentType), Encoding: value(p.ContentEncoding), Metadata: lowered(p.Metadata),
		Problem: problem(blob.AccessTier(value(p.AccessTier)), p.CopyStatus),
	}, nil
}

// Open implements [etl.Store].
func (s *Store) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	return s.open(ctx, key, blob.HTTPRange{Offset: offset})
}

// OpenStart is Open for the first n bytes, and has the service send no more.
// n must be positive.
func (s *Store) OpenStart(ctx context.Context, key string, n int64) (io.ReadCloser, etl.Object, error) {
	return s.open(ctx, key, blob.HTTPRange{Count: n})
}

func (s *Store) open(ctx context.Context, key string, span blob.HTTPRange) (io.ReadCloser, etl.Object, error) {
	client, err := s.blob(key)
	if err != nil {
		return nil, etl.Object{}, err
	}
	r, err := client.DownloadStream(once(ctx), &blob.DownloadStreamOptions{Range: span})
	if reply, ok := errors.AsType[*azcore.ResponseError](err); ok && reply.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return cloudstore.PastTheEnd(ctx, s, key)
	}
	if err != nil {
		return nil, etl.Object{}, s.fail(ctx, "read", key, err)
	}
	if why := problem("", r.CopyStatus); why != "" {
		_ = r.Body.Close()
		return nil, etl.Object{}, fmt.Errorf("read %q in %s: %s", key, s.location, why)
	}
	object := etl.Object{
		Key: key, Size: etl.UnknownSize, Modified: value(r.LastModified), Version: version(r.ETag),
		MediaType: value(r.ContentType), Encoding: value(r.ContentEncoding), Metadata: lowered(r.Metadata),
	}
	if r.ContentLength != nil {
		object.Size = *r.ContentLength
	}
	return cloudstore.Download(r.Body, object, span.Offset, value(r.ContentRange))
}

// List implements [etl.Store]. The empty blobs that stand for directories are
// folders. A blob has a Problem if it is archived or is an unfinished copy.
func (s *Store) List(ctx context.Context, prefix string) iter.Seq2[etl.Object, error] {
	return cloudstore.List(ctx, s.folder, func(ctx context.Context, marker string) ([]etl.Object, string, error) {
		if s.err != nil {
			return nil, "", s.err
		}
		page, err := s.client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{
			Prefix: optional(s.folder + prefix), Marker: optional(marker),
			Include: container.ListBlobsInclude{Metadata: true, Copy: true},
		}).NextPage(once(ctx))
		if err != nil {
			return nil, "", s.fail(ctx, "list", prefix, err)
		}
		if page.Segment == nil {
			return nil, "", etl.Transient(fmt.Errorf("list %q in %s: the reply is not a listing; check the endpoint", prefix, s.location))
		}
		objects := make([]etl.Object, len(page.Segment.BlobItems))
		for i, item := range page.Segment.BlobItems {
			objects[i] = listed(item)
		}
		return objects, value(page.NextMarker), nil
	})
}

func listed(item *container.BlobItem) etl.Object {
	p := value(item.Properties)
	o := etl.Object{
		Key: value(item.Name), Size: value(p.ContentLength), Modified: value(p.LastModified), Version: version(p.ETag),
		Problem: problem(value(p.AccessTier), p.CopyStatus),
	}
	o.Folder = o.Size == 0 && (strings.HasSuffix(o.Key, "/") || strings.EqualFold(lowered(item.Metadata)["hdi_isfolder"], "true"))
	return o
}

func problem(tier blob.AccessTier, copyStatus *blob.CopyStatusType) string {
	if tier == blob.AccessTierArchive {
		return cloudstore.Archived
	}
	if status := value(copyStatus); status != "" && status != blob.CopyStatusTypeSuccess {
		return fmt.Sprintf("it is a copy with the status %q, so its bytes are missing", status)
	}
	return ""
}

func version(etag *azcore.ETag) string { return cloudstore.Version(string(value(etag))) }

// lowered returns metadata in lower case, as the SDK's calls disagree on that.
func lowered(metadata map[string]*string) map[string]string {
	if len(metadata) == 0 {
		return nil
	}
	m := make(map[string]string, len(metadata))
	for name, text := range metadata {
		m[strings.ToLower(name)] = value(text)
	}
	return m
}
