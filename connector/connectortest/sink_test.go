package connectortest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/etl"
)

// faultySink invents IDs and has every optional capability, with the fault that it names.
type faultySink struct {
	fault string

	mu    sync.Mutex
	rows  map[string]string      // the bytes of each record, by our ID
	byKey map[string]etl.Receipt // the answers already given
	made  int
}

func (s *faultySink) Location() string { return "test://sink" }
func (s *faultySink) Repeatable() bool { return s.fault != "admits that it cannot repeat" }

func (s *faultySink) Claim(r *etl.Record) (string, error) {
	if s.fault == "claims its title" {
		return r.Get("title"), nil
	}
	return r.ID, nil
}

func (s *faultySink) Write(ctx context.Context, item *etl.Item) (etl.Receipt, error) {
	receipts, err := s.WriteBatch(ctx, []*etl.Item{item})
	if err != nil {
		return etl.Receipt{}, err
	}
	return receipts[0], nil
}

func (s *faultySink) WriteBatch(ctx context.Context, items []*etl.Item) (receipts []etl.Receipt, err error) {
	if s.fault == "ignores the context" {
		ctx = context.WithoutCancel(ctx)
	}
	var texts []string
	for _, item := range items {
		text, err := readContent(ctx, item)
		if err != nil {
			if s.fault == "keeps half a record" {
				s.put(item, text)
			}
			return nil, err
		}
		texts = append(texts, text)
	}
	for i, item := range items {
		receipts = append(receipts, s.put(item, texts[i]))
	}
	if len(items) > 1 && s.fault == "mixes up a batch's receipts" {
		receipts[0], receipts[1] = receipts[1], receipts[0]
	}
	return receipts, nil
}

func readContent(ctx context.Context, item *etl.Item) (string, error) {
	body, err := item.Open(ctx, item.Contents[0])
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

func (s *faultySink) put(item *etl.Item, text string) etl.Receipt {
	s.mu.Lock()
	defer s.mu.Unlock()
	receipt, seen := s.byKey[item.IdempotencyKey]
	if seen && s.fault != "ignores the key" && s.Repeatable() {
		return receipt
	}
	s.made++
	receipt = etl.Receipt{ID: fmt.Sprint(s.made), Version: text}
	if item.InDoubt && s.fault == "takes doubt for done" {
		return receipt
	}
	if item.Previous != nil && s.fault != "ignores Previous" {
		receipt.ID = item.Previous.ID
	}
	s.rows[receipt.ID], s.byKey[item.IdempotencyKey] = text, receipt
	switch s.fault {
	case "edits the item":
		item.Delete("title")
	case "gives one ID to all":
		receipt.ID = "ok"
	}
	return receipt
}

func (s *faultySink) Verify(_ context.Context, item *etl.Item) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch text, ok := s.rows[item.Previous.ID]; {
	case !ok && s.fault != "verifies what is gone":
		return fs.ErrNotExist
	case text != item.Previous.Version && s.fault != "verifies only existence", ok && text == item.Previous.Version && !strings.Contains(text, item.ID):
		return etl.ErrChanged
	}
	return nil
}

func (s *faultySink) Undo(_ context.Context, receipt etl.Receipt) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch text, ok := s.rows[receipt.ID]; {
	case !ok && s.fault == "undoes only once":
		return errors.New("no such record")
	case ok && text != receipt.Version && s.fault != "undoes any version":
		return etl.ErrChanged
	}
	delete(s.rows, receipt.ID)
	return nil
}

func (s *faultySink) count() (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.rows), nil
}

func TestSinkFindsEachFault(t *testing.T) {
	t.Parallel()
	for fault, promise := range map[string]string{
		"none": "", "admits that it cannot repeat": "",
		"edits the item":              "write",
		"gives one ID to all":         "write",
		"claims its title":            "claim",
		"ignores Previous":            "update",
		"ignores the key":             "lost reply",
		"takes doubt for done":        "lost request",
		"keeps half a record":         "failed write",
		"ignores the context":         "cancellation",
		"verifies only existence":     "verify",
		"mixes up a batch's receipts": "verify",
		"undoes any version":          "undo",
		"undoes only once":            "undo",
		"verifies what is gone":       "undo",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			sink := &faultySink{fault: fault, rows: map[string]string{}, byKey: map[string]etl.Receipt{}}
			others := []string{"write", "update", "lost reply", "lost request", "failed write", "cancellation", "verify", "undo"}
			others = slices.DeleteFunc(others, func(name string) bool { return name == promise || promise == "" })
			wantBroken(t, promise, func(t testing.TB) { connectortest.Sink(t, sink, connectortest.Target{Count: sink.count}, others...) })
			if fault == "none" && len(sink.rows) > 0 {
				t.Errorf("the suite leaves %d records behind", len(sink.rows))
			}
		})
	}
}

func TestSinkCountsAnObjectSinkByItsStore(t *testing.T) {
	t.Parallel()
	store := newMemory()
	connectortest.Sink(t, connector.Sink{Store: store}, connectortest.Target{})
	if store.writes == 0 || len(store.objects) > 0 {
		t.Errorf("the suite wrote %d objects and left %d", store.writes, len(store.objects))
	}
}
