package azurestore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"io/fs"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
	"github.com/waybill/waybill/internal/httpx"
)

// crcPolynomial is that of Azure's CRC-64.
const crcPolynomial = 0x9A6C9329AC4BC9B5

// A write is one Put or Copy under way.
type write struct {
	*Store
	target   *blockblob.Client
	key      string
	replace  string
	headers  blob.HTTPHeaders
	metadata map[string]*string
	// nonce keeps our blocks apart from those of any other write to the key.
	nonce string

	version   string // of the new blob
	confirmed bool   // the service has returned each of our checksums
}

// A block is staged, and part of no blob until it is committed.
type block struct {
	id        string
	confirmed bool
}

func (s *Store) newWrite(key string, opts etl.PutOptions) (*write, error) {
	if err := s.checkKey(key); err != nil {
		return nil, fmt.Errorf("write %q in %s: %w", key, s.location, err)
	}
	target, err := s.blob(key)
	if err != nil {
		return nil, err
	}
	w := &write{Store: s, target: target, key: key, replace: opts.Replace, metadata: map[string]*string{}}
	w.describe(opts)
	return w, nil
}

// describe sets the headers and metadata that opts has, and keeps the others.
func (w *write) describe(opts etl.PutOptions) {
	w.headers.BlobContentType = cmp.Or(optional(opts.MediaType), w.headers.BlobContentType)
	w.headers.BlobContentEncoding = cmp.Or(optional(opts.Encoding), w.headers.BlobContentEncoding)
	for name, text := range opts.Metadata {
		w.metadata[name] = &text
	}
}

// Put implements [etl.WritableStore]. A new blob that fits in one block takes one
// request, with its MD5. A larger one is sent in blocks, each with its CRC-64.
// The blocks of a failed upload are never visible, and Azure discards them at the
// key's next write or after a week.
func (s *Store) Put(ctx context.Context, key string, body io.Reader, opts etl.PutOptions) (etl.Object, etl.Evidence, error) {
	w, err := s.newWrite(key, opts)
	if err != nil {
		return etl.Object{}, "", err
	}
	upload := cloudstore.Upload[block]{Whole: w.putWhole, Begin: w.begin, Part: w.putBlock, Commit: w.commit}
	size, err := upload.Send(ctx, layout(cmp.Or(s.config.BlockSize, cloudstore.DefaultPartSize)), body, opts.Size)
	if err != nil {
		return etl.Object{}, "", cloudstore.Restartable(err)
	}
	return etl.Object{Key: key, Size: size, Version: w.version}, cloudstore.Evidence(w.confirmed), nil
}

func layout(blockSize int64) cloudstore.Layout {
	return cloudstore.Layout{PartSize: blockSize, MaxPartSize: maxBlockSize, MaxParts: maxBlocks}
}

func (w *write) putWhole(ctx context.Context, data []byte) error {
	if w.replace != "" {
		if err := w.checkTarget(ctx); err != nil {
			return err
		}
	}
	body, sum := httpx.NewBody(ctx, data), md5.Sum(data)
	defer body.Close()
	r, err := w.target.Upload(once(ctx), body, &blockblob.UploadOptions{
		TransactionalValidation: blob.TransferValidationTypeMD5(sum[:]),
		HTTPHeaders:             &w.headers, Metadata: w.metadata,
		AccessConditions: w.conditions(), Tier: w.tier(), CPKScopeInfo: w.encryption(),
	})
	if err := w.result(ctx, err); err != nil {
		return err
	}
	w.version, w.confirmed = version(r.ETag), bytes.Equal(r.ContentMD5, sum[:])
	return nil
}

// checkTarget looks at the key before the write. As the write has a condition of
// its own, the permission to look is not needed.
func (w *write) checkTarget(ctx context.Context) (err error) {
	if w.replace, err = cloudstore.CheckTarget(ctx, w.Store, w.key, w.replace); errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// begin spares staging blocks that cannot be committed.
func (w *write) begin(ctx context.Context) error {
	w.nonce = rand.Text()
	return w.checkTarget(ctx)
}

// blockID has one length for every block, as Azure demands.
func (w *write) blockID(i int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%.24s-%05d", w.nonce, i))
}

func (w *write) putBlock(ctx context.Context, i int, data []byte) (block, error) {
	body, sum, id := httpx.NewBody(ctx, data), crc64.Checksum(data, crc64.MakeTable(crcPolynomial)), w.blockID(i)
	defer body.Close()
	r, err := w.target.StageBlock(once(ctx), id, body, &blockblob.StageBlockOptions{
		TransactionalValidation: blob.TransferValidationTypeCRC64(sum), CPKScopeInfo: w.encryption(),
	})
	return block{id, bytes.Equal(r.ContentCRC64, binary.LittleEndian.AppendUint64(nil, sum))}, w.result(ctx, err)
}

func (w *write) commit(ctx context.Context, blocks []block, size int64) error {
	ids := make([]string, len(blocks))
	for i, b := range blocks {
		ids[i] = b.id
	}
	w.confirmed = !slices.ContainsFunc(blocks, func(b block) bool { return !b.confirmed })
	return etl.Retry(ctx, func(ctx context.Context) error {
		defer cloudstore.Await(ctx, size)()
		r, err := w.target.CommitBlockList(once(ctx), ids, &blockblob.CommitBlockListOptions{
			HTTPHeaders: &w.headers, Metadata: w.metadata,
			AccessConditions: w.conditions(), Tier: w.tier(), CPKScopeInfo: w.encryption(),
		})
		w.version = version(r.ETag)
		return w.result(ctx, err)
	})
}

// result is the error of a request that writes.
func (w *write) result(ctx context.Context, err error) error {
	return w.writes.Note(w.fail(ctx, "write", w.key, err))
}

func (w *write) conditions() *blob.AccessConditions {
	condition := &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}
	if w.replace != "" {
		condition = &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(cloudstore.ETag(w.replace)))}
	}
	return &blob.AccessConditions{ModifiedAccessConditions: condition}
}

func (w *write) tier() *blob.AccessTier { return optional(blob.AccessTier(w.config.AccessTier)) }

func (w *write) encryption() *blob.CPKScopeInfo {
	return &blob.CPKScopeInfo{EncryptionScope: optional(w.config.EncryptionScope)}
}

// Delete implements [etl.WritableStore]. It leaves a blob that has snapshots,
// and says so.
func (s *Store) Delete(ctx context.Context, key string) error {
	client, err := s.blob(key)
	if err == nil {
		_, err = client.Delete(once(ctx), nil)
		err = s.fail(ctx, "delete", key, err)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
