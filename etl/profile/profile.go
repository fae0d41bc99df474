// Package profile tells how an entity's fields are used: how often, with which
// kind of value and with which values. It reads the records once, in memory that
// does not grow with their number.
package profile

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// maxFields bounds the memory for a source whose field names are really data.
const maxFields = 5000

// A Profile describes a set of records.
type Profile struct {
	// Records counts them, whatever their outcome.
	Records int `json:"records"`
	// Fields are in order of first appearance.
	Fields []Field `json:"fields"`
}

// A Field describes the values of one field. An empty value, or one that is only
// white space, is not counted.
type Field struct {
	Name string `json:"name"`
	// Used is the number of records in which the field has a value.
	Used int `json:"used"`
	// Rare is set if that is under 1% of the records, so that the field may not
	// be worth migrating.
	Rare bool `json:"rare"`
	// MostValues is the largest number of values in one record.
	MostValues int `json:"mostValues"`
	// MinLength and MaxLength are the extreme lengths of a value, in characters.
	MinLength int `json:"minLength"`
	MaxLength int `json:"maxLength"`

	// Kind is the narrowest kind as which transform.Parse reads at least 95% of
	// the values, or else text. One value with a leading zero or plus sign, such
	// as 007, keeps a field from being a number.
	Kind etl.Kind `json:"kind"`
	// Misfits is the number of values that are not of that kind.
	Misfits int `json:"misfits"`

	// Distinct is the number of different values.
	Distinct int `json:"distinct"`
	// Commonest are up to five values, the most frequent first.
	Commonest []Count `json:"commonest"`
	// Estimated is set if there are over 1,000 different values. Distinct is then
	// typically off by 1%. The counts of Commonest may be low by 0.1% of all the
	// values, and it leaves out values too rare to tell.
	Estimated bool `json:"estimated"`
}

// A Count says how often a value occurs.
type Count struct {
	// Value is cut after 100 bytes, and then ends in "…".
	Value string `json:"value"`
	Count int    `json:"count"`
}

// Of profiles records, such as those of [etl.Work.Extracted]. It stops at the
// first error, and refuses records with over 5,000 different field names.
func Of(results iter.Seq2[*etl.Result, error]) (*Profile, error) {
	var p Profile
	var tallies []*tally
	byName := make(map[string]*tally)
	for res, err := range results {
		if err != nil {
			return nil, err
		}
		p.Records++
		i := 0
		for f := range res.Fields() {
			var t *tally
			if i < len(tallies) && tallies[i].Name == f.Name { // as in every row of a table
				t = tallies[i]
			} else if t = byName[f.Name]; t == nil {
				if len(tallies) == maxFields {
					return nil, fmt.Errorf("cannot profile more than %d fields, and record %q adds %q", maxFields, res.ID, f.Name)
				}
				t = &tally{Field: Field{Name: strings.Clone(f.Name)}}
				tallies, byName[t.Name] = append(tallies, t), t
			}
			t.add(f)
			i++
		}
	}
	for _, t := range tallies {
		p.Fields = append(p.Fields, t.result(p.Records))
	}
	return &p, nil
}

// A tally is a [Field] in the making.
type tally struct {
	Field
	values   int
	kinds    kinds
	frequent frequent
	distinct distinct
}

func (t *tally) add(f etl.Field) {
	n := 0
	for i := range f.Len() {
		v := f.Value(i)
		text := v.String()
		if names.Trim(text) == "" {
			continue
		}
		n++
		length := utf8.RuneCountInString(text)
		if t.values++; t.values == 1 || length < t.MinLength {
			t.MinLength = length
		}
		t.MaxLength = max(t.MaxLength, length)

		h := hash(text)
		c := t.frequent.add(h, text)
		if c.seen == 1 {
			t.distinct.add(h)
			c.shape = shapeOf(text)
		}
		if v.Kind() == etl.KindText {
			t.kinds[c.shape]++
		} else {
			t.kinds[v.Kind()]++
		}
	}
	t.Used += min(n, 1)
	t.MostValues = max(t.MostValues, n)
}

func (t *tally) result(records int) Field {
	f := t.Field
	f.Rare = f.Used*100 < records
	f.Kind, f.Misfits = t.kinds.likely(t.values)
	f.Commonest = t.frequent.top(5)
	f.Distinct = len(t.frequent.counters)
	if f.Estimated = t.frequent.purges > 0; f.Estimated {
		f.Distinct = min(max(t.distinct.estimate(), maxCounters+1), t.values)
	}
	return f
}
