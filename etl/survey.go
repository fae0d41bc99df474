package etl

import (
	"context"
	"errors"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/dataset"
	"github.com/waybill/waybill/internal/flow"
)

// A survey knows what a store holds: from one listing or, where that would
// cost more or cannot be had, by asking for each key.
type survey struct {
	store   Store
	traits  Traits
	listing *dataset.KeySet // nil if keys are asked for
}

func askingSurvey(store Store) *survey { return &survey{store: store, traits: traitsOf(store)} }

// survey lists a store, unless it turns out to hold more than most objects.
func (w *Work) survey(ctx context.Context, store Store, most int64) (*survey, error) {
	s := askingSurvey(store)
	err := Retry(ctx, func(ctx context.Context) (err error) {
		if s.listing, err = w.ledger.NewKeySet("listing"); err != nil {
			return err
		}
		for o, err := range store.List(ctx, "") {
			flow.Alive(ctx)
			switch {
			case errors.Is(err, errors.ErrUnsupported) || s.listing.Len > most:
				s.listing = nil
				return nil
			case errors.Is(err, fs.ErrNotExist) && s.listing.Len == 0 && !IsFatal(err):
				return nil
			case err == nil && !o.Folder:
				err = s.listing.Add(dataset.Key{Folded: fold(s.traits, o.Key), Key: o.Key, Size: o.Size, Note: o.Version})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// locate sets what is found under each slot of the tasks.
func (s *survey) locate(ctx context.Context, tasks []*task, width int) error {
	if s.listing == nil {
		return s.ask(ctx, tasks, width)
	}
	listed, err := s.listing.Find(foldedKeys(s.traits, tasks))
	for _, t := range tasks {
		for i := range t.Slots {
			if k, ok := listed[fold(s.traits, t.Slots[i].Key)]; ok {
				t.Slots[i].Found = &Object{Key: k.Key, Size: k.Size, Version: k.Note}
			}
		}
	}
	return err
}

func (s *survey) ask(ctx context.Context, tasks []*task, width int) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(width)
	for _, t := range tasks {
		for i := range t.Slots {
			g.Go(func() (err error) {
				sl := &t.Slots[i]
				if sl.Found, err = look(ctx, s.store, sl.Key); err == nil || IsFatal(err) || IsTransient(err) || ctx.Err() != nil {
					return err
				}
				sl.Found = &Object{} // its task will meet the error again, and fail alone
				return nil
			})
		}
	}
	return g.Wait()
}

func foldedKeys(traits Traits, tasks []*task) []string {
	keys := make([]string, 0, len(tasks))
	for _, t := range tasks {
		for _, sl := range t.Slots {
			keys = append(keys, fold(traits, sl.Key))
		}
	}
	return keys
}

// probe sets FreeKey for the tasks whose key is free, or was when it fell in doubt.
func probe(ctx context.Context, p Prober, tasks []*task) error {
	records := make([]*Record, len(tasks))
	for i, t := range tasks {
		records[i] = t.record
	}
	return Retry(ctx, func(ctx context.Context) error {
		return guard(func() error {
			taken, err := p.Taken(ctx, records)
			for i := 0; i < len(tasks) && err == nil; i++ {
				var key string
				key, err = p.Claim(records[i])
				if d := tasks[i].state.Doubt; !taken[i] || d != nil && d.FreeKey == key {
					tasks[i].FreeKey = key
				}
			}
			return err
		})
	})
}
