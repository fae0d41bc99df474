package connector

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
)

const (
	// inspectors is how many files are read at once, if the store names no number.
	inspectors = 64
	// lookAhead is how many records may wait behind a slow one.
	lookAhead = 1024
	// sniffSize is no less than package mimetype looks at.
	sniffSize = 4096
)

// An inspection is a listed record, which is ready once done is closed.
type inspection struct {
	record *etl.Record
	err    error
	done   chan struct{}
}

// inspected reads many files at once, and yields them in the listing's order.
func (f Files) inspected(ctx context.Context) iter.Seq2[*etl.Record, error] {
	return func(yield func(*etl.Record, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		queue := make(chan *inspection, lookAhead)
		go f.startInspections(ctx, queue)
		defer func() {
			cancel()
			for range queue { //nolint:revive // it is closed when every goroutine has ended
			}
		}()
		for next := range queue {
			if <-next.done; ctx.Err() != nil {
				break
			}
			if _, goOn := etl.OutcomeOf(next.err); !yield(next.record, next.err) || !goOn {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(nil, err)
		}
	}
}

func (f Files) startInspections(ctx context.Context, queue chan<- *inspection) {
	defer close(queue)
	var group errgroup.Group
	group.SetLimit(inspectors)
	if d, ok := f.Store.(etl.Describer); ok && d.Traits().Concurrency > 0 {
		group.SetLimit(d.Traits().Concurrency)
	}
	defer group.Wait() //nolint:errcheck // errors travel in the queue
	for r, err := range f.listed(ctx) {
		next := &inspection{r, err, make(chan struct{})}
		queue <- next
		if err != nil {
			close(next.done)
			continue
		}
		group.Go(func() error {
			defer close(next.done)
			next.err = f.inspect(ctx, r)
			return nil
		})
		if ctx.Err() != nil {
			return
		}
	}
}

// inspect adds what the options ask for. Trouble with this one file rejects it.
func (f Files) inspect(ctx context.Context, r *etl.Record) (err error) {
	gate := flow.From(ctx).Gate
	if err := gate.Enter(ctx); err != nil {
		return err
	}
	defer func() { gate.Leave(err == nil) }()
	if f.Metadata {
		err = f.describe(ctx, r)
	}
	if err == nil && (f.Sniff || f.Hash) {
		err = f.read(ctx, r)
	}
	if etl.IsFatal(err) || etl.IsTransient(err) || ctx.Err() != nil {
		return err
	}
	return etl.Reject(err)
}

func (f Files) describe(ctx context.Context, r *etl.Record) error {
	content := &r.Contents[0]
	return etl.Retry(ctx, func(ctx context.Context) error {
		object, err := f.Store.Stat(ctx, content.Key)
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
	})
}

func (f Files) read(ctx context.Context, r *etl.Record) error {
	content := &r.Contents[0]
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
		content.MediaType = sniff(head.Bytes(), content.MediaType)
		r.SetText("media_type", content.MediaType)
	}
	if f.Hash {
		hash := sha256.New()
		hash.Write(head.Bytes())
		if _, err := io.CopyBuffer(hash, file, buf[:]); err != nil {
			return err
		}
		content.SHA256 = hex.EncodeToString(hash.Sum(nil))
		r.SetText("sha256", content.SHA256)
	}
	return nil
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
