package connectortest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/waybill/waybill/etl"
)

func (s *scratch) optionalPromises() []promise {
	return []promise{
		{"copy", s.checkCopy, "Copy must give the bytes and the description that Put would, or return errors.ErrUnsupported. Escape the source's key in the request."},
		{"copy create only", s.checkCopyCreateOnly, "Like Put, Copy must leave an object that is there alone, and wrap fs.ErrExist."},
		{"copy pinned", s.checkCopyPinned, "Make the copy conditional on the source's version, and wrap etl.ErrChanged if it has another."},
		{"sweep", s.checkSweep, "Sweep must remove only what unfinished writes left, and succeed if there is nothing."},
		{"sync", s.checkSync, "Sync must succeed after a write."},
	}
}

// copier writes an object to copy from, and returns a function that copies it.
// The function is nil if the store cannot copy.
func (s *scratch) copier(ctx context.Context, key string) (copyTo func(key string) (etl.Object, error), source etl.Object, err error) {
	copier, ok := s.store.(etl.Copier)
	if !ok {
		return nil, source, nil
	}
	if source, err = s.write(ctx, key, copied, sized(copied)); err != nil {
		return nil, source, err
	}
	return func(key string) (object etl.Object, err error) {
		err = etl.Retry(ctx, func(ctx context.Context) error {
			object, err = copier.Copy(ctx, key, s.store, source.Content(s.store), sized(copied))
			return err
		})
		if err == nil {
			s.use(key)
		}
		return object, err
	}, source, nil
}

const copied = "bytes to copy"

func (s *scratch) checkCopy(ctx context.Context) error {
	copyTo, source, err := s.copier(ctx, s.prefix+"copy/a+b é%20#.txt")
	if copyTo == nil {
		return err
	}
	key := s.prefix + "copy/target"
	object, err := copyTo(key)
	if errors.Is(err, errors.ErrUnsupported) {
		return checkAbsent(ctx, s.store, key)
	} else if err != nil {
		return fmt.Errorf("a Copy from %q: %w", source.Key, err)
	}
	return errors.Join(s.checkWritten(ctx, "Copy", object, key, len(copied)),
		checkHolds(ctx, s.store, key, copied, 0), checkHolds(ctx, s.store, source.Key, copied, 0))
}

func (s *scratch) checkCopyCreateOnly(ctx context.Context) error {
	copyTo, _, err := s.copier(ctx, s.prefix+"copy/second")
	if copyTo == nil {
		return err
	}
	key := s.prefix + "copy/taken"
	if _, err := s.write(ctx, key, "first", sized("first")); err != nil {
		return err
	}
	if _, err := copyTo(key); !errors.Is(err, fs.ErrExist) && !errors.Is(err, errors.ErrUnsupported) {
		return wrongError("a Copy to a taken key", err, "fs.ErrExist")
	}
	return checkHolds(ctx, s.store, key, "first", 0)
}

func (s *scratch) checkCopyPinned(ctx context.Context) error {
	copyTo, source, err := s.copier(ctx, s.prefix+"copy/changing")
	if copyTo == nil {
		return err
	}
	if _, err := s.write(ctx, source.Key, "new", etl.PutOptions{Size: 3, Replace: source.Version}); err != nil {
		return err
	}
	key := s.prefix + "copy/outdated"
	if _, err := copyTo(key); !errors.Is(err, etl.ErrChanged) && !errors.Is(err, errors.ErrUnsupported) {
		return wrongError("a Copy of a source that has changed", err, "etl.ErrChanged")
	}
	return checkAbsent(ctx, s.store, key)
}

func (s *scratch) checkSweep(ctx context.Context) error {
	sweeper, ok := s.store.(etl.Sweeper)
	if !ok {
		return nil
	}
	key := s.prefix + "swept"
	if _, err := s.write(ctx, key, "whole", sized("whole")); err != nil {
		return err
	}
	if err := sweeper.Sweep(ctx, []string{key, s.prefix + "never/written"}); err != nil {
		return err
	}
	return checkHolds(ctx, s.store, key, "whole", 0)
}

func (s *scratch) checkSync(ctx context.Context) error {
	if syncer, ok := s.store.(etl.Syncer); ok {
		return syncer.Sync(ctx)
	}
	return nil
}
