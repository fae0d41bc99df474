package etl

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// maxLooks is how often a key may change under us before its record fails.
const maxLooks = 3

// A slot is one key that a record wants or holds, with all that is known of it.
type slot struct {
	Key string `json:"key"`
	// Found is what the target had when it was surveyed. One without a version
	// means that the survey could not tell.
	Found *Object `json:"found,omitempty"`
	// Prior is our receipt for the key. If Suspect is set, an unchanged version proves nothing.
	Prior   *Placed `json:"prior,omitempty"`
	Suspect bool    `json:"suspect,omitempty"`
	// Intended are the writes that were announced while the key was free or ours.
	Intended []Placed `json:"intended,omitempty"`
	// InSource is set if the key lies where the migration reads.
	InSource bool `json:"inSource,omitempty"`

	file File
	want Placed // what the file would be in the target
}

// fill sets the file that the slot is for.
func (sl *slot) fill(f File) {
	sl.file, sl.want = f, Placed{Key: f.Key, MediaType: f.MediaType}
	switch {
	case f.export != nil:
		sl.want.Size = UnknownSize
	case f.Content != nil:
		sl.want.Size, sl.want.SHA256, sl.want.From = f.Content.Size, strings.ToLower(f.Content.SHA256), f.Content
	default:
		sum := sha256.Sum256(f.Data)
		sl.want.Size, sl.want.SHA256 = int64(len(f.Data)), hex.EncodeToString(sum[:])
	}
}

// untouched reports whether the key still has the version of our receipt.
func (sl *slot) untouched() bool {
	return sl.Prior != nil && sl.Found != nil && !sl.Suspect && sl.Found.Version == sl.Prior.Version
}

// upToDate reports whether there is nothing to do.
func (sl *slot) upToDate() bool {
	return sl.untouched() && sl.Prior.sameBytes(sl.want) && sl.Prior.MediaType == sl.want.MediaType
}

// sameBytes reports whether p and q are known to be the same bytes under the
// same key, without reading either.
func (p Placed) sameBytes(q Placed) bool {
	if p.Key != q.Key {
		return false
	}
	if p.From == nil || q.From == nil {
		return p.SHA256 != "" && p.SHA256 == q.SHA256
	}
	a, b := *p.From, *q.From
	a.Name, a.MediaType = b.Name, b.MediaType
	return a == b
}

// WriteObjects is the Write method of an [ObjectSink]. It writes the record's
// files in order, by a server-side copy where the store can, and otherwise
// hashing and counting the bytes as they pass.
//
// It replaces only what is ours: an object that a receipt or an intent shows we
// made, and that nobody has changed since. Any other object is adopted if it
// has the same bytes, and is otherwise an [ErrConflict].
// Beside an error, the receipt has the files that were written before it.
func WriteObjects(ctx context.Context, sink ObjectSink, item *Item) (receipt Receipt, _ error) {
	store, ok := sink.Target().(WritableStore)
	if !ok {
		return receipt, Fatal(checkWritable(sink.Target()))
	}
	slots := item.slots
	if slots == nil { // the sink was called by another, unknown to the engine
		files, err := sink.Files(item.Record)
		if err != nil {
			return receipt, err
		}
		for _, f := range files {
			sl := state{Receipt: item.Previous}.slot(f.Key)
			sl.fill(f)
			sl.Found = &Object{}
			slots = append(slots, sl)
		}
	}
	for i := range slots {
		sl := &slots[i]
		placed, err := sl.place(ctx, store, item)
		if err != nil {
			return receipt, err
		}
		// Another attempt at the record need not write this file again.
		sl.Prior, sl.Suspect, sl.Found = &placed, false, &Object{Key: sl.Key, Size: placed.Size, Version: placed.Version}
		receipt.Objects = append(receipt.Objects, placed)
	}
	return receipt, nil
}

// place makes the key hold the slot's file. It looks again when the target
// turns out not to be as it was found.
func (sl *slot) place(ctx context.Context, store WritableStore, item *Item) (placed Placed, err error) {
	for range maxLooks {
		if sl.Found != nil && sl.Found.Version == "" {
			found, err := look(ctx, store, sl.Key)
			if err != nil {
				return placed, err
			}
			sl.Found = found
		}
		if placed, err = sl.reconcile(ctx, store, item); !errors.Is(err, fs.ErrExist) && !errors.Is(err, errMoved) {
			return placed, err
		}
		sl.Found = &Object{}
	}
	return placed, fmt.Errorf("%w: %q cannot be written: %v", ErrConflict, sl.Key, err) //nolint:errorlint // only the conflict is for callers
}

func (sl *slot) reconcile(ctx context.Context, store WritableStore, item *Item) (Placed, error) {
	if sl.Found == nil {
		return sl.put(ctx, store, item.stores, "", nil)
	}
	if sl.upToDate() {
		return *sl.Prior, nil
	}
	w := &witness{store: store, sources: item.stores, found: *sl.Found}
	owner, err := w.ownerForReplacing(ctx, sl, item.InDoubt)
	if err != nil {
		return Placed{}, err
	}
	if owner == nil {
		if err := sl.measure(ctx); err != nil {
			return Placed{}, err
		}
	}
	// Writing again is cheaper than fetching or making the bytes only to compare them.
	unknown := w.sum == "" || sl.unmeasured()
	rewrite := owner != nil && (unknown && !owner.sameBytes(sl.want) || owner.MediaType != sl.want.MediaType)
	same := owner != nil && owner.sameBytes(sl.want)
	if !rewrite && !same {
		if same, err = w.hasBytesOf(ctx, sl.want); err != nil {
			return Placed{}, sourceError(err)
		}
	}
	var placed Placed
	wasOurs := sl.Prior != nil && !sl.Prior.Adopted
	switch {
	case same && !rewrite:
		placed = w.describe(sl.want)
		placed.Adopted = owner == nil
	case owner == nil && !wasOurs && sl.InSource:
		return placed, fmt.Errorf("%w: %q exists with other bytes, in a place that the migration reads; choose another target", ErrConflict, sl.Key)
	case owner == nil && !item.Overwrite && item.InDoubt && len(sl.Intended) > 0:
		return placed, fmt.Errorf("%w: %q has other bytes, from an interrupted write of ours or from someone else; look at it, and load --overwrite replaces it", ErrConflict, sl.Key)
	case owner == nil && !item.Overwrite:
		return placed, conflictAt(sl.Key, wasOurs)
	default:
		if placed, err = sl.put(ctx, store, item.stores, sl.Found.Version, owner); errors.Is(err, errUnchanged) {
			placed, err = w.describe(placed), nil
		}
		placed.Replaced = owner == nil
	}
	placed.Replaced = placed.Replaced || owner != nil && owner.Replaced
	return placed, err
}

func conflictAt(key string, wasOurs bool) error {
	if wasOurs {
		return fmt.Errorf("%w: %q has changed in the target since it was loaded; load --overwrite replaces it", ErrConflict, key)
	}
	return fmt.Errorf("%w: %q exists with other bytes and is not ours; load --overwrite replaces it", ErrConflict, key)
}

// sourceError says what to do about a source file that is not as extracted.
func sourceError(err error) error {
	if !errors.Is(err, errMoved) && (errors.Is(err, ErrChanged) || errors.Is(err, fs.ErrNotExist)) {
		return fmt.Errorf("the source file is not as it was extracted: %w; mend it, or extract again", err)
	}
	return err
}

// put writes the slot's file under a free key, or over the version replace,
// whose owner is nil if it is not ours.
func (sl *slot) put(ctx context.Context, store WritableStore, sources sourceStores, replace string, owner *Placed) (Placed, error) {
	f, placed := sl.file, sl.want
	opts := PutOptions{Size: placed.Size, Replace: replace, MediaType: f.MediaType, Metadata: f.Metadata}
	switch {
	case f.Content != nil:
		return sl.transfer(ctx, store, sources, opts)
	case f.export != nil:
		return sl.putExport(ctx, store, opts, owner)
	}
	object, evidence, err := store.Put(ctx, f.Key, pacedReader{ctx, bytes.NewReader(f.Data)}, opts)
	placed.Evidence = evidence
	return placed.storedAs(object, err)
}

// transfer moves a content from its store.
func (sl *slot) transfer(ctx context.Context, store WritableStore, sources sourceStores, opts PutOptions) (Placed, error) {
	placed, c := sl.want, *sl.want.From
	source, err := sources.of(c)
	if err != nil {
		return placed, err
	}
	// A declared hash can only be checked on bytes that pass through here.
	if copier, ok := store.(Copier); ok && c.Version != "" && c.SHA256 == "" && c.MD5 == "" {
		opts := opts
		if opts.MediaType == "" {
			opts.Metadata = nil
		}
		object, err := copier.Copy(ctx, sl.Key, source, c, opts)
		if !errors.Is(err, errors.ErrUnsupported) {
			placed.Evidence, placed.Size = EvidenceService, max(placed.Size, object.Size)
			return placed.storedAs(object, sourceError(err))
		}
	}
	s, err := openStream(ctx, source, c)
	if err != nil {
		return placed, sourceError(err)
	}
	defer s.Close()
	opts.Size, opts.Encoding, opts.MediaType = s.want.Size, s.object.Encoding, cmp.Or(opts.MediaType, s.object.MediaType, mediaTypeOf(sl.Key))
	object, evidence, err := store.Put(ctx, sl.Key, s, opts)
	if err == nil && s.err == nil {
		// The store has stopped reading, rightly only if it had every byte.
		if n, _ := s.Read(make([]byte, 1)); n > 0 {
			err = fmt.Errorf("%s stored %q without reading all of it", store.Location(), sl.Key)
		}
	}
	if failure := s.failure(); failure != nil {
		err = sourceError(failure)
	}
	placed.Evidence, placed.Size, placed.SHA256 = evidence, s.offset, s.sum()
	return placed.storedAs(object, err)
}

// storedAs completes a receipt with the store's answer.
func (p Placed) storedAs(object Object, err error) (Placed, error) {
	if err == nil && object.Size >= 0 && object.Size != p.Size {
		err = Transient(fmt.Errorf("the target has %d bytes under %q, though %d were sent", object.Size, p.Key, p.Size))
	}
	p.Version, p.Evidence = object.Version, cmp.Or(p.Evidence, EvidenceSize)
	return p, err
}
