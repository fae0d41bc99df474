package s3store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
	"github.com/waybill/waybill/internal/httpx"
)

// Stat implements [etl.Store].
func (s *Store) Stat(ctx context.Context, key string) (etl.Object, error) {
	_, object, err := s.head(ctx, key)
	return object, err
}

// clientFor returns the client with which to ask for an existing key.
func (s *Store) clientFor(key string) (*service, error) {
	if key == "" {
		return nil, fmt.Errorf("the empty key in %s: %w", s.Location(), fs.ErrNotExist)
	}
	return s.service(), s.service().err
}

func (s *Store) head(ctx context.Context, key string) (*s3.HeadObjectOutput, etl.Object, error) {
	client, err := s.clientFor(key)
	if err != nil {
		return nil, etl.Object{}, err
	}
	out, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.config.Bucket, Key: s.name(key)})
	if err != nil {
		return nil, etl.Object{}, s.fail(ctx, "read", key, s.diagnose(ctx, key, err))
	}
	s.hasBucket.Store(true)
	object := etl.Object{
		Key: key, Size: aws.ToInt64(out.ContentLength), Modified: aws.ToTime(out.LastModified), Version: version(out.ETag),
		MediaType: aws.ToString(out.ContentType), Encoding: aws.ToString(out.ContentEncoding), Metadata: out.Metadata,
	}
	restored := strings.Contains(aws.ToString(out.Restore), `ongoing-request="false"`)
	if (isCold(out.StorageClass) || out.ArchiveStatus != "") && !restored {
		object.Problem = cloudstore.Archived
	}
	return out, object, nil
}

// diagnose returns the cause of a refused HEAD request. Its reply has no body,
// so wrong credentials look like one denied object, and a missing bucket like a
// missing key. The reply to a GET tells them apart.
func (s *Store) diagnose(ctx context.Context, key string, refusal error) error {
	status := replyOf(refusal).StatusCode
	if status < http.StatusMultipleChoices || status > http.StatusNotFound || status == http.StatusNotFound && s.hasBucket.Load() {
		return refusal
	}
	out, err := s.service().GetObject(ctx, &s3.GetObjectInput{Bucket: &s.config.Bucket, Key: s.name(key), Range: new("bytes=0-0")})
	if err == nil {
		_ = out.Body.Close()
	}
	if err == nil || replyOf(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return refusal // the object has been written since
	}
	if explain(err) == fs.ErrNotExist { //nolint:errorlint // only the code NoSuchKey gives the bare error
		s.hasBucket.Store(true)
	}
	return err
}

// Open implements [etl.Store]. A read from the start ends in [etl.ErrChanged] if
// the bytes differ from a checksum that the service keeps for the whole object.
func (s *Store) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	if offset == 0 {
		return s.open(ctx, key, 0, nil)
	}
	return s.open(ctx, key, offset, new(fmt.Sprintf("bytes=%d-", offset)))
}

// OpenStart is Open for the first n bytes, and has the service send no more.
// n must be positive.
func (s *Store) OpenStart(ctx context.Context, key string, n int64) (io.ReadCloser, etl.Object, error) {
	return s.open(ctx, key, 0, new(fmt.Sprintf("bytes=0-%d", n-1)))
}

func (s *Store) open(ctx context.Context, key string, offset int64, span *string) (io.ReadCloser, etl.Object, error) {
	client, err := s.clientFor(key)
	if err != nil {
		return nil, etl.Object{}, err
	}
	in := &s3.GetObjectInput{Bucket: &s.config.Bucket, Key: s.name(key), Range: span}
	out, err := client.GetObject(ctx, in, func(o *s3.Options) {
		if span != nil { // some servers send the whole object's checksum with a range
			o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}
	})
	if err != nil {
		if replyOf(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
			return cloudstore.PastTheEnd(ctx, s, key)
		}
		return nil, etl.Object{}, s.fail(ctx, "read", key, err)
	}
	object := etl.Object{
		Key: key, Size: etl.UnknownSize, Modified: aws.ToTime(out.LastModified), Version: version(out.ETag),
		MediaType: aws.ToString(out.ContentType), Encoding: aws.ToString(out.ContentEncoding), Metadata: out.Metadata,
	}
	if out.ContentLength != nil {
		object.Size = *out.ContentLength
	}
	return cloudstore.Download(checked{out.Body}, object, offset, aws.ToString(out.ContentRange))
}

var errDamaged = httpx.Meaning(errors.New("the object's bytes do not match the checksum that the service keeps for it"), etl.ErrChanged)

// A checked body tells damaged bytes from a failure to read them.
type checked struct{ io.ReadCloser }

func (c checked) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if err != nil && strings.HasPrefix(err.Error(), "checksum did not match") { // the SDK does not export the type
		err = errDamaged
	}
	return n, err
}

func version(etag *string) string { return cloudstore.Version(aws.ToString(etag)) }

// isCold reports whether objects of a class must be restored to be read.
func isCold(class types.StorageClass) bool {
	return class == types.StorageClassGlacier || class == types.StorageClassDeepArchive
}
