package sftpstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/pkg/sftp"

	"github.com/waybill/waybill/etl"
)

const (
	// chunkSize is the largest request that every server must serve. Within it,
	// pkg/sftp asks again after a short read; beyond it, it drops the rest.
	chunkSize = 32 << 10
	// A store's transfers share allChunks requests in flight. Each has at least
	// two, and at most fileChunks, which fill an SSH channel's window.
	allChunks, fileChunks = 512, 64
)

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// window returns how many requests one of n transfers may have in flight.
func window(n int32) int { return min(max(allChunks/int(n), 2), fileChunks) }

// Open implements [etl.Store]. The reader gives exactly as many bytes as the
// file had when it was opened, or fails.
func (s *Store) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, etl.Object, error) {
	name, err := s.path(key)
	if err != nil {
		return nil, etl.Object{}, s.fail("read", key, err)
	}
	var r *reader
	err = s.readers.with(ctx, func(done func()) (err error) {
		r, err = s.open(ctx, key, name, done)
		return err
	})
	if err != nil {
		return nil, etl.Object{}, s.fail("read", key, err)
	}
	r.next = offset
	return r, r.object, nil
}

func (s *Store) open(ctx context.Context, key, name string, done func()) (*reader, error) {
	on, err := s.pool.get(ctx)
	if err != nil {
		done()
		return nil, err
	}
	r := &reader{ctx: ctx, store: s, session: on, closed: make(chan struct{})}
	opened := make(chan answer[fs.FileInfo], 1)
	go func() { // owns the handle, so that a call that gives up leaks none
		defer done()
		defer on.release()
		file, err := on.Open(name)
		if err != nil {
			opened <- answer[fs.FileInfo]{err: opening(s.orAbsent(on, key, err))}
			return
		}
		defer file.Close()
		r.file = file
		info, err := file.Stat()
		opened <- answer[fs.FileInfo]{info, err}
		<-r.closed
	}()
	info, err := await(ctx, on, opened)
	if err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		close(r.closed)
		return nil, err
	}
	r.object = describe(key, info)
	return r, nil
}

// A reader keeps several requests in flight.
type reader struct {
	ctx     context.Context
	store   *Store
	session *session
	file    *sftp.File
	object  etl.Object
	closed  chan struct{}

	next    int64 // the first byte not yet asked for
	pending []<-chan answer[[]byte]
	chunk   []byte // the current one
	used    int
	started bool
	err     error // sticky
}

func (r *reader) Read(p []byte) (int, error) {
	if r.err == nil && r.used == len(r.chunk) {
		if r.err = r.advance(len(p)); r.err != nil && r.err != io.EOF { //nolint:errorlint // advance returns it bare
			r.err = r.store.fail("read", r.object.Key, r.err)
		}
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.chunk[r.used:])
	r.used += n
	return n, nil
}

// advance moves to the next chunk. It hands out the last one only if the file
// is still the version that was opened.
func (r *reader) advance(wanted int) (err error) {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	inFlight := fileChunks
	if !r.started {
		r.started = true
		r.store.transfers.Add(1)
		inFlight = wanted/chunkSize + 1 // the caller may want only the file's start
	}
	r.recycle()
	for r.next < r.object.Size && len(r.pending) < min(inFlight, window(r.store.transfers.Load())) {
		offset, size := r.next, min(r.object.Size-r.next, chunkSize)
		r.pending = append(r.pending, ask(func() ([]byte, error) { return r.fetch(offset, size) }))
		r.next += size
	}
	if len(r.pending) == 0 {
		return io.EOF
	}
	r.chunk, err = await(r.ctx, r.session, r.pending[0])
	r.pending = r.pending[1:]
	short := errors.Is(err, io.ErrUnexpectedEOF)
	if last := r.next == r.object.Size && len(r.pending) == 0; short || err == nil && last {
		if err := r.unchanged(); err != nil {
			return err
		}
	}
	return err
}

func (r *reader) fetch(offset, size int64) ([]byte, error) {
	chunk := chunks.Get().(*[chunkSize]byte)[:size]
	_, err := r.file.ReadAt(chunk, offset)
	switch {
	case err == io.EOF: //nolint:errorlint // a wrapped EOF is a broken connection
		err = verdict{fmt.Errorf("the server sent less than the file's %d bytes: %w", r.object.Size, io.ErrUnexpectedEOF)}
	case errors.Is(err, fs.ErrClosed):
		err = verdict{err}
	}
	return chunk, err
}

func (r *reader) unchanged() error {
	info, err := await(r.ctx, r.session, ask(r.file.Stat))
	if err == nil && version(info) != r.object.Version {
		return fmt.Errorf("the file has %w while it was read", etl.ErrChanged)
	}
	return err
}

func (r *reader) recycle() {
	if r.chunk != nil {
		chunks.Put((*[chunkSize]byte)(r.chunk[:chunkSize]))
	}
	r.chunk, r.used = nil, 0
}

// Close does not wait for the server, whose answer could change nothing.
func (r *reader) Close() error {
	if errors.Is(r.err, fs.ErrClosed) {
		return nil
	}
	if r.started {
		r.store.transfers.Add(-1)
	}
	r.recycle()
	r.err = fs.ErrClosed
	close(r.closed)
	return nil
}
