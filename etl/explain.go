package etl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/names"
)

// A Story is all that the work folder knows of one record.
type Story struct {
	Entity, ID string
	// Extracted and Transformed are nil if that dataset lacks the record.
	Extracted, Transformed *Result
	// Keys are the names that the record wants in the target.
	Keys []string
	// Events are its history at every target, oldest first within each.
	Events []Event
}

// An Event is one step in a record's history at a target.
type Event struct {
	Job      int64
	At       time.Time
	Location string
	// Kind is one of intent, loaded, failed, stopped, missing, changed,
	// removing and removed.
	Kind string
	// Reason is set for a failure and a removal, and Retries are the passing errors before the outcome.
	Reason  string
	Retries []string
	// Receipt is set if the record was loaded.
	Receipt *Receipt
}

// Explain tells the story of each record that has name as its ID or, failing
// that, as its key in the target. The key may have any prefix, as a full path has.
func (w *Work) Explain(_ context.Context, name string) ([]Story, error) {
	if err := w.openDatasets(); err != nil {
		return nil, err
	}
	if w.ext == nil {
		return nil, errNoExtraction
	}
	var stories []Story
	for _, e := range w.ext.entities {
		found, err := w.stories(e.Name, name)
		if err != nil {
			return nil, err
		}
		stories = append(stories, found...)
	}
	for key, more := name, w.base != nil; more && len(stories) == 0; _, key, more = strings.Cut(key, "/") {
		var err error
		if stories, err = w.storiesAt(key); err != nil {
			return nil, err
		}
	}
	if len(stories) == 0 {
		return nil, fmt.Errorf("no record has the ID or the target path %q", name)
	}
	return stories, nil
}

// storiesAt tells of the records that claim a key.
func (w *Work) storiesAt(key string) (stories []Story, _ error) {
	seqs, err := w.plan.Claimants(key, names.Fold(key))
	if err != nil {
		return nil, err
	}
	for _, seq := range seqs {
		e := w.plan.entities[slices.IndexFunc(w.plan.entities, func(e storedEntity) bool { return e.First <= seq && seq <= e.Last })]
		r, err := w.plan.at(e, seq)
		if err != nil {
			return nil, err
		}
		found, err := w.stories(e.Name, r.ID)
		if err != nil {
			return nil, err
		}
		stories = append(stories, found...)
	}
	return stories, nil
}

// stories tells of an entity's records with an ID, which may be gone from the extraction.
func (w *Work) stories(entity, id string) (stories []Story, _ error) {
	events, err := w.events(entity, id)
	if err != nil {
		return nil, err
	}
	source := cmp.Or(w.base, w.ext)
	seqs, err := source.findID(entity, id)
	if err != nil {
		return nil, err
	}
	if len(seqs) == 0 && len(events) > 0 {
		return []Story{{Entity: entity, ID: id, Events: events}}, nil
	}
	extracted, _ := source.entity(entity)
	transformed, ok := w.plan.entity(entity)
	for _, seq := range seqs {
		s := Story{Entity: entity, ID: id, Events: events}
		s.Extracted, err = source.at(extracted, seq)
		if err == nil && ok && w.base != nil {
			if s.Transformed, err = w.plan.at(transformed, seq); err == nil {
				s.Keys, err = w.plan.Claims(seq)
			}
		}
		if err != nil {
			return nil, err
		}
		stories = append(stories, s)
	}
	return stories, nil
}

func (w *Work) events(entity, id string) (events []Event, _ error) {
	ls, err := w.ledger.Lanes()
	if err != nil {
		return nil, err
	}
	for _, l := range ls {
		if l.Entity != entity {
			continue
		}
		history, err := w.ledger.History(l.Number, id)
		if err != nil {
			return nil, err
		}
		var held []string
		for _, h := range history {
			s, err := stateOf(h)
			if err != nil {
				return nil, err
			}
			e := Event{Job: h.Job, At: parseTime(h.At), Location: l.Location, Kind: h.Kind, Reason: s.Reason, Retries: s.Retries}
			if h.Kind == eventLoaded {
				e.Receipt = s.Receipt
			}
			if gone := slices.DeleteFunc(held, func(key string) bool { return slices.Contains(s.keys(), key) }); h.Kind == eventRemoved && len(gone) > 0 {
				e.Reason = fmt.Sprintf("no longer holds %q", gone)
			}
			events, held = append(events, e), s.keys()
		}
	}
	return events, nil
}
