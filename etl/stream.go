package etl

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"strings"

	"github.com/waybill/waybill/internal/flow"
)

// OpenFile reads an object of any store. It is how sources and rules read
// their files: it retries, resumes a broken download, keeps to the bandwidth
// limit, and fails if the file changes meanwhile. When the file has been read
// to its end, its SHA-256 is recorded in the dataset as an [Input].
func OpenFile(ctx context.Context, store Store, key string) (io.ReadCloser, error) {
	if store == nil {
		return nil, fmt.Errorf("open %q: no Store is set", key)
	}
	s, err := openStream(ctx, store, Content{Key: key, Size: UnknownSize})
	if err != nil {
		return nil, err
	}
	s.isInput = true
	return s, nil
}

// A stream reads one version of one object. Every byte that the engine moves
// passes through one. It holds back the last bytes until size and hashes are
// known to be right, so that no store commits a wrong object.
type stream struct {
	ctx     context.Context
	store   Store
	want    Content
	object  Object // as first opened
	isInput bool

	body    io.ReadCloser // nil between connections
	bodyCtx context.Context
	dog     *flow.Watchdog

	offset      int64
	sha256, md5 hash.Hash
	err         error // sticky; io.EOF after a good read
}

func openStream(ctx context.Context, store Store, want Content) (*stream, error) {
	s := &stream{ctx: ctx, store: store, want: want, sha256: sha256.New()}
	if want.MD5 != "" {
		s.md5 = md5.New()
	}
	if err := retry(ctx, s.connect); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *stream) connect() error {
	if err := flow.Request(s.ctx); err != nil {
		return err
	}
	ctx, dog := flow.Watch(s.ctx)
	body, object, err := s.store.Open(ctx, s.want.Key, s.offset)
	if err != nil {
		err = stalled(ctx, err)
		dog.Stop()
		return err
	}
	s.body, s.bodyCtx, s.dog = body, ctx, dog
	dog.Idle()
	if s.want.Version != "" && object.Version != s.want.Version {
		s.hangUp()
		return s.changed("version", object.Version, s.want.Version)
	}
	if s.want.Size >= 0 && object.Size >= 0 && object.Size != s.want.Size {
		s.hangUp()
		return s.changed("size", fmt.Sprint(object.Size), fmt.Sprint(s.want.Size))
	}
	if s.offset == 0 {
		s.object, s.want.Version = object, object.Version
		s.want.Size = max(s.want.Size, object.Size)
	}
	return nil
}

func (s *stream) changed(what, got, want string) error {
	return fmt.Errorf("%q in %s has %w: its %s is %s, not %s", s.want.Key, s.store.Location(), ErrChanged, what, got, want)
}

func (s *stream) hangUp() {
	if s.body != nil {
		_ = s.body.Close() // nothing was written, so nothing can be lost
		s.dog.Stop()
		s.body = nil
	}
}

func (s *stream) Read(p []byte) (int, error) {
	if s.err != nil || len(p) == 0 {
		return 0, s.err
	}
	defer flow.Pause(s.ctx)()
	n, err := s.fetch(p[:flow.Chunk(s.ctx, len(p))])
	s.sha256.Write(p[:n])
	if s.md5 != nil {
		s.md5.Write(p[:n])
	}
	if err == nil && s.offset == s.want.Size {
		_, err = s.fetch(make([]byte, 1))
	}
	if s.want.Size >= 0 && s.offset > s.want.Size {
		err = s.changed("size", "larger", fmt.Sprint(s.want.Size))
	}
	if errors.Is(err, io.EOF) && classOf(err) == 0 {
		err = s.finish()
	}
	if moved := flow.Moved(s.ctx, n); moved != nil {
		err = moved
	}
	if s.err = err; s.failure() != nil {
		return 0, err
	}
	return n, err
}

// fetch reads at least one byte, and connects again where that is safe.
func (s *stream) fetch(p []byte) (n int, err error) {
	atEnd := false
	err = retry(s.ctx, func() error {
		if s.body == nil {
			if err := s.connect(); err != nil {
				return err
			}
		}
		s.dog.Busy()
		var err error
		for n == 0 && err == nil {
			n, err = s.body.Read(p)
		}
		s.dog.Idle()
		s.offset += int64(n)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			if atEnd = s.offset >= s.want.Size; atEnd {
				return nil
			}
			err = fmt.Errorf("%q in %s ended after %d of %d bytes: %w", s.want.Key, s.store.Location(), s.offset, s.want.Size, io.ErrUnexpectedEOF)
		}
		if err == nil {
			return nil
		}
		err = stalled(s.bodyCtx, err)
		s.hangUp()
		switch {
		case !IsTransient(err):
			return err
		case s.offset == s.want.Size:
			atEnd = true
			return nil
		case s.offset > 0 && s.want.Version == "" && s.want.SHA256 == "" && s.want.MD5 == "":
			// Nothing would show that the rest is of the same file.
			return errCannotResume{err}
		case n > 0:
			return nil
		}
		return err
	})
	if broken, ok := errors.AsType[errCannotResume](err); ok {
		return n, Transient(broken.cause)
	}
	if err == nil && atEnd {
		err = io.EOF
	}
	return n, err
}

// errCannotResume hides a transient error from the stream's own retries.
type errCannotResume struct{ cause error }

func (e errCannotResume) Error() string { return e.cause.Error() }

// finish checks the hashes, and returns io.EOF if they hold.
func (s *stream) finish() error {
	if got := s.sum(); s.want.SHA256 != "" && !strings.EqualFold(got, s.want.SHA256) {
		return s.changed("SHA-256", got, s.want.SHA256)
	}
	if s.md5 != nil {
		if got := hex.EncodeToString(s.md5.Sum(nil)); !strings.EqualFold(got, s.want.MD5) {
			return s.changed("MD5", got, s.want.MD5)
		}
	}
	if s.isInput {
		noteInput(s.ctx, Input{s.store.Location(), s.want.Key, s.offset, s.sum()})
	}
	return io.EOF
}

// SHA256 returns the hash of what has been read, so that a store need not work it out again.
func (s *stream) SHA256() []byte { return s.sha256.Sum(nil) }

func (s *stream) sum() string { return hex.EncodeToString(s.SHA256()) }

// failure returns the error that ended the stream early, if any.
func (s *stream) failure() error {
	if s.err == io.EOF { //nolint:errorlint // only finish sets a bare EOF
		return nil
	}
	return s.err
}

func (s *stream) Close() error {
	s.hangUp()
	if s.err == nil {
		s.err = fs.ErrClosed
	}
	return nil
}

// A pacedReader keeps bytes of our own making to the bandwidth limit, and
// shows the stall timer that they move.
type pacedReader struct {
	ctx context.Context
	r   io.Reader
}

func (p pacedReader) Read(b []byte) (int, error) {
	defer flow.Pause(p.ctx)()
	n, err := p.r.Read(b[:flow.Chunk(p.ctx, len(b))])
	if moved := flow.Moved(p.ctx, n); moved != nil {
		return 0, moved
	}
	return n, err
}
