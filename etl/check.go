package etl

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// A check is what a porter learnt of one object, or with no key of one record,
// when it verified or removed it.
type check struct {
	Key      string      `json:"key,omitempty"`
	Finding  FindingKind `json:"finding,omitempty"`
	Evidence Evidence    `json:"evidence,omitempty"`
	Detail   string      `json:"detail,omitempty"`
}

func missingAt(key, name string) check {
	return check{Key: key, Finding: FindingMissing, Detail: fmt.Sprintf("%q is missing from the target; the next load restores it", name)}
}

func changedAt(key, name string) check {
	return check{Key: key, Finding: FindingChanged, Detail: conflictAt(name, true).Error()}
}

// eachSlot runs f on slots until one fails, and returns the task's outcome.
func eachSlot(ctx context.Context, t *task, slots []slot, f func(context.Context, *slot) (check, error)) outcome {
	var checks []check
	var err error
	for i := 0; i < len(slots) && err == nil; i++ {
		var c check
		if err = guard(func() (err error) { c, err = f(ctx, &slots[i]); return err }); err == nil {
			checks = append(checks, c)
		}
	}
	o := t.ended(ctx, err)
	o.Checks = checks
	return o
}

func (p porter) verify(ctx context.Context, t *task, deep bool) outcome {
	if p.store() != nil {
		return eachSlot(ctx, t, t.Slots, func(ctx context.Context, sl *slot) (check, error) { return p.verifyObject(ctx, sl, deep) })
	}
	return eachSlot(ctx, t, make([]slot, 1), func(ctx context.Context, _ *slot) (check, error) {
		if _, ok := p.sink.(Verifier); !ok {
			return check{}, nil
		}
		switch err := p.recheck(ctx, t); {
		case IsFatal(err):
			return check{}, err
		case errors.Is(err, fs.ErrNotExist):
			return missingAt("", t.ID), nil
		case errors.Is(err, ErrChanged):
			return changedAt("", t.ID), nil
		default:
			return check{Evidence: EvidenceReadback}, err
		}
	})
}

func (p porter) verifyObject(ctx context.Context, sl *slot, deep bool) (_ check, err error) {
	if sl.Found != nil && sl.Found.Version == "" {
		if sl.Found, err = look(ctx, p.store(), sl.Key); err != nil {
			return check{}, err
		}
	}
	if sl.Found == nil {
		return missingAt(sl.Key, sl.Key), nil
	}
	w := &witness{store: p.store(), sources: p.stores, found: *sl.Found}
	if !deep && w.attests(*sl.Prior) {
		return check{Evidence: EvidenceService}, nil
	}
	same, err := w.hasBytesOf(ctx, *sl.Prior)
	if _, ok := errors.AsType[errNoReference](err); ok {
		// A server-side copy whose source is gone has only the store's word.
		if same, err = w.attests(*sl.Prior), nil; same {
			return check{Evidence: EvidenceService}, nil
		}
	}
	if !same {
		return changedAt(sl.Key, sl.Key), err
	}
	return check{Evidence: EvidenceReadback}, nil
}

// Why a removal leaves something in the target.
const (
	keptAdopted = "it was there before we loaded it"
	keptChanged = "it is not as we wrote it"
	keptNoUndo  = "the sink cannot undo a write; remove it by hand"
	keptInDoubt = "a write is in doubt; load settles it"
	// No load settles the write of a record that is no longer planned.
	keptUnknown = "a write may have reached the target; look there, and remove it by hand"
)

// removeGroup removes a group. If that fails for good, it removes each half.
func (p porter) removeGroup(ctx context.Context, tasks []*task) []outcome {
	if len(tasks) == 1 {
		return []outcome{p.remove(ctx, tasks[0])}
	}
	receipts := make([]Receipt, len(tasks))
	for i, t := range tasks {
		receipts[i] = *t.Previous
	}
	err := p.call(ctx, func(ctx context.Context) error { return p.sink.(BatchUndoer).UndoBatch(ctx, receipts) }, nil)
	if half := len(tasks) / 2; err != nil && classOf(err) == 0 && ctx.Err() == nil {
		return append(p.removeGroup(ctx, tasks[:half]), p.removeGroup(ctx, tasks[half:])...)
	}
	outcomes := make([]outcome, len(tasks))
	for i, t := range tasks {
		outcomes[i] = eachSlot(ctx, t, make([]slot, 1), func(context.Context, *slot) (check, error) { return check{}, err })
	}
	return outcomes
}

// remove takes a task's objects, or its record, out of the target. A check
// with a Detail tells of something that was kept.
func (p porter) remove(ctx context.Context, t *task) outcome {
	if p.store() != nil {
		// Sidecars go first, so that one never stands for a document that is not whole.
		slots := slices.Clone(t.Slots)
		slices.Reverse(slots)
		return eachSlot(ctx, t, slots, p.removeObject)
	}
	return eachSlot(ctx, t, make([]slot, 1), func(ctx context.Context, _ *slot) (check, error) {
		if t.Previous.Adopted {
			return check{Detail: keptAdopted}, nil
		}
		err := p.undo(ctx, *t.Previous)
		if errors.Is(err, ErrChanged) {
			return check{Detail: keptChanged}, nil
		}
		return check{}, err
	})
}

func (p porter) undo(ctx context.Context, r Receipt) error {
	return p.call(ctx, func(ctx context.Context) error { return p.sink.(Undoer).Undo(ctx, r) }, nil)
}

func (p porter) removeObject(ctx context.Context, sl *slot) (check, error) {
	c := check{Key: sl.Key}
	if sl.Prior != nil && sl.Prior.Adopted && len(sl.Intended) == 0 {
		c.Detail = keptAdopted
		return c, nil
	}
	found, err := look(ctx, p.store(), sl.Key)
	if found == nil {
		c.Finding = FindingMissing
		return c, err
	}
	w := &witness{store: p.store(), sources: p.stores, found: *found}
	if owner, err := w.owner(ctx, sl, true); err != nil || owner == nil {
		c.Detail = keptChanged
		return c, err
	}
	return c, p.call(ctx, func(ctx context.Context) error { return p.store().(WritableStore).Delete(ctx, sl.Key) }, nil)
}
