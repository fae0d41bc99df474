// Package xmlfile reads records from one repeating element of an XML document
// in any [etl.Store].
package xmlfile

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/nested"
	"github.com/waybill/waybill/internal/tabular"
	"github.com/waybill/waybill/internal/textio"
)

// A Source yields a record for each occurrence of an element, with a field for
// each attribute and child. An attribute that is named like a child has "@"
// before its name, and the element's own text is in "value".
//
// Deeper levels get dotted names, such as "owner.name". A repeated child that
// holds only text is one field with several values. Other repeats are numbered
// from the second on: "file.size", "file.2.size".
//
// A record may take 16 MiB, be nested 64 deep, and have 100,000 values in
// 16,384 fields. No external entity or DTD is read.
type Source struct {
	// Store and Key name the document. For a local path, connector.File gives both.
	Store etl.Store
	Key   string
	// ID names the field that identifies a record. If it is empty, the ID is
	// the record's number, from 1.
	ID string
	// Element names the element that is a record, at any depth. If it is empty,
	// the document must have one plain candidate.
	Element string
	// Prefixes gives namespaces, by URI, their prefix in field names, or "" for
	// none. Any other has the prefix that the document first gives it.
	Prefixes map[string]string
	// Encoding is a name such as "windows-1252", for a file whose declaration
	// is missing or wrong.
	Encoding string
}

// Records implements [etl.Source].
func (s Source) Records(ctx context.Context) iter.Seq2[*etl.Record, error] {
	return tabular.Records(ctx, func(emit tabular.Emit) error {
		file, err := etl.OpenFile(ctx, s.Store, s.Key)
		if err != nil {
			return err
		}
		defer file.Close()
		text, err := textio.XML(ctx, file, s.Key, s.Encoding)
		if err != nil {
			return err
		}
		r := reader{ctx: ctx, emit: emit, element: s.Element, records: nested.Flattener{File: s.Key, ID: s.ID}, seen: map[string]int{}}
		if s.Element == "" {
			var head []byte
			if head, text, err = textio.Peek(text, tabular.SampleSize); err != nil {
				return err
			}
			if r.element, r.depth, err = s.findElement(head); err != nil {
				return err
			}
		}
		r.parser = newParser(s, text)
		return r.read()
	})
}

// A reader emits the records of one document.
type reader struct {
	*parser
	ctx     context.Context
	emit    tabular.Emit
	records nested.Flattener
	element string
	depth   int // of the records, if the element was not named

	open   []string // the elements around the present position
	rooted bool
	seen   map[string]int // how often each path outside the records came
	names  []string       // some of their names
}

func (r *reader) read() error {
	for {
		line := r.meter.Line(r.dec.InputOffset())
		token, err := r.dec.Token()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return r.finish()
		} else if err != nil {
			return r.locate(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			err = r.start(token, line)
		case xml.EndElement:
			r.open = r.open[:len(r.open)-1]
		case xml.CharData:
			switch {
			case isSpace(string(token)):
			case len(r.open) == 0:
				err = fmt.Errorf("%s:%d: this is not XML: there is text outside the root element", r.file, line)
			case r.depth > 0 && r.element == "":
				err = fmt.Errorf("%s:%d: the root holds text but no records; set Element to %q if it is itself the record", r.file, line, r.open[0])
			case r.depth > 0:
				r.warnSkipped()
			}
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) start(start xml.StartElement, line int) error {
	if len(r.open) == 0 && r.rooted {
		return fmt.Errorf("%s:%d: <%s> is a second root element; put one element around the whole file", r.file, line, start.Name.Local)
	}
	r.rooted = true
	name := r.spaces.enter(start)
	named := r.depth == 0 && (strings.EqualFold(name, r.element) || strings.EqualFold(start.Name.Local, r.element))
	if named || name == r.element && len(r.open) == r.depth {
		node, err := r.record(start)
		if err != nil {
			return r.locate(err)
		}
		return r.records.Emit(line, node, r.emit)
	}
	if err := nested.CheckSize(0, len(r.open)); err != nil {
		return r.locate(err)
	}
	r.open = append(r.open, name)
	if len(r.names) < 20 && !slices.Contains(r.names, name) {
		r.names = append(r.names, name)
	}
	if r.depth > 0 {
		if err := r.skipped(start, line); err != nil {
			return err
		}
	}
	return r.ctx.Err()
}

// skipped accounts for an element outside records that the program did not
// name. If it repeats and has attributes or children, it may be a record too.
func (r *reader) skipped(start xml.StartElement, line int) error {
	path := strings.Join(r.open, "/")
	if len(r.seen) == tabular.MaxColumns || len(path) > nested.MaxNameSize {
		return fmt.Errorf("%s:%d: much of the document is outside the <%s> records; set Element", r.file, line, r.element)
	}
	r.seen[path]++
	hasAttrs := len(r.attributes(nil, start)) > 0
	rival := ""
	if last := len(r.open) - 1; r.seen[path] > 1 && (hasAttrs || last == r.depth) {
		rival = r.open[last]
	} else if last > 0 && r.seen[strings.Join(r.open[:last], "/")] > 1 {
		rival = r.open[last-1]
	}
	if rival != "" {
		return fmt.Errorf("%s:%d: both <%s> and <%s> may be records; set Element to one of them", r.file, line, r.element, rival)
	}
	if hasAttrs && len(r.open) > 1 {
		r.warnSkipped()
	}
	return nil
}

func (r *reader) warnSkipped() {
	etl.Warn(r.ctx, "%s: skipped the values of %s, which is outside the <%s> records", r.file, strings.Join(r.open, "/"), r.element)
}

func (r *reader) finish() error {
	switch {
	case !r.rooted:
		return tabular.Empty(r.file)
	case r.records.Count > 0:
	case len(r.names) == 1:
		etl.Warn(r.ctx, "%s has no records", r.file)
	default:
		return fmt.Errorf("%s has no <%s> element; set Element to one of %q", r.file, r.element, r.names)
	}
	return nil
}
