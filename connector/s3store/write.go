package s3store

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
	"github.com/waybill/waybill/internal/httpx"
)

// A write is one Put or Copy under way.
type write struct {
	*Store
	key    string
	opts   etl.PutOptions
	hashed hashed // the body, if it is one

	version   string // of the new object
	confirmed bool   // the service has returned each of our checksums

	uploadID *string // of a multipart upload that has begun and not ended
	strayIDs bool    // an upload may have begun whose ID never arrived
}

// A hashed body knows the SHA-256 of what was read from it, as the engine's do.
type hashed interface{ SHA256() []byte }

func (s *Store) newWrite(key string, opts etl.PutOptions) (*write, error) {
	if err := s.service().err; err != nil {
		return nil, err
	}
	if err := s.checkKey(key); err != nil {
		return nil, fmt.Errorf("write %q in %s: %w", key, s.Location(), err)
	}
	return &write{Store: s, key: key, opts: opts}, nil
}

// Put implements [etl.WritableStore]. A new object that fits in one part takes one
// request, with its SHA-256. A larger one is sent in parts, each with its
// CRC-32C, and is aborted if it fails or is cancelled.
func (s *Store) Put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (etl.Object, etl.Evidence, error) {
	if s.config.Plain && opts.Replace != "" && opts.Size < 0 {
		return s.putSpooled(ctx, key, body, opts)
	}
	w, err := s.newWrite(key, opts)
	if err != nil {
		return etl.Object{}, "", err
	}
	defer w.abort(ctx)
	w.hashed, _ = body.(hashed)
	upload := cloudstore.Upload[types.CompletedPart]{Whole: w.putWhole, Begin: w.beginUpload, Part: w.putPart, Commit: w.complete}
	size, err := upload.Send(ctx, layout(cmp.Or(s.config.PartSize, cloudstore.DefaultPartSize)), body, opts.Size)
	if err != nil {
		return etl.Object{}, "", cloudstore.Restartable(err)
	}
	return etl.Object{Key: key, Size: size, Version: w.version}, cloudstore.Evidence(w.confirmed), nil
}

func (w *write) putWhole(ctx context.Context, data []byte) error {
	if w.config.Plain || w.opts.Replace != "" {
		if err := w.checkTarget(ctx); err != nil {
			return err
		}
	}
	body := httpx.NewBody(ctx, data)
	defer body.Close()
	in := &s3.PutObjectInput{
		Bucket: &w.config.Bucket, Key: w.name(w.key), Body: body, ContentLength: new(int64(len(data))),
		ContentType: optional(w.opts.MediaType), ContentEncoding: optional(w.opts.Encoding), Metadata: w.opts.Metadata,
		StorageClass: types.StorageClass(w.config.StorageClass),
	}
	in.ServerSideEncryption, in.SSEKMSKeyId = w.encryption()
	in.IfMatch, in.IfNoneMatch = w.conditions()
	switch {
	case w.config.Plain:
		in.ContentMD5 = contentMD5(data)
	case w.hashed != nil:
		in.ChecksumSHA256 = encodeSum(w.hashed.SHA256())
	default:
		sum := sha256.Sum256(data)
		in.ChecksumSHA256 = encodeSum(sum[:])
	}
	out, err := w.service().PutObject(ctx, in, w.signPayload)
	if err := w.result(ctx, err); err != nil {
		return err
	}
	w.version = version(out.ETag)
	w.confirmed, err = w.confirms(in.ChecksumSHA256, out.ChecksumSHA256)
	return err
}

// signPayload spares both ends a second pass over a body whose checksum is in a
// signed header.
func (w *write) signPayload(o *s3.Options) {
	if !w.config.Plain {
		o.APIOptions = append(o.APIOptions, v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
	}
}

// confirms reports whether the service returned the checksum that was sent.
func (w *write) confirms(sent, returned *string) (bool, error) {
	if sent == nil || aws.ToString(returned) == "" {
		return false, nil
	}
	if *sent != *returned {
		return false, etl.Transient(fmt.Errorf("write %q in %s: the server computed the checksum %s, not %s", w.key, w.Location(), *returned, *sent))
	}
	return true, nil
}

// result is the error of a request that writes.
func (w *write) result(ctx context.Context, err error) error {
	return w.writes.Note(w.fail(ctx, "write", w.key, err))
}

// checkTarget looks at the key before the write. Where the write has a condition
// of its own, that spares work, and the permission to look is not needed.
func (w *write) checkTarget(ctx context.Context) (err error) {
	w.opts.Replace, err = cloudstore.CheckTarget(ctx, w.Store, w.key, w.opts.Replace)
	if errors.Is(err, fs.ErrPermission) && !w.config.Plain {
		return nil
	}
	return err
}

func (w *write) conditions() (ifMatch, ifNoneMatch *string) {
	switch {
	case w.config.Plain:
		return nil, nil
	case w.opts.Replace != "":
		return new(cloudstore.ETag(w.opts.Replace)), nil
	}
	return nil, new("*")
}

func (w *write) encryption() (types.ServerSideEncryption, *string) {
	if w.config.KMSKeyID == "" {
		return "", nil
	}
	return types.ServerSideEncryptionAwsKms, &w.config.KMSKeyID
}

func encodeSum(sum []byte) *string { return new(base64.StdEncoding.EncodeToString(sum)) }

func contentMD5(data []byte) *string {
	sum := md5.Sum(data)
	return encodeSum(sum[:])
}

// Delete implements [etl.WritableStore].
func (s *Store) Delete(ctx context.Context, key string) error {
	client, err := s.clientFor(key)
	if err == nil {
		_, err = client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.config.Bucket, Key: s.name(key)})
		err = s.fail(ctx, "delete", key, err)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
