package etl

import "slices"

// A watch notes what one rule reads and writes, so that the engine, not the
// rule, is the author of the change log. Its methods accept a nil watch.
type watch struct {
	reads   []fieldRead // every field that the rule has read, over all records
	sources uint64      // which of the reads led up to the next write, as bits
	spent   bool        // sources has fed a write, so the next read starts afresh
	writes  []fieldWrite
	last    int // the place of the field that was read last

	// A rule mostly reshapes each record as it did the last, so they can share the names.
	reshapes []reshape
	reshaped int // how often in this record
}

// A reshape is the names before and after a field was added, renamed or removed.
type reshape struct {
	from, to []string
	i, j     int
}

// begin starts the next record.
func (w *watch) begin() { w.writes, w.sources, w.spent, w.reshaped = w.writes[:0], 0, false, 0 }

// reshape returns names with names[i:j] replaced by at most one name. It leaves names as they are.
func (w *watch) reshape(names []string, i, j int, name ...string) []string {
	if w == nil && i == len(names) {
		return append(names, name...) // a source is building the record, and has any spare room to itself
	}
	if w == nil {
		return slices.Concat(names[:i], name, names[j:])
	}
	if w.reshaped++; w.reshaped > len(w.reshapes) {
		w.reshapes = append(w.reshapes, reshape{i: -1})
	}
	last := &w.reshapes[w.reshaped-1]
	same := last.i == i && last.j == j && len(last.from) == len(names) && (len(names) == 0 || &last.from[0] == &names[0]) &&
		len(last.to) == len(names)-(j-i)+len(name) && (len(name) == 0 || last.to[i] == name[0])
	if !same {
		*last = reshape{names, slices.Clip(slices.Concat(names[:i], name, names[j:])), i, j}
	}
	return last.to
}

type fieldRead struct {
	name  string
	found bool // in any record
}

// A fieldWrite is a field's state before the rule first wrote it in this record.
type fieldWrite struct {
	name    string
	at      int // its place, unless fields have moved since
	before  maybeCell
	sources uint64
}

// maxWatchedReads is the number of bits in watch.sources.
const maxWatchedReads = 64

// hint returns the likeliest place of the field that is asked for next.
func (w *watch) hint() int {
	if w == nil {
		return -1
	}
	return w.last
}

// read is called with the field's place, which is negative if it is absent.
func (w *watch) read(name string, at int) {
	if w == nil {
		return
	}
	w.last = at
	i := slices.IndexFunc(w.reads, func(r fieldRead) bool { return r.name == name })
	if i < 0 {
		if i = len(w.reads); i == maxWatchedReads {
			return
		}
		w.reads = append(w.reads, fieldRead{name: name})
	}
	w.reads[i].found = w.reads[i].found || at >= 0
	if w.spent {
		w.sources, w.spent = 0, false
	}
	w.sources |= 1 << i
}

// wrote is called before a write, with the old cell or nil for a new field.
func (w *watch) wrote(name string, at int, old *cell) {
	if w == nil {
		return
	}
	w.spent = true
	if i := slices.IndexFunc(w.writes, func(f fieldWrite) bool { return f.name == name }); i >= 0 {
		w.writes[i].sources |= w.sources
		return
	}
	write := fieldWrite{name: name, at: at, sources: w.sources}
	if old != nil {
		write.before = maybeCell{*old, true}
	}
	w.writes = append(w.writes, write)
}
