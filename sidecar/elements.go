package sidecar

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxUnread bounds the kinds of unknown thing that are reported.
const maxUnread = 20

// A walker steps through the elements of a punnet. After its first error, it
// finds no more of them.
type walker struct {
	decoder *xml.Decoder
	err     error
	space   string   // the root's namespace
	open    []string // the names of the elements that have not ended
	unread  []string
}

// An element is a start tag. One from a foreign namespace has that in its name,
// so that it is not taken for ours.
type element struct {
	name  string
	attrs []xml.Attr
}

func (e element) attr(name string) string {
	for _, a := range e.attrs {
		if a.Name.Local == name && (a.Name.Space == "" || a.Name.Space == namespace) {
			return a.Value
		}
	}
	return ""
}

// next returns the next element inside the open one, or false at that one's end.
// It appends the text on the way to text, unless that is nil.
func (w *walker) next(text *strings.Builder) (element, bool) {
	for w.err == nil {
		token, err := w.decoder.Token()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			w.fail("the XML is broken: %s", syntax.Msg)
		} else if err != nil && (!errors.Is(err, io.EOF) || len(w.open) > 0) {
			w.err = err
		}
		switch t := token.(type) {
		case nil:
			return element{}, false
		case xml.CharData:
			if text != nil {
				text.Write(t)
			}
		case xml.EndElement:
			w.open = w.open[:len(w.open)-1]
			return element{}, false
		case xml.StartElement:
			if len(w.open) == 0 {
				w.space = t.Name.Space
			}
			e := element{t.Name.Local, t.Attr}
			// A prefix that nothing declares stands in the place of a URI.
			if space := t.Name.Space; space != w.space && space != namespace && strings.Contains(space, ":") {
				e.name = "{" + space + "}" + e.name
			}
			if w.open = append(w.open, e.name); len(w.open) > MaxDepth {
				w.fail("elements nest deeper than the limit of %d", MaxDepth)
			}
			return e, w.err == nil
		}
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
func (w *walker) text() string {
	var text strings.Builder
	if e, ok := w.next(&text); ok {
		w.fail("<%s> holds the element <%.100s>, where only text can be; its markup must be escaped", w.open[len(w.open)-2], e.name)
	}
	return text.String()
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
		line, _ := w.decoder.InputPos()
		w.err = &lineError{line, fmt.Sprintf(format, args...)}
	}
}

type lineError struct {
	line   int
	reason string
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.reason) }
