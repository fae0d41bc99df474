package etl

import (
	"errors"
	"fmt"
)

// A Migration describes everything to move. Building one does no I/O.
type Migration struct {
	// Name identifies the migration in its work folder and its report.
	Name string
	// Entities run in order, so each can refer to those before it.
	Entities []Entity
}

// An Entity is one kind of thing to migrate, such as folders, tags or assets.
//
// Without a sink, its records count as loaded once its exports are published.
// With neither, it is a reference table for the rules of other entities.
type Entity struct {
	// Name is unique in the migration. Receipts are kept under it.
	Name string
	// Source yields the legacy records.
	Source Source
	// Rules run on each record, in order.
	Rules []Rule
	// Sink writes each planned record to the target. It may be nil.
	Sink Sink
	// Exports are whole files, made from the loaded records.
	Exports []Exporter
}

// validate finds the mistakes in a program that would otherwise show as a
// panic, or halfway through a load.
func (m *Migration) validate() error {
	if m == nil || m.Name == "" || len(m.Entities) == 0 {
		return errors.New("a Migration needs a Name and at least one entity")
	}
	seen := map[string]bool{}
	for i, e := range m.Entities {
		if e.Name == "" || seen[e.Name] {
			return fmt.Errorf("entity %d needs a Name of its own", i+1)
		}
		seen[e.Name] = true
		if err := guard(e.validate); err != nil {
			return fmt.Errorf("entity %s: %w", e.Name, err)
		}
	}
	return nil
}

func (e Entity) validate() error {
	if e.Source == nil {
		return errors.New("it has no Source")
	}
	seen := map[string]bool{}
	for i, rule := range e.Rules {
		if f, ok := rule.step.(TransformerFunc); rule.step == nil || ok && f == nil {
			return fmt.Errorf("rule %d does nothing; make it with etl.Named or etl.Func", i+1)
		}
		if rule.name == "" || seen[rule.name] {
			return fmt.Errorf("rule %d (%q) needs a name of its own, since changes are noted under it", i+1, rule.name)
		}
		seen[rule.name] = true
	}
	if s, ok := e.Sink.(ObjectSink); ok {
		if err := checkWritable(s.Target()); err != nil {
			return fmt.Errorf("its sink: %w", err)
		}
	}
	if e.Sink != nil && e.Sink.Location() == "" {
		return errors.New("its sink has no location, and receipts belong to one")
	}
	for i, x := range e.Exports {
		store, key := x.Target()
		err := checkWritable(store)
		if err == nil {
			err = checkKey(traitsOf(store), key)
		}
		if err != nil {
			return fmt.Errorf("export %d: %w", i+1, err)
		}
	}
	return nil
}

func checkWritable(store Store) error {
	if store == nil {
		return errors.New("no Store is set")
	}
	if _, ok := store.(WritableStore); !ok {
		return fmt.Errorf("%s can only be read", store.Location())
	}
	return nil
}

// sourceStores returns the stores that the sources and rules declare.
func (m *Migration) sourceStores() sourceStores {
	stores := sourceStores{}
	add := func(u StoreUser) {
		for _, s := range u.Stores() {
			if s != nil {
				stores[s.Location()] = s
			}
		}
	}
	for _, e := range m.Entities {
		if u, ok := e.Source.(StoreUser); ok {
			add(u)
		}
		for _, rule := range e.Rules {
			if u, ok := rule.step.(StoreUser); ok {
				add(u)
			}
		}
	}
	return stores
}

// A shape is what an entity's records are checked for, whichever target that is.
type shape struct {
	Sink    string `json:"sink,omitempty"`
	Exports int    `json:"exports,omitempty"`
}

func (e Entity) shape() shape {
	s := shape{Exports: len(e.Exports)}
	if _, ok := e.Sink.(ObjectSink); ok {
		s.Sink = "objects"
	} else if e.Sink != nil {
		s.Sink = "records"
	}
	return s
}
