package etl_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/waybill/waybill/etl"
)

// A model plays an operator, a legacy system and a stranger against one work
// folder. There are few names and contents, so that they often meet.
type model struct {
	*site
	rng *rand.Rand
	log []string

	moves              map[string]string
	excluded, rejected []string
	// foreign is what the stranger wrote or changed, which must stay as it is.
	foreign files

	mu sync.Mutex
	// unverified is set from any write of ours until a verify has ended.
	unverified bool
}

var (
	modelKeys  = []string{"a", "b", "c", "d/e", "d/f"}
	modelTexts = []string{"1", "2", "33"}
)

func (m *model) pick(from []string) string { return from[m.rng.IntN(len(from))] }

func (m *model) some(from []string) []string {
	return slices.DeleteFunc(slices.Clone(from), func(string) bool { return m.rng.IntN(6) > 0 })
}

func (m *model) editRules() {
	m.moves, m.excluded, m.rejected = map[string]string{}, m.some(modelKeys), m.some(modelKeys)
	for _, key := range m.some(slices.Concat(modelKeys, modelKeys)) {
		m.moves[key] = m.pick(append([]string{"x", "y"}, modelKeys...))
	}
	m.rules = append(moveTo(m.moves), drop(etl.Exclude("unwanted"), m.excluded...), drop(errors.New("bad"), append(m.rejected, "none")...))
}

// intrude writes into the target: anything under a free key, and otherwise bytes that we never write.
func (m *model) intrude() {
	key, text := m.pick(modelKeys), "the stranger's"
	if _, taken := filesIn(m.t, m.to)[key]; !taken && !m.inDoubt() {
		text = m.pick(modelTexts)
	}
	m.foreign[key] = text
	files{key: text}.writeTo(m.t, m.to)
}

// inDoubt reports whether a write may be unsettled. An intent then makes the same bytes ours.
func (m *model) inDoubt() bool { return slices.Contains(m.log, "load with faults") }

// command runs one, in which calls of the target may fail before or after they take effect.
func (m *model) command(faulty bool, command func(context.Context, *etl.Work) error) error {
	seed := m.rng.Uint64()
	fault := func(when uint64) func(string) error {
		return func(key string) error {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.unverified = m.unverified || when == 1
			if !faulty {
				return nil
			}
			// The fault depends on the key, not on which goroutine came first.
			n := rand.New(rand.NewPCG(seed+when, uint64(key[len(key)-1]))).IntN(8)
			return map[int]error{0: errReplyLost, 1: etl.Fatal(errReplyLost)}[n]
		}
	}
	m.target.before, m.target.after = fault(0), fault(1)
	return m.try(command)
}

func (m *model) step() {
	steps := []struct {
		name   string
		weight int
		do     func()
	}{
		{"edit the source", 3, func() { files{m.pick(modelKeys): m.pick(modelTexts)}.writeTo(m.t, m.from) }},
		{"shrink the source", 1, func() { _ = os.Remove(filepath.Join(m.from, m.pick(modelKeys))) }},
		{"edit the rules", 2, m.editRules},
		{"intrude", 1, m.intrude},
		{"lose an object", 1, func() {
			key := m.pick(modelKeys)
			delete(m.foreign, key)
			_ = os.Remove(filepath.Join(m.to, key))
		}},
		{"extract", 1, func() { m.do(extract) }},
		{"transform", 2, func() { m.do(transform) }},
		{"plan", 3, func() { m.do(extract, transform) }},
		{"load", 3, func() { _ = m.command(false, load) }},
		{"load with faults", 3, func() { _ = m.command(true, load) }},
		{"verify", 2, func() { m.unverified = m.try(verify) != nil && m.unverified }},
		{"prune", 2, func() { _ = m.command(m.rng.IntN(2) == 0, prune) }},
		{"roll back", 1, func() { _ = m.command(m.rng.IntN(2) == 0, rollback) }},
		{"settle", 1, m.settle},
	}
	for {
		if s := steps[m.rng.IntN(len(steps))]; m.rng.IntN(3) < s.weight {
			m.log = append(m.log, s.name)
			s.do()
			return
		}
	}
}

// settle does what an operator would to finish, after which the target must
// hold each loaded record's bytes, and only a conflict may have failed.
func (m *model) settle() {
	for _, command := range []func(context.Context, *etl.Work) error{refresh, prune, run, run} {
		must(m.t, m.command(false, command))
	}
	m.unverified = false
	source, target := filesIn(m.t, m.from), filesIn(m.t, m.to)
	m.look(func(w *etl.Work) {
		b := status(m.t, w).Entities[0]
		equal(m.t, "pending and orphaned", [2]int64{b.Pending, b.Orphaned}, [2]int64{})
		for _, r := range collect(m.t, w.Loaded(context.Background(), "files")) {
			equal(m.t, "the bytes of "+r.ID, target[r.Receipt.Objects[0].Key], source[r.ID])
		}
		for _, p := range collect(m.t, w.Problems(context.Background(), "files")) {
			if p.Outcome == etl.Failed {
				says(m.t, p.Reason, "conflict")
			}
		}
	})
}

func (m *model) check() {
	target := filesIn(m.t, m.to)
	for key, text := range m.foreign {
		equal(m.t, "the foreign object "+key, target[key], text)
	}
	m.look(func(w *etl.Work) {
		if status(m.t, w).Complete && m.unverified {
			m.t.Fatalf("complete, though the target was written after the last verify")
		}
	})
}

func modelSeeds() uint64 {
	if os.Getenv("WAYBILL_LONG") != "" {
		return 400
	}
	return 12
}

func TestRandomHistoriesKeepTheRules(t *testing.T) {
	for seed := range modelSeeds() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{site: newSite(t, files{"a": "1", "b": "1", "d/e": "2"}), rng: rand.New(rand.NewPCG(seed, 0)), foreign: files{}}
			m.index, m.opts.Attempts = true, 2
			defer func() {
				if t.Failed() {
					t.Logf("after %q, with the moves %v", m.log, m.moves)
				}
			}()
			m.do(extract)
			for range 30 {
				m.step()
				m.check()
			}
			m.settle()
			m.check()

			// All that a rollback may leave of ours is a write in doubt whose source has changed since.
			must(t, m.command(false, rollback))
			left := filesIn(t, m.to)
			if m.inDoubt() {
				maps.DeleteFunc(left, func(key, _ string) bool { return m.foreign[key] == "" && key != "index.csv" })
			}
			equal(t, "the target after a rollback", left, m.foreign)
		})
	}
}
