package etl

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/dataset"
)

// A decoder reads the records of one dataset, whose layouts it is. The nil
// decoder reads those of the zero encoder.
type decoder []*layout

func newDecoder(bodies []string) (decoder, error) {
	d := make(decoder, len(bodies))
	for i, body := range bodies {
		if err := json.Unmarshal([]byte(body), &d[i]); err != nil {
			return nil, err
		}
		d[i].Names = slices.Clip(d[i].Names)
	}
	return d, nil
}

// record decodes data. The record's texts share data's memory.
func (d decoder) record(id, data string) (*Record, error) {
	p := parser{rest: data, escapes: strings.IndexByte(data, '\\') >= 0}
	p.expect('[')
	l := p.layout(d)
	p.expect(',')
	r := &Record{ID: id, Origin: Origin{l.File, p.number()}, names: l.Names}
	r.cells = make([]cell, len(l.Names), len(l.Names)+spareCells)
	p.expect(',')
	p.expect('[')
	for i := range r.cells {
		r.cells[i] = p.cell()
		p.accept(',')
	}
	p.expect(']')
	if p.accept(',') {
		var x extras
		p.fail(json.Unmarshal([]byte(strings.TrimSuffix(p.rest, "]")), &x))
		r.Path, r.Contents, r.Refs = x.Path, x.Contents, x.Refs
	}
	if p.err != nil {
		return nil, fmt.Errorf("the stored record %q is damaged: %w", id, p.err)
	}
	return r, nil
}

func (d decoder) result(row dataset.Row) (*Result, error) {
	r, err := d.record(row.ID, row.Data)
	if err != nil {
		return nil, err
	}
	result := &Result{Record: r, Outcome: Planned}
	if row.Outcome != "" {
		result.Outcome, result.Rule, result.Reason = Outcome(row.Outcome), row.Rule, row.Reason
	}
	return result, nil
}

// A parser reads the JSON that the encoder writes. After its first error it
// has nothing left, so callers check once, at the end.
type parser struct {
	rest    string
	escapes bool // whether any string has one
	err     error
}

var errSyntax = errors.New("unexpected JSON")

func (p *parser) fail(err error) {
	if err != nil && p.err == nil {
		p.rest, p.err = "", err
	}
}

func (p *parser) at(c byte) bool { return p.rest != "" && p.rest[0] == c }

func (p *parser) accept(c byte) bool {
	if p.at(c) {
		p.rest = p.rest[1:]
		return true
	}
	return false
}

func (p *parser) expect(c byte) {
	if !p.accept(c) {
		p.fail(errSyntax)
	}
}

// more reports whether a list has another element, and otherwise closes it.
func (p *parser) more() bool {
	p.accept(',')
	return !p.accept(']') && p.err == nil
}

func (p *parser) number() int {
	end := max(strings.IndexByte(p.rest, ','), 0)
	n, err := strconv.Atoi(p.rest[:end])
	p.rest = p.rest[end:]
	p.fail(err)
	return n
}

func (p *parser) layout(d decoder) *layout {
	l := new(layout)
	if !p.at('{') {
		if n := p.number(); n >= 0 && n < len(d) {
			return d[n]
		}
		p.fail(errSyntax)
		return l
	}
	dec := json.NewDecoder(strings.NewReader(p.rest))
	err := dec.Decode(l)
	p.rest = p.rest[dec.InputOffset():]
	p.fail(err)
	return l
}

func (p *parser) cell() cell {
	if p.at('"') {
		return cell{text: p.text()}
	}
	var list []Value
	if p.accept('[') {
		list = make([]Value, 0, 4)
		for p.more() {
			list = append(list, p.value())
		}
	} else {
		list = []Value{p.value()}
	}
	return cell{list: &list}
}

func (p *parser) value() Value {
	if !p.accept('{') {
		return Text(p.text())
	}
	kind := slices.Index(kindNames[:], p.text())
	p.expect(':')
	text := p.text()
	if p.expect('}'); kind < 0 {
		p.fail(errSyntax)
		return Value{}
	}
	return Value{text, Kind(kind)}
}

func (p *parser) text() string {
	quoted := p.rest
	p.expect('"')
	end := strings.IndexByte(p.rest, '"')
	if end >= 0 && (!p.escapes || strings.IndexByte(p.rest[:end], '\\') < 0) {
		text := p.rest[:end]
		p.rest = p.rest[end+1:]
		return text
	}
	// The encoder's escapes are all Go's too.
	quoted, err := strconv.QuotedPrefix(quoted)
	if p.fail(err); p.err != nil {
		return ""
	}
	p.rest = p.rest[len(quoted)-1:]
	text, err := strconv.Unquote(quoted)
	p.fail(err)
	return text
}
