package etl

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/dataset"
)

// The kinds of event in the load dataset.
const (
	eventIntent   = "intent"   // a write is about to start
	eventLoaded   = "loaded"   // the target holds the record
	eventFailed   = "failed"   // the write went wrong
	eventStopped  = "stopped"  // the load stopped first
	eventMissing  = "missing"  // verify did not find it
	eventChanged  = "changed"  // verify found something else
	eventRemoving = "removing" // a removal is about to start
	eventRemoved  = "removed"  // it is gone, or was given up
)

// A state is all that is known of one record at one target.
type state struct {
	// Loaded is the digest of the version that the target holds whole, and
	// Failed that of the version which failed for Reason.
	Loaded string `json:"-"`
	Failed string `json:"-"`
	Reason string `json:"reason,omitempty"`
	// Retries are the passing errors on the way to this state.
	Retries []string `json:"retries,omitempty"`

	Receipt *Receipt `json:"receipt,omitempty"`
	// Links are the target's IDs for the record's refs, by name, as it was written with them.
	Links map[string]string `json:"links,omitempty"`
	// Former are objects from earlier versions, under keys no longer wanted.
	Former []Placed `json:"former,omitempty"`
	Doubt  *doubt   `json:"doubt,omitempty"`
	// Found is what verify found wrong, since when nothing was written.
	Found FindingKind `json:"found,omitempty"`
	// Suspect is set while the target may hold someone else's change under our version.
	Suspect bool `json:"suspect,omitempty"`
	// Removing is set once the removal of a record without objects was begun, or
	// left to the operator, so that the target may no longer hold Receipt.
	Removing bool `json:"removing,omitempty"`
	// Kept is why prune or rollback gave up a record without objects. It is no
	// orphan any more, and stays known so that loading it again makes no duplicate.
	Kept string `json:"kept,omitempty"`

	// Epoch counts the writes whose outcome is known, for idempotency keys.
	Epoch int `json:"epoch,omitempty"`
	// Parents are the records of its own entity that it refers to, which are removed after it.
	Parents []string `json:"parents,omitempty"`
}

// A doubt is a write whose outcome is not known.
type doubt struct {
	// Digest is the version that was being written, or "" if there were several.
	Digest string `json:"digest,omitempty"`
	// Objects were about to be written under keys that were free or ours.
	Objects []Placed `json:"objects,omitempty"`
	// FreeKey is the same for a [Prober]: the claim that was free.
	FreeKey string `json:"freeKey,omitempty"`
	// Batch is where a fleet may still have the outcome.
	Batch string `json:"batch,omitempty"`
}

func stateOf(e dataset.Event) (s state, err error) {
	if e.State != "" {
		if err := json.Unmarshal([]byte(e.State), &s); err != nil {
			return s, fmt.Errorf("the load dataset is damaged: %w", err)
		}
	}
	s.Loaded, s.Failed = e.Loaded, e.Failed
	return s, nil
}

func (s state) event(id, kind string) dataset.Event {
	if kind != eventLoaded && kind != eventFailed && kind != eventStopped {
		s.Retries = nil
	}
	return dataset.Event{
		ID: id, Kind: kind, Loaded: s.Loaded, Failed: s.Failed,
		Spare: len(s.Former) > 0 || s.Doubt != nil, State: string(toJSON(s)),
	}
}

// holds reports whether the target may have anything of the record.
func (s state) holds() bool { return s.Receipt != nil || len(s.Former) > 0 || s.Doubt != nil }

// placed returns the objects that have a receipt.
func (s state) placed() []Placed {
	if s.Receipt == nil {
		return s.Former
	}
	return slices.Concat(s.Receipt.Objects, s.Former)
}

// keys returns every key that the record may hold, in the order of writing.
func (s state) keys() []string {
	objects := s.placed()
	if s.Doubt != nil {
		objects = slices.Concat(objects, s.Doubt.Objects)
	}
	var keys []string
	for _, p := range objects {
		if !slices.Contains(keys, p.Key) {
			keys = append(keys, p.Key)
		}
	}
	return keys
}

// slot returns what is known of one key.
func (s state) slot(key string) slot {
	sl := slot{Key: key, Suspect: s.Suspect}
	for _, p := range s.placed() {
		if p.Key == key {
			sl.Prior = &p
		}
	}
	if s.Doubt != nil {
		for _, p := range s.Doubt.Objects {
			if p.Key == key {
				sl.Intended = append(sl.Intended, p)
			}
		}
	}
	return sl
}

// without returns s with nothing under keys.
func (s state) without(keys ...string) state {
	others := func(objects []Placed) []Placed {
		return slices.DeleteFunc(slices.Clone(objects), func(p Placed) bool { return slices.Contains(keys, p.Key) })
	}
	s.Former = others(s.Former)
	if r := s.Receipt; r != nil && len(r.Objects) > 0 {
		if s.Receipt = (&Receipt{r.ID, r.Version, r.Adopted, others(r.Objects)}); len(s.Receipt.Objects) == 0 {
			s.Receipt = nil
		}
	}
	if d := s.Doubt; d != nil && len(d.Objects) > 0 {
		if s.Doubt = (&doubt{Digest: d.Digest, Objects: others(d.Objects)}); len(s.Doubt.Objects) == 0 {
			s.Doubt = nil
		}
	}
	return s
}

// intending returns the state in which a task's write starts.
func (s state) intending(t *task, batch string) state {
	d := doubt{Digest: t.Digest, FreeKey: t.FreeKey, Batch: batch}
	if old := s.Doubt; old != nil {
		if d.Objects = slices.Clone(old.Objects); old.Digest != t.Digest {
			d.Digest = ""
		}
	}
	for _, sl := range t.Slots {
		for _, p := range sl.Intended {
			if !slices.ContainsFunc(d.Objects, p.sameBytes) {
				d.Objects = append(d.Objects, p)
			}
		}
	}
	s.Links = nil
	for name, r := range t.Refs {
		if s.Links == nil {
			s.Links = map[string]string{}
		}
		s.Links[name] = r.ID
	}
	s.Loaded, s.Failed, s.Reason, s.Found, s.Kept, s.Doubt = "", "", "", "", "", &d
	return s
}

// after returns the event with which a write ends.
func (s state) after(o outcome) dataset.Event {
	var written []string
	for _, p := range o.Receipt.Objects {
		written = append(written, p.Key)
	}
	if s.Doubt != nil {
		answered := *s.Doubt
		answered.Batch, s.Doubt = "", &answered
	}
	rest, kind := s.without(written...), eventLoaded
	rest.Retries = o.Retries
	if o.succeeded() {
		rest.Loaded, rest.Former, rest.Receipt = o.Digest, rest.placed(), &o.Receipt
		rest.Suspect, rest.Removing = false, false
	} else if kind = eventStopped; !o.Stopped {
		kind, rest.Failed, rest.Reason = eventFailed, o.Digest, o.Error
	}
	if !o.succeeded() && len(written) > 0 {
		rest.Former, rest.Receipt = rest.placed(), &o.Receipt
	}
	// A doubt about other keys outlives a write that succeeds.
	if !o.InDoubt || o.succeeded() && (rest.Doubt == nil || len(rest.Doubt.Objects) == 0) {
		rest.Doubt = nil
		rest.Epoch++
	}
	return rest.event(o.ID, kind)
}

// missing returns the state of a record that the next load must restore.
func (s state) missing(c check) state {
	if s = s.without(c.Key); c.Key == "" {
		s.Receipt = nil
	}
	if s.Loaded, s.Epoch = "", s.Epoch+1; s.Found == "" {
		s.Found, s.Reason = FindingMissing, c.Detail
	}
	return s
}

// changed returns the state of a record that someone else has written to.
func (s state) changed(c check, digest string) state {
	s.Loaded, s.Failed, s.Reason, s.Found, s.Suspect = "", digest, c.Detail, FindingChanged, true
	return s
}
