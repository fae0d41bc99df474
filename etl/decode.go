package etl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/dataset"
)

// A decoder reads the records of one dataset, whose layouts it is. The nil
// decoder reads what encodeAlone writes.
type decoder []*layout

func newDecoder(bodies []string) (decoder, error) {
	d := make(decoder, len(bodies))
	for i, body := range bodies {
		p := parser{rest: body, escapes: true}
		if d[i] = p.layout(nil); p.err != nil {
			return nil, p.err
		}
	}
	return d, nil
}

// record decodes data. The record's texts share data's memory.
func (d decoder) record(data string) (*Record, error) {
	r := new(Record)
	return r, d.fill(r, data, nil)
}

func (d decoder) result(row dataset.Row) (*Result, error) {
	both := new(resultRecord)
	return &both.Result, d.fillResult(both, row, nil)
}

type resultRecord struct {
	Result
	record Record
}

func (d decoder) fillResult(r *resultRecord, row dataset.Row, room []cell) error {
	r.Record, r.Outcome, r.changes = &r.record, Planned, row.Changes
	if row.Outcome != "" {
		r.Outcome, r.Rule, r.Reason = Outcome(row.Outcome), row.Rule, row.Reason
	}
	// With its own copy, a text that a caller keeps does not keep the whole block.
	return d.fill(r.Record, strings.Clone(row.Data), room)
}

// A slab is memory for several results, which is cheaper than an allocation for
// each. A caller who keeps one keeps them all, so they are few.
type slab struct {
	results []resultRecord
	cells   []cell
}

const slabResults = 16

func (d decoder) resultIn(s *slab, row dataset.Row) (*Result, error) {
	if len(s.results) == 0 {
		s.results = make([]resultRecord, slabResults)
	}
	r := &s.results[0]
	s.results = s.results[1:]
	err := d.fillResult(r, row, s.cells)
	if used := cap(r.record.cells); used <= len(s.cells) {
		s.cells = s.cells[used:]
	} else {
		s.cells = make([]cell, used*len(s.results))
	}
	return &r.Result, err
}

// fill decodes data into r. Its cells go at the start of room, if that has enough.
func (d decoder) fill(r *Record, data string, room []cell) error {
	p := parser{rest: data, escapes: strings.IndexByte(data, '\\') >= 0}
	p.expect('[')
	r.ID = p.text()
	p.expect(',')
	l := p.layout(d)
	p.expect(',')
	r.Origin, r.names = Origin{l.File, int(p.number())}, l.Names
	n := len(l.Names)
	if len(room) < n+spareCells {
		room = make([]cell, n+spareCells)
	}
	r.cells = room[: n : n+spareCells]
	p.expect(',')
	p.expect('[')
	for i := p.plainTexts(r.cells); i < n; i += 1 + p.plainTexts(r.cells[i+1:]) {
		r.cells[i] = p.cell()
		p.accept(',')
	}
	if p.expect(']'); p.accept(',') {
		p.extras(r)
	}
	if p.err != nil {
		return fmt.Errorf("the stored record %q is damaged: %w", r.ID, p.err)
	}
	return nil
}

// plainTexts is the short way to read cells that are texts without escapes,
// each with its comma. It returns how many it has read.
func (p *parser) plainTexts(cells []cell) (n int) {
	rest := p.rest
	for ; n < len(cells) && !p.escapes && len(rest) > 1 && rest[0] == '"'; n++ {
		end := strings.IndexByte(rest[1:], '"') + 1
		if end == 0 || end+1 == len(rest) || rest[end+1] != ',' {
			break
		}
		cells[n].text, rest = rest[1:end], rest[end+2:]
	}
	p.rest = rest
	return n
}

// layout reads a layout, or the number of one of d's.
func (p *parser) layout(d decoder) *layout {
	if !p.at('{') {
		if n := p.number(); n >= 0 && n < int64(len(d)) {
			return d[n]
		}
	}
	l := new(layout)
	p.object(func(key string) {
		if key == "file" {
			l.File = p.text()
		} else {
			l.Names = p.texts()
		}
	})
	return l
}

func (p *parser) cell() cell {
	if p.at('"') {
		return cell{text: p.text()}
	}
	values := make([]Value, 0, 8)
	if p.at('[') {
		p.list(func() { values = append(values, p.value()) })
	} else {
		values = append(values, p.value())
	}
	return cellOf(values)
}

func (p *parser) value() (v Value) {
	if p.at('"') {
		return Text(p.text())
	}
	p.object(func(key string) {
		kind := slices.Index(kindNames[:], key)
		if v = (Value{p.text(), Kind(kind)}); kind < 0 {
			p.fail(errSyntax)
		}
	})
	return v
}

func (p *parser) extras(r *Record) {
	p.object(func(key string) {
		switch key {
		case "path":
			r.Path = p.texts()
		case "contents":
			p.list(func() {
				var c Content
				p.members(c.members(), &c.Size)
				r.Contents = append(r.Contents, c)
			})
		default:
			p.list(func() {
				var ref Ref
				p.members(ref.members(), new(int64))
				r.Refs = append(r.Refs, ref)
			})
		}
	})
}

// members reads an object of texts, and of at most one number.
func (p *parser) members(members []member, number *int64) {
	p.object(func(key string) {
		if i := slices.IndexFunc(members, func(m member) bool { return m.key == key }); i >= 0 {
			*members[i].text = p.text()
		} else {
			*number = p.number()
		}
	})
}
