package connectortest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/waybill/waybill/etl"
)

const (
	largeSize   = 9<<20 + 1 // more than one part of a usual multipart upload
	mediumSize  = 100_000   // more than one buffer
	longListing = 1010      // more than one page of S3
)

func (s *scratch) writePromises() []promise {
	return []promise{
		{"sizes", s.checkSizes, "Read the body to its end, whether it is empty, large or of etl.UnknownSize."},
		{"create only", s.checkCreateOnly, "Without PutOptions.Replace, leave an object that is there alone, and wrap fs.ErrExist."},
		{"create race", s.checkCreateRace, "Let the server refuse a taken key, by a conditional write or a rename that does not replace. A Stat first leaves a gap."},
		{"replace", s.checkReplace, "Replace an object only if it has the version in PutOptions.Replace, and otherwise wrap fs.ErrExist. New bytes need a new version."},
		{"failed write", s.checkFailedWrites, "Commit only after the body has ended in io.EOF at the announced size. io.ErrUnexpectedEOF is a failure, not a short last block."},
		{"atomic write", s.checkAtomic, "Write under a temporary name that listings hide, or in an upload that is not committed, and give the object its key last."},
		{"metadata", s.checkMetadata, "Give back the media type and the metadata as they were put, with keys in lower case, or keep none."},
		{"long listing", s.checkLongListing, "Follow the listing to its last page."},
	}
}

// noise returns bytes in which a misplaced block shows.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	return string(data)
}

func (s *scratch) roundTrip(ctx context.Context, key, data string, opts etl.PutOptions) (etl.Object, error) {
	object, err := s.write(ctx, key, data, opts)
	if err != nil {
		return object, err
	}
	return object, checkHolds(ctx, s.store, key, data, 0)
}

func (s *scratch) checkSizes(ctx context.Context) error {
	for _, size := range []int{0, 1, mediumSize} {
		if _, err := s.roundTrip(ctx, s.prefix+"unknown-size-"+strconv.Itoa(size), noise(size), etl.PutOptions{Size: etl.UnknownSize}); err != nil {
			return err
		}
	}
	if testing.Short() {
		return nil
	}
	_, err := s.roundTrip(ctx, s.prefix+"large", noise(largeSize), etl.PutOptions{Size: largeSize})
	return err
}

// checkRefused checks that a write is refused, and that key still holds kept.
func (s *scratch) checkRefused(ctx context.Context, call, key, replace, kept string) error {
	const data = "bytes that must not be stored"
	_, err := s.write(ctx, key, data, etl.PutOptions{Size: int64(len(data)), Replace: replace})
	if !errors.Is(err, fs.ErrExist) {
		return wrongError(call, err, "fs.ErrExist")
	}
	return checkHolds(ctx, s.store, key, kept, 0)
}

func (s *scratch) checkCreateOnly(ctx context.Context) error {
	key := s.prefix + "taken"
	if _, err := s.write(ctx, key, "first", sized("first")); err != nil {
		return err
	}
	return s.checkRefused(ctx, "a second Put of one key", key, "", "first")
}

func (s *scratch) checkCreateRace(ctx context.Context) error {
	key, bodies := s.prefix+"contested", strings.Fields("a bb ccc dddd eeeee ffffff")
	var mu sync.Mutex
	var winners []string
	err := each(bodies, func(data string) error {
		err := etl.Retry(ctx, func(ctx context.Context) error {
			// The pause keeps all the writes in flight together.
			pause := during(func() { time.Sleep(20 * time.Millisecond) })
			_, err := s.put(ctx, key, io.MultiReader(pause, strings.NewReader(data)), sized(data))
			return err
		})
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			winners = append(winners, data)
		} else if !errors.Is(err, fs.ErrExist) {
			return wrongError("a Put that lost the race", err, "fs.ErrExist")
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(winners) != 1 {
		return fmt.Errorf("of %d concurrent Puts of one key, %d succeed; want 1", len(bodies), len(winners))
	}
	return checkHolds(ctx, s.store, key, winners[0], 0)
}

// during is an empty reader that does something when it is read.
type during func()

func (f during) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func (s *scratch) checkReplace(ctx context.Context) error {
	key := s.prefix + "replaced"
	old, err := s.write(ctx, key, "old", sized("old"))
	if err != nil {
		return err
	}
	newer, err := s.roundTrip(ctx, key, "newer", etl.PutOptions{Size: 5, Replace: old.Version})
	if err != nil {
		return err
	}
	if newer.Version == old.Version {
		return fmt.Errorf("other bytes have the same version, %q", old.Version)
	}
	return s.checkRefused(ctx, "a Put that replaces an outdated version", key, old.Version, "newer")
}

func (s *scratch) checkFailedWrites(ctx context.Context) error {
	kept := s.shelf("failed/", map[string]string{"kept": "old"})
	old, err := s.write(ctx, kept.prefix+"kept", "old", sized("old"))
	if err != nil {
		return err
	}
	doomed, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, c := range []struct {
		what, name string
		ctx        context.Context
		rest       io.Reader
		opts       etl.PutOptions
	}{
		{"fails halfway", "broken", ctx, iotest.ErrReader(errInjected), etl.PutOptions{Size: 2 * mediumSize}},
		{"is cut off", "cut", ctx, iotest.ErrReader(io.ErrUnexpectedEOF), etl.PutOptions{Size: etl.UnknownSize}},
		{"is shorter than announced", "short", ctx, strings.NewReader(""), etl.PutOptions{Size: 2 * mediumSize}},
		{"fails while replacing", "kept", ctx, iotest.ErrReader(errInjected), etl.PutOptions{Size: 2 * mediumSize, Replace: old.Version}},
		{"is cancelled halfway", "cancelled", doomed, io.MultiReader(during(cancel), iotest.ErrReader(context.Canceled)), etl.PutOptions{Size: 2 * mediumSize}},
	} {
		key := kept.prefix + c.name
		if _, err := s.put(c.ctx, key, io.MultiReader(strings.NewReader(noise(mediumSize)), c.rest), c.opts); err == nil {
			return fmt.Errorf("a Put whose body %s succeeds", c.what)
		}
		if c.opts.Replace == "" {
			err = checkAbsent(ctx, s.store, key)
		}
		if err := errors.Join(err, kept.checkReads(ctx), kept.checkListed(ctx, kept.prefix)); err != nil {
			return fmt.Errorf("after a Put whose body %s: %w", c.what, err)
		}
	}
	return nil
}

func (s *scratch) checkAtomic(ctx context.Context) error {
	folder, half := s.prefix+"atomic/", noise(mediumSize)
	var seen error
	look := during(func() {
		// A store with one connection cannot answer before the write has ended.
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		if _, err := s.store.Stat(ctx, folder+"file"); err == nil {
			seen = errors.New("halfway through a Put, Stat finds the object")
		} else if objects, _ := list(ctx, s.store, folder); len(objects) > 0 {
			seen = fmt.Errorf("halfway through a Put, List gives %q", objects[0].Key)
		}
	})
	err := etl.Retry(ctx, func(ctx context.Context) error {
		_, err := s.put(ctx, folder+"file", io.MultiReader(strings.NewReader(half), look, strings.NewReader(half)), sized(half+half))
		return err
	})
	return errors.Join(err, seen)
}

func (s *scratch) checkMetadata(ctx context.Context) error {
	key := s.prefix + "described"
	opts := etl.PutOptions{Size: 2, MediaType: "image/png", Metadata: map[string]string{"legacy_id": "A-7%2F1"}}
	if _, err := s.write(ctx, key, "ok", opts); err != nil {
		return err
	}
	got, err := stat(ctx, s.store, key)
	switch {
	case err != nil:
		return err
	case got.MediaType != "" && got.MediaType != opts.MediaType:
		return fmt.Errorf("the media type %q comes back as %q", opts.MediaType, got.MediaType)
	case len(got.Metadata) > 0 && got.Metadata["legacy_id"] != opts.Metadata["legacy_id"]:
		return fmt.Errorf("the metadata %q comes back as %q", opts.Metadata, got.Metadata)
	}
	return nil
}

func (s *scratch) checkLongListing(ctx context.Context) error {
	if _, err := list(ctx, s.store, s.prefix+"long/"); testing.Short() || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	files := make(map[string]string, longListing)
	for i := range longListing {
		files[strconv.Itoa(i)] = "x"
	}
	long := s.shelf("long/", files)
	if err := s.fill(ctx, long); err != nil {
		return err
	}
	return long.checkListed(ctx, long.prefix)
}
