package etl

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/waybill/waybill/internal/dataset"
)

// maxForeign is how many foreign objects a verification names. It counts them all.
const maxForeign = 100_000

// A FindingKind is what a verification has to say about an object.
type FindingKind string

// The kinds of finding. Only foreign objects leave a migration complete.
const (
	FindingMissing    FindingKind = "missing"    // it has a receipt, and is not there
	FindingChanged    FindingKind = "changed"    // it is not what its receipt says
	FindingUnreadable FindingKind = "unreadable" // it could not be checked
	FindingOrphaned   FindingKind = "orphaned"   // we loaded it, and no longer want it
	FindingForeign    FindingKind = "foreign"    // it is none of ours
)

// A Finding names one object or record that a verification noticed.
type Finding struct {
	Kind          FindingKind
	Location, Key string
	// Entity and ID are empty for a foreign object, but set for a record that
	// prune or rollback gave up.
	Entity, ID string
	Detail     string
}

func (f Finding) of(kind FindingKind, key, detail string) Finding {
	f.Kind, f.Key, f.Detail = kind, key, detail
	return f
}

// A Verification is the result of the last verify of the present targets.
type Verification struct {
	Job  int64 `json:"job"`
	Deep bool  `json:"deep"`
	// Current is set if it was of this transformation, and nothing has been
	// written since.
	Current bool `json:"current,omitempty"`
	// Evidence counts the objects and records that were found right.
	Evidence map[Evidence]int64 `json:"evidence"`
	// Unverified counts the records of sinks that cannot verify.
	Unverified int64                 `json:"unverified"`
	Findings   map[FindingKind]int64 `json:"findings"`
}

// verificationBasis digests all that must stay the same for a verification to hold.
func (w *Work) verificationBasis(ls lanes) (string, error) {
	heads, err := w.heads(ls)
	if w.plan != nil {
		heads = append(heads, w.plan.digest)
	}
	return digestOf(heads...), err
}

// lastVerification returns nil if there is none, or the last did not finish.
func (w *Work) lastVerification() (v *Verification, _ error) {
	ls, err := w.lanes()
	if err != nil {
		return nil, err
	}
	last, err := w.ledger.LastVerification(ls.identity(), false)
	if err != nil || last.Basis == "" {
		return nil, err
	}
	if err := json.Unmarshal([]byte(last.Summary), &v); err != nil {
		return nil, err
	}
	basis, err := w.verificationBasis(ls)
	v.Current = basis == last.Basis
	return v, err
}

// Findings yields what the last verification of the present targets noticed.
func (w *Work) Findings(context.Context) iter.Seq2[Finding, error] {
	v, err := w.lastVerification()
	if err != nil {
		return failing[Finding](err)
	}
	if v == nil {
		v = &Verification{}
	}
	return flatten(mapPages(w.ledger.Findings(v.Job), func(f dataset.Finding) (Finding, error) {
		return Finding{FindingKind(f.Kind), f.Location, f.Key, f.Entity, f.ID, f.Detail}, nil
	}))
}

// deepIsDue reports whether a deep verification could not read everything.
// Only another can clear that, as any other would take the store's word.
func (w *Work) deepIsDue(ls lanes) (bool, error) {
	last, err := w.ledger.LastVerification(ls.identity(), true)
	if err != nil || last.Basis == "" {
		return false, err
	}
	var v Verification
	err = json.Unmarshal([]byte(last.Summary), &v)
	return v.Deep && v.Findings[FindingUnreadable] > 0, err
}
