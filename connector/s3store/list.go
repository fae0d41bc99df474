package s3store

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
)

// List implements [etl.Store]. An empty object whose key ends in "/" is a
// folder, and an archived one that is not restored has a Problem.
func (s *Store) List(ctx context.Context, prefix string) iter.Seq2[etl.Object, error] {
	page := s.page
	if s.config.Plain {
		page = s.plainPage
	}
	return cloudstore.List(ctx, s.folder, func(ctx context.Context, token string) ([]etl.Object, string, error) {
		if err := s.service().err; err != nil {
			return nil, "", err
		}
		objects, next, err := page(ctx, optional(s.folder+prefix), optional(token))
		if err == nil {
			s.hasBucket.Store(true)
		}
		return objects, next, s.fail(ctx, "list", prefix, err)
	})
}

func (s *Store) page(ctx context.Context, prefix, token *string) (objects []etl.Object, next string, err error) {
	out, err := s.service().ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: &s.config.Bucket, Prefix: prefix, ContinuationToken: token,
		EncodingType:             types.EncodingTypeUrl, // XML cannot carry every key
		OptionalObjectAttributes: []types.OptionalObjectAttributes{types.OptionalObjectAttributesRestoreStatus},
	})
	if err != nil {
		return nil, "", err
	}
	if out.Name == nil && out.IsTruncated == nil {
		return nil, "", etl.Transient(errNoListing)
	}
	if aws.ToBool(out.IsTruncated) {
		if next = aws.ToString(out.NextContinuationToken); next == "" {
			return nil, "", errNoListing
		}
	}
	objects, err = listed(out.Contents, out.EncodingType)
	return objects, next, err
}

// plainPage uses the first version of the call, which a device may answer with
// all its keys at once and in any order.
func (s *Store) plainPage(ctx context.Context, prefix, marker *string) (objects []etl.Object, next string, err error) {
	out, err := s.service().ListObjects(ctx, &s3.ListObjectsInput{Bucket: &s.config.Bucket, Prefix: prefix, Marker: marker})
	if err != nil {
		return nil, "", err
	}
	if out.Name == nil && out.IsTruncated == nil && len(out.Contents) == 0 {
		return nil, "", etl.Transient(errNoListing)
	}
	if objects, err = listed(out.Contents, out.EncodingType); err != nil {
		return nil, "", err
	}
	slices.SortFunc(objects, func(a, b etl.Object) int { return cmp.Compare(a.Key, b.Key) })
	if aws.ToBool(out.IsTruncated) {
		if len(objects) == 0 {
			return nil, "", errNoListing
		}
		next = objects[len(objects)-1].Key
	}
	return objects, next, nil
}

func listed(contents []types.Object, encoding types.EncodingType) ([]etl.Object, error) {
	objects := make([]etl.Object, len(contents))
	for i, c := range contents {
		key, err := decodeKey(c.Key, encoding)
		if err != nil {
			return nil, err
		}
		o := etl.Object{Key: key, Size: aws.ToInt64(c.Size), Modified: aws.ToTime(c.LastModified), Version: version(c.ETag)}
		o.Folder = o.Size == 0 && strings.HasSuffix(key, "/")
		restored := c.RestoreStatus != nil && c.RestoreStatus.RestoreExpiryDate != nil
		if isCold(types.StorageClass(c.StorageClass)) && !restored {
			o.Problem = cloudstore.Archived
		}
		objects[i] = o
	}
	return objects, nil
}

// decodeKey undoes the encoding that the reply, and not the request, names.
func decodeKey(key *string, encoding types.EncodingType) (string, error) {
	if encoding != types.EncodingTypeUrl {
		return aws.ToString(key), nil
	}
	decoded, err := url.QueryUnescape(aws.ToString(key))
	if err != nil {
		return "", fmt.Errorf("the listed key %q: %w", *key, err)
	}
	return decoded, nil
}
