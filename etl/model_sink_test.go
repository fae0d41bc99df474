package etl_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/etl"
)

// A treeModel plays an operator who loads a changing tree into a registry. Each
// name starts with its record's ID, and a parent's ID is below its children's.
type treeModel struct {
	t   *testing.T
	dir string
	rng *rand.Rand
	g   *registry
	// rows are the source's, with Parent a legacy ID.
	rows map[string]entry
}

func (m *treeModel) edit() {
	ids := slices.Sorted(maps.Keys(m.rows))
	id := fmt.Sprint(1 + m.rng.IntN(5))
	if m.rng.IntN(4) == 0 && len(ids) > 1 {
		delete(m.rows, id)
		for child, row := range m.rows {
			if row.Parent == id {
				m.rows[child] = entry{Name: row.Name}
			}
		}
		return
	}
	above, _ := slices.BinarySearch(ids, id)
	parents := append(ids[:above], "")
	m.rows[id] = entry{fmt.Sprint(id, "v", m.rng.IntN(3)), parents[m.rng.IntN(len(parents))]}
}

// do runs commands, whose replies may be lost, and returns the status.
func (m *treeModel) do(faulty bool, list ...func(context.Context, *etl.Work) error) *etl.Status {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(m.rows)) {
		lines = append(lines, id+","+m.rows[id].Parent+","+m.rows[id].Name)
	}
	var sink etl.Sink = m.g
	if m.g.before, m.g.after = nil, nil; faulty {
		fault := func(seed uint64) func(*etl.Item) error {
			return func(item *etl.Item) error {
				n := rand.New(rand.NewPCG(seed, uint64(item.ID[0]))).IntN(6)
				return map[int]error{0: errReplyLost, 1: etl.Fatal(errReplyLost)}[n]
			}
		}
		sink, m.g.before, m.g.after = forgetful{m.g}, fault(m.rng.Uint64()), fault(m.rng.Uint64())
	}
	w := open(m.t, m.dir, tree(sink, lines...))
	defer func() { must(m.t, w.Close()) }()
	for _, command := range list {
		if err := command(m.t.Context(), w); !faulty {
			must(m.t, err)
		}
	}
	seen := map[byte]bool{}
	for _, e := range m.g.entries {
		if seen[e.Name[0]] {
			m.t.Fatalf("a duplicate: %v", m.g.entries)
		}
		seen[e.Name[0]] = true
	}
	return status(m.t, w)
}

// settle must reach "complete", with every row under its parent.
func (m *treeModel) settle() {
	s := m.do(false, refresh, run, run, prune, verify)
	if s.Entities[0].Loaded != int64(len(m.rows)) {
		m.t.Fatalf("stuck: %s", s.Why)
	}
	got := map[string]entry{}
	for _, e := range m.g.entries {
		id, _, _ := strings.Cut(e.Name, "v")
		parent, _, _ := strings.Cut(m.g.entries[e.Parent].Name, "v")
		if _, wanted := m.rows[id]; wanted {
			got[id] = entry{e.Name, parent}
		}
	}
	equal(m.t, "the tree", got, m.rows)
}

func TestRandomHistoriesOfATreeMakeNoDuplicateAndNoDeadEnd(t *testing.T) {
	for seed := range modelSeeds() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &treeModel{t, t.TempDir(), rand.New(rand.NewPCG(seed, 1)), new(registry), map[string]entry{"1": {"1v0", ""}, "2": {"2v0", "1"}}}
			for range 10 {
				m.edit()
				faulty, step := m.rng.IntN(2) == 0, m.rng.IntN(5)
				t.Logf("step %d, faulty %v, rows %v, registry %v", step, faulty, m.rows, m.g.entries)
				switch step {
				case 0:
					m.do(faulty, extract, transform, prune)
				case 1:
					m.do(faulty, rollback)
				default:
					m.do(faulty, extract, transform, load)
				}
			}
			m.settle()
			m.do(false, rollback)
			if !m.keepsAny() {
				equal(t, "the registry after a rollback", len(m.g.entries), 0)
			}
		})
	}
}

// keepsAny reports whether the registry has a record that prune gave up.
func (m *treeModel) keepsAny() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.g.entries)), func(e entry) bool { return m.rows[e.Name[:1]] == entry{} })
}
