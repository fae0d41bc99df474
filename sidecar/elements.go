package sidecar

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
)

// maxUnread bounds the kinds of unknown thing that are reported.
const maxUnread = 20

// A walker steps through the elements of a punnet. After its first error, it
// finds no more of them.
type walker struct {
	tokens tokenizer
	err    error
	open   []string // the names of the elements that have not ended
	unread []string
}

// next returns the next element inside the open one, or false at that one's end.
// It stores the text on the way in text, unless that is nil.
func (w *walker) next(text *string) (element, bool) {
	if w.err != nil {
		return element{}, false
	}
	before, e, err := w.tokens.next()
	if text != nil {
		*text = before
	}
	syntax, broken := errors.AsType[*xml.SyntaxError](err)
	switch {
	case broken:
		w.fail("the XML is broken: %s", syntax.Msg)
	case errors.Is(err, io.EOF) && len(w.open) == 0:
	case err != nil:
		w.err = err
	case e.name == "":
		w.open = w.open[:len(w.open)-1]
	case len(w.open) == maxDepth:
		w.fail("elements nest deeper than the limit of %d", maxDepth)
	default:
		w.open = append(w.open, e.name)
		return e, true
	}
	return element{}, false
}

// children calls read for each element inside the open one. Either read consumes
// the element, or it returns false and the element is reported as unknown.
func (w *walker) children(read func(element) bool) {
	for e, ok := w.next(nil); ok; e, ok = w.next(nil) {
		if !read(e) {
			w.unknown()
		}
	}
}

// each calls read for the children of one name.
func (w *walker) each(name string, read func(element)) {
	w.children(func(e element) bool {
		if e.name == name {
			read(e)
		}
		return e.name == name
	})
}

// text consumes the open element and returns its text.
func (w *walker) text() (text string) {
	if e, ok := w.next(&text); ok {
		w.fail("<%s> holds the element <%.100s>, where only text can be; its markup must be escaped", w.open[len(w.open)-2], e.name)
	}
	return text
}

// unknown reports the open element and skips it.
func (w *walker) unknown() {
	depth := len(w.open)
	w.note(fmt.Sprintf("the element <%.100s> in <%s>", w.open[depth-1], w.open[depth-2]))
	for w.err == nil && len(w.open) >= depth {
		w.next(nil)
	}
}

func (w *walker) note(what string) {
	if len(w.unread) < maxUnread && !slices.Contains(w.unread, what) {
		w.unread = append(w.unread, what)
	}
}

func (w *walker) fail(format string, args ...any) {
	if w.err == nil {
		w.err = &lineError{w.tokens.line(), fmt.Sprintf(format, args...)}
	}
}

type lineError struct {
	line   int
	reason string
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.reason) }
