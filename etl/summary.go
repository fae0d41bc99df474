package etl

import (
	"fmt"
	"slices"
)

// The authors of outcomes that no rule decided, in [Result.Rule].
const (
	bySource = "(source)"
	byTarget = "(target)"
)

// maxFields is how many distinct field names one entity can have.
const maxFields = 100_000

// A Summary describes one entity as a whole, in an extraction or a transformation.
type Summary struct {
	Records  int64 `json:"records"`
	Excluded int64 `json:"excluded"`
	Rejected int64 `json:"rejected"`
	// Fields are those of the records that were kept, in order of first use.
	Fields []FieldUse `json:"fields"`
	// Inputs are the files that the source, or the rules, read.
	Inputs   []Input  `json:"inputs,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Rules are in a transformation only.
	Rules []RuleEffect `json:"rules,omitempty"`
}

// FieldUse tells how many records have anything in a field.
type FieldUse struct {
	Name string `json:"name"`
	Used int64  `json:"used"`
}

// A RuleEffect sums up what one rule did.
type RuleEffect struct {
	Name     string `json:"name"`
	Changed  int64  `json:"changed"`
	Excluded int64  `json:"excluded"`
	Rejected int64  `json:"rejected"`
	// Samples are the IDs of the first few records that it changed.
	Samples []string `json:"samples,omitempty"`
	// Feeds maps each field that it wrote to those that it read just before.
	Feeds map[string][]string `json:"feeds,omitempty"`
}

// A storedSummary adds what only the engine needs.
type storedSummary struct {
	Summary
	// Digest covers the entity's records and outcomes.
	Digest string `json:"digest"`
	Shape  shape  `json:"shape,omitzero"`
}

func (s Summary) planned() int64 { return s.Records - s.Excluded - s.Rejected }

func (s Summary) fieldNames() []string {
	names := make([]string, len(s.Fields))
	for i, f := range s.Fields {
		names[i] = f.Name
	}
	return names
}

// A fieldCounter counts the use of fields over an entity.
type fieldCounter struct {
	fields  []FieldUse
	index   map[string]int
	layout  *layout
	columns []int // where the layout's names are in fields
}

func (c *fieldCounter) add(r *Record, l *layout) error {
	if l != c.layout {
		if c.index == nil {
			c.index = map[string]int{}
		}
		c.layout, c.columns = l, slices.Grow(c.columns[:0], len(l.Names))
		for _, name := range l.Names {
			i, ok := c.index[name]
			if !ok {
				i = len(c.fields)
				c.index[name], c.fields = i, append(c.fields, FieldUse{Name: name})
			}
			c.columns = append(c.columns, i)
		}
		if len(c.fields) > maxFields {
			return fmt.Errorf("the records have more than %d distinct field names, such as %q; "+
				"if those are data, make them values", maxFields, c.fields[maxFields].Name)
		}
	}
	for i, cell := range r.cells {
		if cell.used() {
			c.fields[c.columns[i]].Used++
		}
	}
	return nil
}
