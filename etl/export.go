package etl

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/flow"
)

// An export is a file that is made while it is written, so it needs no room of
// its own, and its hash is known only at its end.
type export struct {
	render func(context.Context, io.Writer) error
	// announce makes an intent durable that has the hash.
	announce func(Placed) error
}

const exportBuffer = 256 << 10

// errUnchanged ends the write of an export that the target has already.
var errUnchanged = errors.New("the export has not changed")

func (sl *slot) unmeasured() bool { return sl.file.export != nil && sl.want.SHA256 == "" }

// measure makes an export once, only to learn its size and hash.
func (sl *slot) measure(ctx context.Context) error {
	if !sl.unmeasured() {
		return nil
	}
	defer flow.Pause(ctx)()
	return sl.pour(ctx, func(body io.Reader) error {
		_, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, body, make([]byte, exportBuffer))
		return err
	}, func(made Placed) error {
		sl.want = made
		return nil
	})
}

// putExport writes an export. No store commits before the body's end, and by
// then an intent names the bytes, or the write is given up as needless.
func (sl *slot) putExport(ctx context.Context, store WritableStore, opts PutOptions, owner *Placed) (placed Placed, _ error) {
	var object Object
	var evidence Evidence
	opts.Size = UnknownSize // so that the store waits for the end
	err := sl.pour(ctx, func(body io.Reader) (err error) {
		object, evidence, err = store.Put(ctx, sl.Key, pacedReader{ctx, body}, opts)
		return err
	}, func(made Placed) error {
		switch placed = made; {
		case owner != nil && owner.sameBytes(made) && owner.MediaType == made.MediaType:
			return errUnchanged
		case owner == nil && opts.Replace != "":
			return nil // the key was neither free nor ours
		}
		return sl.file.export.announce(made)
	})
	placed.Evidence = evidence
	return placed.storedAs(object, err)
}

// pour has read take the export's bytes as they are made. It calls atEnd before
// read sees their end, and an error of that ends them instead.
func (sl *slot) pour(ctx context.Context, read func(io.Reader) error, atEnd func(made Placed) error) error {
	r, w := io.Pipe()
	var g errgroup.Group
	g.Go(func() error {
		buffered := bufio.NewWriterSize(w, exportBuffer)
		err := sl.file.export.render(ctx, buffered)
		if err == nil {
			err = buffered.Flush()
		}
		if err != nil { // wrapped, so that not even an io.EOF of the exporter's passes for the end
			err = fmt.Errorf("%q cannot be made: %w", sl.Key, err)
		}
		return w.CloseWithError(err)
	})
	body := &exportBody{pipe: r, made: sl.want, sum: sha256.New(), atEnd: atEnd}
	body.made.Size = 0
	err := read(body)
	_, _ = r.Close(), g.Wait() // neither fails
	if body.err == io.EOF {    //nolint:errorlint // a wrapped EOF is the exporter's error
		return err
	}
	return cmp.Or(body.err, err, errors.New("the store did not read the whole export"))
}

type exportBody struct {
	pipe  io.Reader
	made  Placed
	sum   hash.Hash
	atEnd func(Placed) error
	err   error // sticky
}

func (b *exportBody) Read(p []byte) (n int, _ error) {
	if b.err != nil {
		return 0, b.err
	}
	n, b.err = b.pipe.Read(p)
	b.sum.Write(p[:n])
	if b.made.Size += int64(n); b.err == io.EOF { //nolint:errorlint // as in pour
		b.made.SHA256 = hex.EncodeToString(b.sum.Sum(nil))
		b.err = cmp.Or(b.atEnd(b.made), io.EOF)
	}
	return n, b.err
}
