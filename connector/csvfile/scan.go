package csvfile

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/waybill/waybill/internal/tabular"
)

// A scanner splits text with LF line ends into rows. It reads what encoding/csv
// reads. Unlike that, it bounds a row's size, keeps its raw text, takes a quote
// inside a value as text, and loses no later row to a quote that is never closed.
type scanner struct {
	file   string
	sep    []byte
	padded bool // spaces after a separator are layout

	text io.Reader
	buf  []byte
	rest []byte // the part of buf that is read but not scanned
	err  error  // what follows rest
	line int    // the lines before rest

	spans []span
	cells []string
}

// A span is where a cell lies in its row.
type span struct {
	from, to int
	quoted   bool
}

// fill reads until the buffer is full, and doubles one that was full already.
func (s *scanner) fill() {
	if len(s.rest) == len(s.buf) {
		s.buf = make([]byte, min(max(2*len(s.buf), tabular.SampleSize), tabular.MaxRowSize+1))
	}
	n := copy(s.buf, s.rest)
	for n < len(s.buf) && s.err == nil {
		var more int
		more, s.err = s.text.Read(s.buf[n:])
		n += more
	}
	s.rest = s.buf[:n]
}

func (s *scanner) atEOF() bool { return s.err == io.EOF } //nolint:errorlint // a wrapped EOF is a broken connection

// next returns the next row, whose Cells are good until the next call.
func (s *scanner) next() (tabular.Row, error) {
	for {
		if len(s.rest) > 0 {
			end, fault := s.split()
			if len(s.spans) > tabular.MaxColumns {
				return tabular.Row{}, fmt.Errorf("%s:%d: the row has more than %d columns, which is the limit", s.file, s.line+1, tabular.MaxColumns)
			}
			if end >= 0 {
				return s.take(end, fault), nil
			}
		}
		if len(s.rest) > tabular.MaxRowSize {
			return tabular.Row{}, fmt.Errorf("%w; look for a quote that is never closed", tabular.TooLong(s.file, s.line+1))
		}
		if s.err != nil {
			return tabular.Row{}, s.err
		}
		s.fill()
	}
}

// take makes a row of the spans, and moves past it.
func (s *scanner) take(end int, fault string) tabular.Row {
	row := tabular.Row{Line: s.line + 1, Raw: string(s.rest[:end]), Cells: s.cells[:0]}
	for _, span := range s.spans {
		cell := row.Raw[span.from:span.to]
		if span.quoted {
			cell = strings.ReplaceAll(cell, `""`, `"`)
			s.line += strings.Count(cell, "\n")
		}
		row.Cells = append(row.Cells, cell)
	}
	if fault != "" {
		row.Fault = fmt.Errorf("%s; a value in quotes must end with one, and double those inside it: %s", fault, row)
	}
	s.line++
	s.cells, s.rest = row.Cells, s.rest[min(end+1, len(s.rest)):]
	return row
}

// lineEnd returns the end of the line that holds index i, or -1 if it is not read yet.
func (s *scanner) lineEnd(i int) int {
	if n := bytes.IndexByte(s.rest[i:], '\n'); n >= 0 {
		return i + n
	}
	if s.atEOF() {
		return len(s.rest)
	}
	return -1
}

// split finds the spans of the next row and its end, which is -1 if more text
// is needed. A value with broken quotes is read as if it had none, so its row
// ends with that line.
func (s *scanner) split() (end int, fault string) {
	s.spans = s.spans[:0]
	end = s.lineEnd(0)
	if end >= 0 && !s.padded && len(s.sep) == 1 && bytes.IndexByte(s.rest[:end], '"') < 0 {
		s.splitPlain(s.rest[:end])
		return end, ""
	}
	for i := 0; end >= 0 && len(s.spans) <= tabular.MaxColumns; {
		if s.padded && i > 0 {
			i = s.skipSpaces(i)
		}
		cell, after := span{from: i}, -1
		if open := s.skipSpaces(i); open < end && s.rest[open] == '"' && fault == "" {
			closing, next := s.closingQuote(open)
			switch {
			case next == len(s.rest) && !s.atEOF():
				return -1, ""
			case closing >= 0 && (open == i || closing < end):
				cell, after = span{open + 1, closing, true}, next
				if next > end {
					end = s.lineEnd(next)
				}
			case open == i && !s.startsWithQuotation(open, end):
				fault = fmt.Sprintf("the quote that opens column %d is not closed", len(s.spans)+1)
			}
		}
		if after < 0 {
			if after = end; i < end {
				if n := bytes.Index(s.rest[i:end], s.sep); n >= 0 {
					after = i + n
				}
			}
			cell.to = after
		}
		s.spans = append(s.spans, cell)
		if after == end {
			break
		}
		i = after + len(s.sep)
	}
	return end, fault
}

// startsWithQuotation reports whether the value at open is like `"Big" Ben` in
// tab-separated text, whose writers often have no quoting.
func (s *scanner) startsWithQuotation(open, end int) bool {
	value, _, _ := bytes.Cut(s.rest[open:end], s.sep)
	return s.sep[0] == '\t' && bytes.Count(value, []byte{'"'})%2 == 0 && value[len(value)-1] != '"'
}

// splitPlain is the quick way of split, for a line without quotes.
func (s *scanner) splitPlain(line []byte) {
	spans, from := s.spans, 0
	for len(spans) < tabular.MaxColumns {
		n := bytes.IndexByte(line[from:], s.sep[0])
		if n < 0 {
			break
		}
		spans = append(spans, span{from: from, to: from + n})
		from += n + 1
	}
	s.spans = append(spans, span{from: from, to: len(line)})
}

// closingQuote returns the index of the quote that ends a value, or -1 if there
// is none before a separator or line end, and the index where the search stopped.
func (s *scanner) closingQuote(open int) (closing, next int) {
	for i := open + 1; ; i = closing + 2 {
		n := bytes.IndexByte(s.rest[i:], '"')
		if n < 0 {
			return -1, len(s.rest)
		}
		if closing = i + n; closing+1 == len(s.rest) || s.rest[closing+1] != '"' {
			break
		}
	}
	next = s.skipSpaces(closing + 1)
	switch after := s.rest[next:]; {
	case len(after) == 0 || after[0] == '\n' || bytes.HasPrefix(after, s.sep):
		return closing, next
	case bytes.HasPrefix(s.sep, after):
		return -1, len(s.rest)
	}
	return -1, next
}

func (s *scanner) skipSpaces(i int) int {
	for i < len(s.rest) && s.rest[i] == ' ' && s.sep[0] != ' ' {
		i++
	}
	return i
}
