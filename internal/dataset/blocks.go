package dataset

import (
	"fmt"
	"hash"
	"hash/crc32"
	"iter"
	"strings"
	"unsafe"
)

// A Row is one record as stored. Outcome is empty if the record is planned.
type Row struct {
	Seq                   int64
	Data                  string
	Outcome, Rule, Reason string
	// Changes is read only [WithChanges].
	Changes string
	// Digest and Keys, one a line, are read only [WithKeys], and only for an entity with a sink.
	Digest, Keys string
}

// Parts are what to read of a transformation beside records and outcomes.
type Parts uint8

// The parts.
const (
	WithChanges Parts = 1 << iota
	WithKeys
)

// A Block is consecutive records on their way into a dataset.
type Block struct {
	First int64
	// Data and Changes are JSON lists that are still open. See [Block.Next].
	Data, Changes []byte
	// IDs and, in a transformation, Digests are either empty or one for each record.
	IDs, Digests []string
	Dropped      []Row
	Claims       []Claim
	Refs         []Ref
}

const (
	blockBytes = 128 << 10
	// No JSON value has a line break in it, so this finds the records without parsing them.
	between = ",\n"
)

// Next readies the block for the caller to append the next record to Data and Changes.
func (b *Block) Next() {
	if len(b.Data) == 0 {
		b.Data, b.Changes = append(b.Data, '['), append(b.Changes, '[')
	} else {
		b.Data, b.Changes = append(b.Data, between...), append(b.Changes, between...)
	}
}

// Full reports whether the block should be appended now.
func (b *Block) Full() bool { return len(b.Data)+len(b.Changes) >= blockBytes }

// WriteLines hashes the records, each with the same ending.
func (b *Block) WriteLines(h hash.Hash) {
	h.Write(b.Data[1:])
	h.Write([]byte(between))
}

// Reset empties the block, and keeps its memory.
func (b *Block) Reset(first int64) {
	*b = Block{first, b.Data[:0], b.Changes[:0], b.IDs[:0], b.Digests[:0], b.Dropped[:0], b.Claims[:0], b.Refs[:0]}
}

// Append adds a block, which must follow the earlier ones without a gap.
func (b *Builder) Append(entity int64, block *Block) error {
	changes := "[]"
	if b.transformed {
		changes = string(append(block.Changes, ']'))
	}
	data := append(block.Data, ']')
	if err := b.insert("INTO block", "(?,?,?,?,?)", []any{block.First, entity, checksum(data), string(data), changes}); err != nil {
		return err
	}
	b.flusher.nudge()
	if err := b.index(entity, block); err != nil {
		return err
	}
	if err := b.AddClaims(block.Claims); err != nil {
		return err
	}
	if err := b.addRefs(block.Refs); err != nil {
		return err
	}
	return b.Drop(block.Dropped)
}

func (b *Builder) index(entity int64, block *Block) error {
	if len(block.IDs) == 0 {
		return nil
	}
	// Left to number the rows after the first, SQLite appends without a search.
	values := fmt.Sprintf(",%d,?)", entity)
	if b.transformed {
		values = fmt.Sprintf(",%d,?,?)", entity)
	}
	args := append(make([]any, 0, 1+2*len(block.IDs)), block.First)
	for i, id := range block.IDs {
		if args = append(args, id); b.transformed {
			args = append(args, block.Digests[i])
		}
	}
	first := 1 + strings.Count(values, "?")
	if err := b.insert("INTO record", "(?"+values, args[:first]); err != nil {
		return err
	}
	return b.insert("INTO record", "(NULL"+values, args[first:])
}

// block returns the records of the block that has the one at seq.
func (r *Records) block(seq int64, parts Parts) ([]Row, error) {
	type stored struct {
		first, crc    int64
		data, changes string
	}
	if !r.transformed {
		parts = 0
	}
	found, err := all(r.db, func(b *stored) []any { return []any{&b.first, &b.crc, &b.data, &b.changes} },
		"SELECT first, crc, data, CASE WHEN ? THEN changes ELSE '' END FROM block WHERE first <= ? ORDER BY first DESC LIMIT 1", parts&WithChanges != 0, seq)
	if err != nil {
		return nil, err
	}
	var rows []Row
	for _, b := range found {
		if checksum(unsafe.Slice(unsafe.StringData(b.data), len(b.data))) != b.crc {
			break
		}
		data, changes := inner(b.data), inner(b.changes)
		rows = make([]Row, strings.Count(data, "\n")+1)
		for i := range rows {
			rows[i].Seq = b.first + int64(i)
			rows[i].Data, data = cutLine(data)
			rows[i].Changes, changes = cutLine(changes)
		}
	}
	if len(rows) == 0 || rows[len(rows)-1].Seq < seq {
		return nil, fmt.Errorf("%s was edited or is damaged at record %d; %s", r.path, seq, remedy(r.path))
	}
	err = r.complete(rows, "SELECT seq, outcome, rule, reason FROM dropped", func(r *Row) []any { return []any{&r.Seq, &r.Outcome, &r.Rule, &r.Reason} },
		func(to, from *Row) { to.Outcome, to.Rule, to.Reason = from.Outcome, from.Rule, from.Reason })
	if err != nil || parts&WithKeys == 0 {
		return rows, err
	}
	return rows, r.complete(rows, "SELECT seq, digest, (SELECT coalesce(group_concat(key, char(10)), '') FROM claim WHERE seq = r.seq) FROM record r",
		func(r *Row) []any { return []any{&r.Seq, &r.Digest, &r.Keys} }, func(to, from *Row) { to.Digest, to.Keys = from.Digest, from.Keys })
}

// complete merges what a query has about consecutive rows into them.
func (r *Records) complete(rows []Row, query string, dest func(*Row) []any, merge func(to, from *Row)) error {
	found, err := all(r.db, dest, query+" WHERE seq BETWEEN ? AND ?", rows[0].Seq, rows[len(rows)-1].Seq)
	for i := range found {
		merge(&rows[found[i].Seq-rows[0].Seq], &found[i])
	}
	return err
}

func checksum(data []byte) int64 {
	return int64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

func inner(list string) string { return strings.TrimSuffix(strings.TrimPrefix(list, "["), "]") }

func cutLine(lines string) (line, rest string) {
	line, rest, _ = strings.Cut(lines, "\n")
	return strings.TrimSuffix(line, ","), rest
}

// Scan yields an entity's records, a block at a time.
func (r *Records) Scan(e Entity, parts Parts) iter.Seq2[[]Row, error] {
	return pages(e.First-1, func(r Row) int64 { return r.Seq }, func(after int64) ([]Row, error) {
		if after >= e.Last {
			return nil, nil
		}
		return r.block(after+1, parts)
	})
}

// A Cursor reads single records, fastest in their order. It is for one goroutine.
type Cursor struct {
	records *Records
	parts   Parts
	block   []Row
}

// Cursor returns a new cursor.
func (r *Records) Cursor(parts Parts) *Cursor { return &Cursor{records: r, parts: parts} }

// At returns one record.
func (c *Cursor) At(seq int64) (_ Row, err error) {
	if len(c.block) == 0 || seq < c.block[0].Seq || seq > c.block[len(c.block)-1].Seq {
		if c.block, err = c.records.block(seq, c.parts); err != nil {
			return Row{}, err
		}
	}
	row := c.block[seq-c.block[0].Seq]
	row.Data = strings.Clone(row.Data) // so that it does not keep the whole block
	return row, nil
}

// fill reads the rows of a page that has only their Seq. It cuts the page short once that weighs pageBytes.
func fill[T any](c *Cursor, page []T, rowOf func(*T) *Row) (_ []T, err error) {
	for i, weight := 0, 0; i < len(page); i++ {
		row := rowOf(&page[i])
		if *row, err = c.At(row.Seq); err != nil {
			return nil, err
		}
		if weight += len(row.Data); weight >= pageBytes {
			return page[:i+1], nil
		}
	}
	return page, nil
}
