package s3store

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
	"github.com/waybill/waybill/internal/httpx"
)

const (
	// abortLimit is how long a failed or cancelled write may spend on cleaning up.
	abortLimit   = 10 * time.Second
	sweepsAtOnce = 32
)

func layout(partSize int64) cloudstore.Layout {
	return cloudstore.Layout{PartSize: partSize, MaxPartSize: maxPartSize, MaxParts: maxParts}
}

func (w *write) beginUpload(ctx context.Context) error {
	in := &s3.CreateMultipartUploadInput{
		ContentType: optional(w.opts.MediaType), ContentEncoding: optional(w.opts.Encoding), Metadata: w.opts.Metadata,
	}
	if !w.config.Plain {
		in.ChecksumAlgorithm = types.ChecksumAlgorithmCrc32c
	}
	return w.begin(ctx, in)
}

// begin starts a multipart upload with the headers of in.
func (w *write) begin(ctx context.Context, in *s3.CreateMultipartUploadInput) error {
	if err := w.checkTarget(ctx); err != nil {
		return err
	}
	in.Bucket, in.Key, in.StorageClass = &w.config.Bucket, w.name(w.key), types.StorageClass(w.config.StorageClass)
	in.ServerSideEncryption, in.SSEKMSKeyId = w.encryption()
	return etl.Retry(ctx, func(ctx context.Context) error {
		out, err := w.service().CreateMultipartUpload(ctx, in)
		if err == nil {
			w.uploadID = out.UploadId
		} else if status := replyOf(err).StatusCode; status/100 != 4 && status != http.StatusServiceUnavailable {
			w.strayIDs = true
		}
		return w.result(ctx, err)
	})
}

// putPart gives the part a checksum only if the service has confirmed it.
func (w *write) putPart(ctx context.Context, i int, data []byte) (types.CompletedPart, error) {
	body := httpx.NewBody(ctx, data)
	defer body.Close()
	in := &s3.UploadPartInput{
		Bucket: &w.config.Bucket, Key: w.name(w.key), UploadId: w.uploadID, PartNumber: new(int32(i + 1)),
		Body: body, ContentLength: new(int64(len(data))),
	}
	if w.config.Plain {
		in.ContentMD5 = contentMD5(data)
	} else {
		sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
		in.ChecksumCRC32C = encodeSum(binary.BigEndian.AppendUint32(nil, sum))
	}
	out, err := w.service().UploadPart(ctx, in, w.signPayload)
	if err := w.result(ctx, err); err != nil {
		return types.CompletedPart{}, err
	}
	part := types.CompletedPart{PartNumber: in.PartNumber, ETag: out.ETag}
	confirmed, err := w.confirms(in.ChecksumCRC32C, out.ChecksumCRC32C)
	if confirmed {
		part.ChecksumCRC32C = in.ChecksumCRC32C
	}
	return part, err
}

func (w *write) complete(ctx context.Context, parts []types.CompletedPart, size int64) error {
	in := &s3.CompleteMultipartUploadInput{
		Bucket: &w.config.Bucket, Key: w.name(w.key), UploadId: w.uploadID,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	}
	in.IfMatch, in.IfNoneMatch = w.conditions()
	if !w.config.Plain {
		in.MpuObjectSize = &size
	}
	return etl.Retry(ctx, func(ctx context.Context) error {
		defer cloudstore.Await(ctx, size)()
		out, err := w.service().CompleteMultipartUpload(ctx, in)
		if err != nil && replyOf(err).StatusCode == http.StatusConflict && etl.IsTransient(explain(err)) {
			err = cloudstore.ErrPartsLost // S3 does not let an upload that lost a race be completed again
		}
		if err := w.result(ctx, err); err != nil {
			return err
		}
		w.uploadID, w.version = nil, version(out.ETag)
		w.confirmed = !slices.ContainsFunc(parts, func(p types.CompletedPart) bool { return p.ChecksumCRC32C == nil })
		return nil
	})
}

// abort removes what an unfinished upload has left, even after cancellation. If
// it cannot, the parts wait for [Store.Sweep].
func (w *write) abort(ctx context.Context) {
	if w.uploadID == nil && !w.strayIDs {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortLimit)
	defer cancel()
	if w.uploadID != nil {
		_ = w.abortUpload(ctx, w.key, w.uploadID)
	}
	if w.strayIDs {
		_ = w.sweep(ctx, w.key)
	}
}

func (s *Store) abortUpload(ctx context.Context, key string, id *string) error {
	return etl.Retry(ctx, func(ctx context.Context) error {
		_, err := s.service().AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &s.config.Bucket, Key: s.name(key), UploadId: id})
		return s.fail(ctx, "abort the upload of", key, err)
	})
}

// Sweep implements [etl.Sweeper] by aborting the unfinished uploads of keys.
// Where the credentials or the server do not allow that, it does nothing.
func (s *Store) Sweep(ctx context.Context, keys []string) error {
	if err := s.service().err; err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(sweepsAtOnce)
	for _, key := range keys {
		group.Go(func() error { return s.sweep(groupCtx, key) })
	}
	return group.Wait()
}

// sweep asks for one key, as MinIO lists uploads by no shorter prefix.
func (s *Store) sweep(ctx context.Context, key string) error {
	var out *s3.ListMultipartUploadsOutput
	err := etl.Retry(ctx, func(ctx context.Context) (err error) {
		out, err = s.service().ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{
			Bucket: &s.config.Bucket, Prefix: s.name(key), EncodingType: types.EncodingTypeUrl,
		})
		return s.fail(ctx, "list the uploads of", key, err)
	})
	if err != nil {
		return unlessRefused(ctx, err)
	}
	for _, upload := range out.Uploads {
		if name, err := decodeKey(upload.Key, out.EncodingType); err != nil || name != s.folder+key {
			continue
		}
		if err := unlessRefused(ctx, s.abortUpload(ctx, key, upload.UploadId)); err != nil {
			return err
		}
	}
	return nil
}

// unlessRefused drops the error of a request that the server will never grant.
func unlessRefused(ctx context.Context, err error) error {
	if ctx.Err() != nil || etl.IsTransient(err) || etl.IsFatal(err) {
		return err
	}
	return nil
}
