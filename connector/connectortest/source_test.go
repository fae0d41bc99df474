package connectortest_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
)

// faultySource yields three records, with the fault that it names.
type faultySource struct {
	fault  string
	store  etl.Store
	shared [3]etl.Record
	reads  int
}

func (s *faultySource) Stores() []etl.Store {
	if s.fault == "hides its store" {
		return nil
	}
	return []etl.Store{s.store}
}

func (s *faultySource) record(i int) (*etl.Record, error) {
	r := &etl.Record{ID: fmt.Sprint(i), Contents: []etl.Content{{Store: s.store.Location(), Key: "file", Size: 5}}}
	switch s.fault {
	case "repeats an ID":
		r.ID = fmt.Sprint(i / 2)
	case "counts its readings":
		r.Set("run", etl.Integer(int64(s.reads)))
	case "reuses one record":
		s.shared[0], r = *r, &s.shared[0]
	case "hands out its cache":
		if s.reads == 1 {
			s.shared[i] = *r
		}
		r = &s.shared[i]
	case "leaves the size at zero":
		r.Contents[0].Size = 0
	case "gives a hash in base64":
		r.Contents[0].MD5 = "XUFAKrxLKna5cZ2REBfFkg=="
	}
	switch {
	case i == 1 && s.fault == "rejects a row":
		return r, etl.Reject(errors.New("bad"))
	case i == 1 && s.fault == "rejects a row without its origin":
		return &etl.Record{}, etl.Reject(errors.New("bad"))
	case i == 1 && s.fault == "leaves a bad row unmarked":
		return r, errors.New("bad")
	}
	return r, nil
}

func (s *faultySource) Records(ctx context.Context) iter.Seq2[*etl.Record, error] {
	return func(yield func(*etl.Record, error) bool) {
		s.reads++
		if s.fault == "leaks a goroutine" {
			go func() { <-ctx.Done() }()
		}
		for i := range 3 {
			if ctx.Err() != nil && s.fault != "ignores the context" {
				if i == 0 || s.fault != "ends quietly" {
					yield(nil, ctx.Err())
				}
				return
			}
			if !yield(s.record(i)) && s.fault != "ignores a stop" {
				return
			}
		}
	}
}

func TestSourceFindsEachFault(t *testing.T) {
	store := newMemory()
	if _, _, err := store.Put(t.Context(), "file", strings.NewReader("hello"), etl.PutOptions{Size: 5}); err != nil {
		t.Fatal(err)
	}
	for fault, promise := range map[string]string{
		"none": "", "rejects a row": "",
		"rejects a row without its origin": "records",
		"leaves a bad row unmarked":        "records",
		"repeats an ID":                    "unique IDs",
		"counts its readings":              "same again",
		"reuses one record":                "ownership",
		"hands out its cache":              "ownership",
		"ignores a stop":                   "early stop",
		"leaks a goroutine":                "early stop",
		"ignores the context":              "cancellation",
		"ends quietly":                     "cancellation",
		"hides its store":                  "contents",
		"leaves the size at zero":          "contents",
		"gives a hash in base64":           "contents",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			wantBroken(t, promise, func(t testing.TB) { connectortest.Source(t, &faultySource{fault: fault, store: store}) })
		})
	}
}

func TestSourceFindsPagesThatDependOnEachOther(t *testing.T) {
	position := 0
	source := etl.PageFunc(func(_ context.Context, cursor string) ([]*etl.Record, string, error) {
		if position++; cursor == "" {
			position = 0
		}
		return []*etl.Record{{ID: fmt.Sprint(position)}}, map[string]string{"": "second", "second": "third"}[cursor], nil
	})
	wantBroken(t, "pages", func(t testing.TB) { connectortest.Source(t, source) })
}
