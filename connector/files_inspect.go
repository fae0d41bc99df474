package connector

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/waybill/waybill/etl"
)

// sniffSize is no less than package mimetype looks at.
const sniffSize = 4096

// inspect adds what the options ask for. Trouble with this one file rejects it.
func (f Files) inspect(ctx context.Context, r *etl.Record) (_ *etl.Record, err error) {
	if f.Metadata {
		err = f.describe(ctx, r)
	}
	if err == nil && (f.Sniff || f.Hash) {
		err = f.read(ctx, r)
	}
	if endsExtraction(err) {
		return r, err
	}
	return r, etl.Reject(err)
}

// endsExtraction reports whether err is no lasting fault of one file, and so
// must not be sealed as one.
func endsExtraction(err error) bool {
	return etl.IsFatal(err) || etl.IsTransient(err) || errors.Is(err, context.Canceled)
}

func (f Files) stat(ctx context.Context, key string) (object etl.Object, err error) {
	err = etl.Retry(ctx, func(ctx context.Context) error {
		object, err = f.Store.Stat(ctx, key)
		return err
	})
	return object, err
}

func (f Files) describe(ctx context.Context, r *etl.Record) error {
	content := &r.Contents[0]
	object, err := f.stat(ctx, content.Key)
	if err != nil {
		return err
	}
	if object.Version != content.Version {
		return fmt.Errorf("the file %w while it was extracted", etl.ErrChanged)
	}
	content.MediaType = object.MediaType
	r.SetText("media_type", object.MediaType)
	for _, name := range slices.Sorted(maps.Keys(object.Metadata)) {
		r.Add("metadata."+name, etl.Text(object.Metadata[name]))
	}
	return nil
}

func (f Files) read(ctx context.Context, r *etl.Record) error {
	content := &r.Contents[0]
	if !f.Hash {
		head, err := peek(ctx, f.Store, content.Key)
		if err == nil {
			setMediaType(r, head)
		}
		return err
	}
	file, err := etl.OpenFile(ctx, f.Store, content.Key)
	if err != nil {
		return err
	}
	defer file.Close()
	buf := copyBuffers.Get().(*[copySize]byte)
	defer copyBuffers.Put(buf)
	head := bytes.NewBuffer(buf[:0])
	if _, err := head.ReadFrom(io.LimitReader(file, sniffSize)); err != nil {
		return err
	}
	if f.Sniff {
		setMediaType(r, head.Bytes())
	}
	hash := sha256.New()
	hash.Write(head.Bytes())
	if _, err := io.CopyBuffer(hash, file, buf[:]); err != nil {
		return err
	}
	content.SHA256 = hex.EncodeToString(hash.Sum(nil))
	r.SetText("sha256", content.SHA256)
	return nil
}

func setMediaType(r *etl.Record, head []byte) {
	content := &r.Contents[0]
	content.MediaType = sniff(head, content.MediaType)
	r.SetText("media_type", content.MediaType)
}

// sniff returns the media type of a file that starts with head. Where the bytes
// tell no more than text from binary, the type that the store declares stands.
func sniff(head []byte, declared string) string {
	const binary = "application/octet-stream"
	found, _, _ := strings.Cut(mimetype.Detect(head).String(), ";") // the charset is a guess
	if (found == binary || found == "text/plain") && declared != "" && declared != binary {
		return declared
	}
	return found
}
