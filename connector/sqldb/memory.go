package sqldb

import (
	"sync"

	"github.com/waybill/waybill/etl"
)

// remembered is how many receipts a memory holds at least, and half of the most.
const remembered = 10_000

// A memory holds the receipts of the latest writes, by Item.Key. When a reply
// is lost, it tells our own rows from equal ones that were there before.
type memory struct {
	mu           sync.Mutex
	newer, older map[string]etl.Receipt
}

// settle notes receipts that are about to be committed. Where an earlier attempt
// left just the same rows, it gives the receipt that attempt's ownership.
func (m *memory) settle(items []*etl.Item, receipts []etl.Receipt) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.newer == nil || len(m.newer) >= remembered {
		m.newer, m.older = map[string]etl.Receipt{}, m.newer
	}
	for i, item := range items {
		r := &receipts[i]
		earlier, ok := m.newer[item.Key]
		if !ok {
			earlier, ok = m.older[item.Key]
		}
		if ok && item.InDoubt && earlier.ID == r.ID && earlier.Version == r.Version {
			r.Adopted = r.Adopted && earlier.Adopted
		}
		m.newer[item.Key] = *r
	}
}
