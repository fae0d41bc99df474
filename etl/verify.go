package etl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/dataset"
)

// VerifyOptions are the choices for [Work.Verify].
type VerifyOptions struct {
	// Deep reads every object back, even those that the store attests.
	// It is implied after a deep verification that could not read everything.
	Deep bool

	// planIsNew spares the transformation a second hashing in the run that sealed it.
	planIsNew bool
}

// Verify matches the transformation, the receipts and a fresh listing of the
// target, and checks the datasets' seals. It reads back what the store does not
// attest. A missing record becomes pending, so that the next load restores it,
// and so does one whose parent was restored under a new ID. A changed one fails.
// [Work.Status] and [Work.Findings] have the result.
func (w *Work) Verify(ctx context.Context, opts VerifyOptions) error {
	return w.runJob(ctx, "verify", func(ctx context.Context) error { return w.verify(ctx, opts) })
}

// A verifier is one verification under way.
type verifier struct {
	*Work
	all    lanes
	op     op
	survey *survey
	known  *dataset.KeySet // the keys at the location that we account for

	mu     sync.Mutex
	result Verification
}

func (w *Work) verify(ctx context.Context, opts VerifyOptions) error {
	ls, err := w.lanes()
	if err != nil {
		return err
	}
	// From here on no earlier verification counts, however this one ends.
	entry := dataset.Verification{Job: w.job, Targets: ls.identity(), Summary: "null"}
	if err := w.ledger.AddVerification(entry); err != nil {
		return err
	}
	if err := w.needPlan(); err != nil {
		return err
	}
	due, err := w.deepIsDue(ls)
	if err != nil {
		return err
	}
	opts.Deep = opts.Deep || due
	var seals errgroup.Group
	if seals.Go(w.ext.CheckSeal); !opts.planIsNew {
		seals.Go(w.plan.CheckSeal)
	}
	defer func() { _ = seals.Wait() }() // after another error, that one counts
	v := &verifier{Work: w, all: ls, op: opVerify, result: Verification{Job: w.job, Deep: opts.Deep, Evidence: map[Evidence]int64{}, Findings: map[FindingKind]int64{}}}
	if opts.Deep {
		v.op = opVerifyDeep
	}
	for rest := slices.Clone(ls); len(rest) > 0; {
		var here lanes
		location := rest[0].Location
		rest = slices.DeleteFunc(rest, func(l *lane) bool {
			if l.Location == location {
				here = append(here, l)
			}
			return l.Location == location
		})
		if err := v.location(ctx, here); err != nil {
			return fmt.Errorf("verify %s: %w", here[0].Entity, err)
		}
	}
	if err := seals.Wait(); err != nil {
		return err
	}
	if entry.Basis, err = w.verificationBasis(ls); err != nil {
		return err
	}
	entry.Summary = string(toJSON(v.result))
	return w.ledger.AddVerification(entry)
}

// location verifies the lanes that share one, and names what else is there.
func (v *verifier) location(ctx context.Context, ls lanes) (err error) {
	if v.known, err = v.ledger.NewKeySet("known"); err != nil {
		return err
	}
	// A place that only gets exports is shared, and may be a whole home folder.
	v.survey = nil
	if i := slices.IndexFunc(ls, func(l *lane) bool { return l.store != nil && l.Role == roleSink }); i >= 0 {
		if v.survey, err = v.Work.survey(ctx, ls[i].store, math.MaxInt64); err != nil {
			return err
		}
	}
	for _, l := range ls {
		if v.survey == nil && l.store != nil {
			v.survey = askingSurvey(l.store)
		}
		if err := v.lane(ctx, l); err != nil {
			return err
		}
	}
	if v.survey == nil || v.survey.listing == nil {
		return nil
	}
	for keys, err := range v.survey.listing.Without(v.known) {
		findings := make([]Finding, len(keys))
		for i, k := range keys {
			findings[i] = Finding{Kind: FindingForeign, Location: ls[0].Location, Key: k.Key}
		}
		if err == nil {
			err = v.note(findings)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) lane(ctx context.Context, l *lane) error {
	if l.Number == 0 {
		return nil
	}
	exports, err := v.account(l)
	if err != nil || l.retired {
		return err
	}
	e, _ := v.plan.entity(l.Entity)
	loaded, total, meter := v.loadedTasks(l, e), e.planned(), new(meter)
	if l.Role == roleExport {
		loaded = func(yield func([]*task, error) bool) { yield(exports, nil) }
	} else {
		meter = v.meter("verify", l.Entity, total)
		defer meter.stop()
	}
	d := v.dispatch(ctx, l, v.op, total, func(parcels []*parcel) error { return v.judge(l, parcels, meter) })
	for tasks, err := range loaded {
		if err == nil && l.store != nil {
			err = v.locate(d, tasks)
		} else if err == nil {
			tasks, err = v.checkLinks(l, tasks)
		}
		if err == nil {
			err = d.send(d.parcels(tasks))
		}
		if err != nil {
			return d.close(err)
		}
	}
	return d.close(nil)
}

// account goes through what a lane holds besides its loaded records. It
// returns the tasks for loaded exports.
func (v *verifier) account(l *lane) (exports []*task, _ error) {
	for page, err := range v.unsettled(l) {
		var findings []Finding
		for _, s := range page {
			found := Finding{Location: l.Location, Entity: l.Entity, ID: s.id}
			switch {
			case s.Kept != "":
				findings = append(findings, found.of(FindingForeign, "", s.Kept))
			case s.orphaned() && l.store == nil:
				findings = append(findings, found.of(FindingOrphaned, "", ""))
			case s.orphaned():
				for _, key := range s.unclaimed {
					findings = append(findings, found.of(FindingOrphaned, key, ""))
				}
			case s.Found != "" && !s.unwanted:
				findings = append(findings, found.of(s.Found, "", s.Reason))
			case l.Role == roleExport && s.Loaded != "":
				exports = append(exports, verifyTask(s.id, s.state))
			}
			for _, key := range s.keys() {
				if err == nil && l.store != nil {
					err = v.known.Add(dataset.Key{Folded: fold(v.survey.traits, key)})
				}
			}
		}
		if err == nil {
			err = v.note(findings)
		}
		if err != nil {
			return nil, err
		}
	}
	return exports, nil
}

func (v *verifier) loadedTasks(l *lane, e storedEntity) iter.Seq2[[]*task, error] {
	return mapPages(v.ledger.Loaded(l.Number, e.Entity, l.store == nil), func(e dataset.Entry) (*task, error) {
		s, err := stateOf(e.Last)
		t := verifyTask(e.ID, s)
		if err == nil && l.store == nil {
			t.record, err = v.plan.decoder.record(e.Data)
		}
		return t, err
	})
}

func verifyTask(id string, s state) *task {
	t := &task{ID: id, Digest: s.Loaded, state: s}
	if s.Receipt == nil || len(s.Receipt.Objects) == 0 {
		t.Previous = s.Receipt
		return t
	}
	for i, p := range s.Receipt.Objects {
		t.Slots = append(t.Slots, slot{Key: p.Key, Prior: &s.Receipt.Objects[i]})
	}
	return t
}

func (v *verifier) locate(d *dispatch, tasks []*task) error {
	for _, key := range foldedKeys(v.survey.traits, tasks) {
		if err := v.known.Add(dataset.Key{Folded: key}); err != nil {
			return err
		}
	}
	return v.survey.locate(d.ctx, tasks, d.width)
}

// checkLinks makes the records pending that were written with an ID which their
// parent no longer has, and returns the others.
func (v *verifier) checkLinks(l *lane, tasks []*task) ([]*task, error) {
	if _, err := v.giveRefs(v.all, tasks); err != nil {
		return nil, err
	}
	var events []dataset.Event
	var findings []Finding
	tasks = slices.DeleteFunc(tasks, func(t *task) bool {
		for _, ref := range t.record.Refs {
			if parent, ok := t.Refs[ref.Name]; ok && parent.ID != t.state.Links[ref.Name] {
				s := t.state
				s.Loaded, s.Found = "", FindingChanged
				s.Reason = fmt.Sprintf("its %s, %q of %s, has a new ID in the target; the next load links it again", ref.Name, ref.ID, ref.Entity)
				events = append(events, s.event(t.ID, eventChanged))
				findings = append(findings, Finding{Kind: FindingChanged, Location: l.Location, Entity: l.Entity, ID: t.ID, Detail: s.Reason})
				return true
			}
		}
		return false
	})
	return tasks, errors.Join(v.record(l, events), v.note(findings))
}

// judge records what the checks of some records showed.
func (v *verifier) judge(l *lane, parcels []*parcel, meter *meter) error {
	var events []dataset.Event
	var findings []Finding
	for _, p := range parcels {
		for i, o := range p.outcomes {
			found := Finding{Location: l.Location, Entity: l.Entity, ID: o.ID}
			if meter.count(o); !o.Stopped && o.Error != "" {
				findings = append(findings, found.of(FindingUnreadable, "", o.Error))
			}
			s, kind := p.tasks[i].state, ""
			for _, c := range o.Checks {
				switch c.Finding {
				case FindingMissing:
					s, kind = s.missing(c), cmp.Or(kind, eventMissing)
				case FindingChanged:
					s, kind = s.changed(c, o.Digest), eventChanged
				default:
					v.countEvidence(c.Evidence)
					continue
				}
				findings = append(findings, found.of(c.Finding, c.Key, c.Detail))
			}
			if kind != "" {
				events = append(events, s.event(o.ID, kind))
			}
		}
	}
	if err := v.record(l, events); err != nil {
		return err
	}
	return v.note(findings)
}

func (v *verifier) countEvidence(e Evidence) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if e == "" {
		v.result.Unverified++
	} else {
		v.result.Evidence[e]++
	}
}

func (v *verifier) note(findings []Finding) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	var rows []dataset.Finding
	for _, f := range findings {
		if v.result.Findings[f.Kind]++; f.Kind != FindingForeign || v.result.Findings[f.Kind] <= maxForeign {
			rows = append(rows, dataset.Finding{Kind: string(f.Kind), Location: f.Location, Key: f.Key, Entity: f.Entity, ID: f.ID, Detail: f.Detail})
		}
	}
	return v.ledger.AddFindings(v.job, rows)
}
