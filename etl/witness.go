package etl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/waybill/waybill/internal/flow"
)

// A witness tells what an object in the target is. It reads the object at most once.
type witness struct {
	store   Store
	sources sourceStores
	found   Object

	sum      string // the object's SHA-256, once known
	evidence Evidence
}

// errNoReference means that there is nothing to compare an object with: it has
// no recorded hash, and its source is no longer there as it was.
type errNoReference struct{ error }

func (e errNoReference) Unwrap() error { return e.error }

// attests reports whether the store itself vouches that the object is p.
func (w *witness) attests(p Placed) bool {
	if p.Evidence != EvidenceService || p.Version != w.found.Version || p.Size != w.found.Size {
		return false
	}
	w.sum, w.evidence = p.SHA256, EvidenceService
	return true
}

// hasBytesOf reports whether the object has the bytes that p describes.
func (w *witness) hasBytesOf(ctx context.Context, p Placed) (_ bool, err error) {
	if p.Size >= 0 && w.found.Size >= 0 && p.Size != w.found.Size || p.SHA256 == "" && p.From == nil {
		return false, nil
	}
	want := p.SHA256
	if want == "" && p.From != nil {
		source, err := w.sources.of(*p.From)
		if err != nil {
			return false, errNoReference{err}
		}
		if want, err = hashObject(ctx, source, *p.From); errors.Is(err, ErrChanged) || errors.Is(err, fs.ErrNotExist) {
			return false, errNoReference{err}
		} else if err != nil {
			return false, err
		}
	}
	if w.sum == "" {
		w.sum, err = hashObject(ctx, w.store, Content{Key: w.found.Key, Size: w.found.Size, Version: w.found.Version})
		if errors.Is(err, ErrChanged) {
			// The store itself says that this version's bytes are not those that it took.
			if now, _ := look(ctx, w.store, w.found.Key); now != nil && now.Version == w.found.Version {
				return false, nil
			}
		}
		if errors.Is(err, ErrChanged) || errors.Is(err, fs.ErrNotExist) {
			return false, errors.Join(errMoved, err)
		}
		w.evidence = EvidenceReadback
	}
	return err == nil && strings.EqualFold(w.sum, want), err
}

// errMoved means that an object is no longer as it was found.
var errMoved = errors.New("the object changed while it was examined")

// is reports whether the object is still the one that a receipt or an intent
// describes. What cannot be told is not.
func (w *witness) is(ctx context.Context, p Placed, suspect bool) (bool, error) {
	if !suspect && w.attests(p) {
		return true, nil
	}
	same, err := w.hasBytesOf(ctx, p)
	if _, ok := errors.AsType[errNoReference](err); ok {
		return false, nil
	}
	return same, err
}

// owner returns the receipt or the intent that shows the object to be ours, or nil.
func (w *witness) owner(ctx context.Context, sl *slot, inDoubt bool) (*Placed, error) {
	var claims []Placed
	if sl.Prior != nil && !sl.Prior.Adopted {
		claims = append(claims, *sl.Prior)
	}
	if inDoubt {
		claims = append(claims, sl.Intended...)
	}
	for _, p := range claims {
		if ours, err := w.is(ctx, p, sl.Suspect); ours || err != nil {
			return &p, err
		}
	}
	return nil, nil
}

// largeObject is the size from which reading an object only to replace it costs too much.
const largeObject = 64 << 20

// ownerForReplacing is like owner, but takes a large object's version for proof.
func (w *witness) ownerForReplacing(ctx context.Context, sl *slot, inDoubt bool) (*Placed, error) {
	if sl.untouched() && !sl.Prior.Adopted && sl.Prior.Size >= largeObject {
		w.sum, w.evidence = sl.Prior.SHA256, sl.Prior.Evidence
		return sl.Prior, nil
	}
	return w.owner(ctx, sl, inDoubt)
}

// describe returns the receipt for the object, which has the bytes of p.
func (w *witness) describe(p Placed) Placed {
	p.Size, p.Version, p.SHA256, p.Evidence = w.found.Size, w.found.Version, cmp.Or(w.sum, p.SHA256), w.evidence
	return p
}

func hashObject(ctx context.Context, store Store, c Content) (string, error) {
	s, err := openStream(ctx, store, c)
	if err != nil {
		return "", err
	}
	defer s.Close()
	const most = 256 << 10
	size := int64(most)
	if s.want.Size >= 0 {
		size = min(s.want.Size+1, most)
	}
	buf, release, err := flow.Buffer(ctx, int(size))
	if err != nil {
		return "", err
	}
	defer release()
	if _, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, s, buf); err != nil {
		return "", err
	}
	return s.sum(), nil
}

// look describes what a store holds under a key, or returns nil if nothing.
func look(ctx context.Context, store Store, key string) (found *Object, err error) {
	err = Retry(ctx, func(ctx context.Context) error {
		object, err := store.Stat(ctx, key)
		if object.Key = key; err == nil {
			found = &object
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return found, err
}
