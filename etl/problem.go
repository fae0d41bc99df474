package etl

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/dataset"
)

// A Problem is a record that is rejected or has failed.
type Problem struct {
	Entity, ID string
	Origin     Origin
	// Outcome is Rejected or Failed. Rule is set for a rejection.
	Outcome      Outcome
	Rule, Reason string
	// Token stands for this record with this cause, and survives a spreadsheet.
	Token string
	// Waiver is nil unless the problem has one.
	Waiver *Waiver
}

// A Waiver is an owner's consent to do without a record. It lapses when the
// record's cause changes, since the token then does.
type Waiver struct {
	// Token is that of a [Problem].
	Token            string
	Approver, Reason string
}

func (p Problem) withToken() Problem {
	id := p.ID
	if strings.TrimSpace(id) == "" {
		id = p.Origin.String()
	}
	p.Token = "w-" + digestOf(p.Entity, id, string(p.Outcome), p.Rule, p.Reason)[:20]
	return p
}

func (s standing) problem(entity string) Problem {
	return Problem{Entity: entity, ID: s.id, Outcome: Failed, Reason: s.Reason}.withToken()
}

// Problems yields an entity's failed records, then its rejected ones.
// An export that failed is in its entity's [Balance].
func (w *Work) Problems(ctx context.Context, entity string) iter.Seq2[Problem, error] {
	balances, _, err := w.balances(ctx)
	if err != nil {
		return failing[Problem](err)
	}
	i := slices.IndexFunc(balances, func(b Balance) bool { return b.Name == entity })
	if i < 0 {
		return failing[Problem](fmt.Errorf("there is no entity %q", entity))
	}
	waivers, err := w.waivers()
	if err != nil {
		return failing[Problem](err)
	}
	lists := []iter.Seq2[Problem, error]{w.failures(entity), w.rejections(entity)}
	if balances[i].Failed == 0 {
		lists = lists[1:]
	}
	return func(yield func(Problem, error) bool) {
		for _, list := range lists {
			for p, err := range list {
				if waiver, ok := waivers[p.Token]; ok {
					p.Waiver = &waiver
				}
				if err == nil {
					err = ctx.Err()
				}
				if !yield(p, err) || err != nil {
					return
				}
			}
		}
	}
}

func (w *Work) rejections(entity string) iter.Seq2[Problem, error] {
	from, e := w.counted(entity)
	if e.Rejected == 0 {
		return func(func(Problem, error) bool) {}
	}
	return flatten(mapPages(from.Rejected(e.Entity), func(row dataset.Row) (Problem, error) {
		r, err := from.decoder.result(row)
		if err != nil {
			return Problem{}, err
		}
		return Problem{Entity: entity, ID: r.ID, Origin: r.Origin, Outcome: Rejected, Rule: r.Rule, Reason: r.Reason}.withToken(), nil
	}))
}

func (w *Work) failures(entity string) iter.Seq2[Problem, error] {
	ls, err := w.lanes()
	if err != nil {
		return failing[Problem](err)
	}
	e, _ := w.plan.entity(entity)
	l := ls.sinkOf(entity)
	if l == nil {
		return func(func(Problem, error) bool) {}
	}
	return flatten(mapPages(w.ledger.Failed(l.Number, e.Entity), func(e dataset.Entry) (Problem, error) {
		s, err := stateOf(e.Last)
		r, unreadable := w.plan.decoder.record(e.Data)
		p := standing{state: s, id: e.ID}.problem(entity)
		p.Origin = r.Origin
		return p, errors.Join(err, unreadable)
	}))
}

func (w *Work) waivers() (map[string]Waiver, error) {
	stored, err := w.ledger.Waivers()
	waivers := make(map[string]Waiver, len(stored))
	for _, s := range stored {
		waivers[s.Token] = Waiver{s.Token, s.Approver, s.Reason}
	}
	return waivers, err
}

// Waive records waivers. Each needs an approver and a reason. It returns those
// that match no present problem, because the record is mended or its cause has
// changed; they are not recorded.
func (w *Work) Waive(ctx context.Context, waivers []Waiver) (lapsed []Waiver, err error) {
	given := map[string]Waiver{}
	for _, v := range waivers {
		if strings.TrimSpace(v.Approver) == "" || strings.TrimSpace(v.Reason) == "" {
			return nil, fmt.Errorf("the waiver %q needs an approver and a reason", v.Token)
		}
		given[v.Token] = v
	}
	matched := map[string]bool{}
	err = w.runJob(ctx, "waive", func(ctx context.Context) error {
		if err := w.needPlan(); err != nil {
			return err
		}
		var rows []dataset.Waiver
		for _, e := range w.migration.Entities {
			for p, err := range w.Problems(ctx, e.Name) {
				if err != nil {
					return err
				}
				v, ok := given[p.Token]
				if ok && !matched[p.Token] && (p.Waiver == nil || *p.Waiver != v) {
					rows = append(rows, dataset.Waiver{Token: v.Token, Entity: p.Entity, ID: p.ID, Cause: p.Reason, Approver: v.Approver, Reason: v.Reason})
				}
				if ok {
					matched[p.Token] = true
				}
			}
		}
		return w.ledger.AddWaivers(w.job, rows)
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(waivers), func(v Waiver) bool { return matched[v.Token] }), nil
}
