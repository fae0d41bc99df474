package etl

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// A Balance accounts for every record of one entity:
//
//	Extracted = Planned + Excluded + Rejected
//	Planned   = Loaded + Failed + Pending
//
// Until a transformation exists, every record that the source did not drop is pending.
type Balance struct {
	Name string `json:"name"`
	// Reference is set for an entity with neither a sink nor exports. It has
	// nothing to load, so its planned records count as loaded.
	Reference bool  `json:"reference,omitempty"`
	Extracted int64 `json:"extracted"`
	Excluded  int64 `json:"excluded"`
	Rejected  int64 `json:"rejected"`
	Planned   int64 `json:"planned"`
	Loaded    int64 `json:"loaded"`
	Failed    int64 `json:"failed"`
	Pending   int64 `json:"pending"`
	// Orphaned counts the records and exports of which the target holds
	// something that is no longer wanted.
	Orphaned int64 `json:"orphaned"`
	// Waived counts the rejected and failed records that have a waiver.
	Waived int64 `json:"waived"`
	// Location is that of the sink, if there is one.
	Location string         `json:"location,omitempty"`
	Exports  []ExportStatus `json:"exports,omitempty"`
}

// An ExportStatus tells whether an export is in the target as it should be.
type ExportStatus struct {
	Location  string `json:"location"`
	Key       string `json:"key"`
	Published bool   `json:"published"`
	// Error is why it failed, if it did.
	Error string `json:"error,omitempty"`
}

// Unwaived returns how many records are rejected or failed without a waiver.
func (b Balance) Unwaived() int64 { return b.Rejected + b.Failed - b.Waived }

// balances returns each entity's balance, and a digest of all that they depend
// on. Jobs store both, so that counting is needed only after a change.
func (w *Work) balances(ctx context.Context) (balances []Balance, basis string, _ error) {
	if err := w.openDatasets(); err != nil {
		return nil, "", err
	}
	ls, err := w.lanes()
	if err != nil {
		return nil, "", err
	}
	if basis, err = w.balanceBasis(ls); err != nil {
		return nil, "", err
	}
	if stored, err := w.ledger.Counts(basis); err != nil || stored != "" {
		if err == nil {
			err = json.Unmarshal([]byte(stored), &balances)
		}
		return balances, basis, err
	}
	waivers, err := w.waivers()
	if err != nil {
		return nil, "", err
	}
	for _, e := range w.migration.Entities {
		b, err := w.balance(ctx, e, ls, waivers)
		if err != nil {
			return nil, "", err
		}
		balances = append(balances, b)
	}
	balances, err = w.addOrphans(balances, ls)
	return balances, basis, err
}

func (w *Work) balanceBasis(ls lanes) (string, error) {
	basis, err := w.verificationBasis(ls)
	if err != nil {
		return "", err
	}
	waivers, err := w.ledger.WaiverCount()
	texts := []string{basis, ls.identity(), fmt.Sprint(waivers, w.base != nil)}
	if w.ext != nil {
		texts = append(texts, w.ext.Seal().SHA256)
	}
	if w.plan != nil && waivers > 0 { // tokens depend on more than the plan's digest
		texts = append(texts, w.plan.Seal().SHA256)
	}
	for _, e := range w.migration.Entities {
		texts = append(texts, e.Name)
	}
	return digestOf(texts...), err
}

// counted returns the dataset that has an entity's outcomes, which may be nil.
func (w *Work) counted(entity string) (*volume, storedEntity) {
	if e, ok := w.plan.entity(entity); ok && w.base != nil {
		return w.plan, e
	}
	e, _ := w.ext.entity(entity)
	return w.ext, e
}

func (w *Work) balance(ctx context.Context, e Entity, ls lanes, waivers map[string]Waiver) (b Balance, err error) {
	from, stored := w.counted(e.Name)
	b = Balance{
		Name: e.Name, Reference: e.Sink == nil && len(e.Exports) == 0,
		Extracted: stored.Records, Excluded: stored.Excluded, Rejected: stored.Rejected, Planned: stored.planned(),
	}
	if b.Exports, err = w.exportStatus(ls, e.Name); err != nil {
		return b, err
	}
	switch l := ls.sinkOf(e.Name); {
	case l != nil:
		if b.Location = l.Location; from == w.plan && stored.Shape.Sink != "" {
			t, err := w.tally(l, waivers)
			if err != nil {
				return b, err
			}
			b.Loaded, b.Failed, b.Orphaned, b.Waived = t.loaded, t.failed, t.orphaned, t.waived
		}
	case slices.ContainsFunc(b.Exports, func(x ExportStatus) bool { return x.Error != "" }):
		b.Failed = b.Planned
	case from == w.plan && !slices.ContainsFunc(b.Exports, func(x ExportStatus) bool { return !x.Published }):
		b.Loaded = b.Planned
	}
	b.Pending = b.Planned - b.Loaded - b.Failed
	if len(waivers) == 0 {
		return b, nil
	}
	for p, err := range w.rejections(e.Name) {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return b, err
		}
		if _, ok := waivers[p.Token]; ok {
			b.Waived++
		}
	}
	return b, nil
}

func (w *Work) exportStatus(ls lanes, entity string) (list []ExportStatus, _ error) {
	stamp, err := w.exportStamp(ls, entity)
	if err != nil {
		return nil, err
	}
	for _, l := range ls {
		for _, key := range l.exportKeys() {
			if l.Entity != entity {
				continue
			}
			s, err := w.stateIn(l, key)
			if err != nil {
				return nil, err
			}
			x := ExportStatus{Location: l.Location, Key: key, Published: s.Loaded == stamp}
			if s.Failed == stamp {
				x.Error = s.Reason
			}
			list = append(list, x)
		}
	}
	return list, nil
}

// addOrphans counts those of exports and of retired lanes, whose entities may be gone.
func (w *Work) addOrphans(balances []Balance, ls lanes) ([]Balance, error) {
	for _, l := range ls {
		if l.Role == roleSink && !l.retired {
			continue
		}
		t, err := w.tally(l, nil)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(balances, func(b Balance) bool { return b.Name == l.Entity }); i >= 0 {
			balances[i].Orphaned += t.orphaned
		} else if t.orphaned > 0 {
			balances = append(balances, Balance{Name: l.Entity, Location: l.Location, Orphaned: t.orphaned})
		}
	}
	return balances, nil
}

// A tally counts the records of one lane.
type tally struct {
	loaded, failed, waived, orphaned int64
	// holding counts those of which the target has something, and gone those
	// among them that the extraction lacks.
	holding, gone int64
}

func (w *Work) tally(l *lane, waivers map[string]Waiver) (t tally, err error) {
	if l.Number == 0 {
		return t, nil
	}
	settled, err := w.ledger.Known(l.Number)
	if err != nil {
		return t, err
	}
	count := func(n *int64, is bool) {
		if is {
			*n++
		}
	}
	for s, err := range flatten(w.unsettled(l)) {
		if err != nil {
			return t, err
		}
		settled--
		count(&t.loaded, s.digest != "" && s.Loaded == s.digest)
		count(&t.failed, s.failed())
		count(&t.waived, s.failed() && waivers[s.problem(l.Entity).Token] != Waiver{})
		count(&t.orphaned, s.orphaned())
		count(&t.holding, s.holds())
		count(&t.gone, s.orphaned() && s.seq == 0)
	}
	t.loaded, t.holding = t.loaded+settled, t.holding+settled
	return t, nil
}
