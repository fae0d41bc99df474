package sidecar

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"
)

// A plainTokenizer reads the XML that programs write as punnets, several times
// as fast as encoding/xml: ASCII names, the punnets' namespace alone, and common
// escapes. At anything else, right or wrong, it gives up, and a fullTokenizer
// starts again.
type plainTokenizer struct {
	rest    string
	open    []string // as spelled, with their prefixes
	attrs   []xml.Attr
	closing bool // the last tag ended in "/>"
}

var (
	errNotPlain = errors.New("not plain XML")

	plainDeclaration = regexp.MustCompile(`^<\?xml version=('1\.0'|"1\.0")( encoding=('[\w-]+'|"[\w-]+"))?( standalone="(yes|no)")?\?>$`)
	plainEscapes     = map[string]byte{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\'', "#9": '\t', "#10": '\n', "#13": '\r'}
)

func newPlainTokenizer(text string) *plainTokenizer {
	if end := strings.IndexByte(text, '>') + 1; plainDeclaration.MatchString(text[:end]) {
		text = text[end:]
	}
	return &plainTokenizer{rest: text}
}

// line is never shown, since every error is the fullTokenizer's to report.
func (t *plainTokenizer) line() int { return 0 }

func (t *plainTokenizer) next() (string, element, error) {
	if t.closing {
		t.closing = false
		return "", element{}, nil
	}
	text, found, ok := t.until("<")
	switch {
	case !ok, !found && len(t.open) > 0:
		return "", element{}, errNotPlain
	case !found:
		return "", element{}, io.EOF
	case t.skip("/"):
		last := len(t.open) - 1
		if last < 0 || !t.skip(t.open[last]) || !t.skip(">") {
			return "", element{}, errNotPlain
		}
		t.open = t.open[:last]
		return text, element{}, nil
	}
	e, err := t.startTag()
	return text, e, err
}

func (t *plainTokenizer) startTag() (element, error) {
	start := t.rest
	prefix, name := t.name()
	if name == "" || strings.HasPrefix(prefix, "xml") {
		return element{}, errNotPlain
	}
	spelled := start[:len(start)-len(t.rest)]
	for t.attrs = t.attrs[:0]; ; {
		t.rest = strings.TrimLeft(t.rest, " ")
		if t.closing = t.skip("/>"); t.closing {
			return element{name, t.attrs}, nil
		}
		if t.skip(">") {
			t.open = append(t.open, spelled)
			return element{name, t.attrs}, nil
		}
		prefix, attr := t.name()
		if attr == "" || !t.skip(`="`) {
			return element{}, errNotPlain
		}
		value, found, ok := t.until(`"`)
		declares := prefix == "xmlns" || attr == "xmlns"
		switch {
		case !found, !ok, declares && value != namespace, !declares && prefix != "":
			return element{}, errNotPlain
		case !declares:
			t.attrs = append(t.attrs, xml.Attr{Name: xml.Name{Local: attr}, Value: value})
		}
	}
}

func (t *plainTokenizer) skip(s string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, s)
	return found
}

// name reads "local" or "prefix:local". If local is empty, neither was there.
func (t *plainTokenizer) name() (prefix, local string) {
	if local = t.word(); local != "" && t.skip(":") {
		return local, t.word()
	}
	return "", local
}

func (t *plainTokenizer) word() (word string) {
	n := 0
	for ; n < len(t.rest); n++ {
		c := t.rest[n]
		isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !isLetter && (n == 0 || c != '-' && c != '.' && (c < '0' || c > '9')) {
			break
		}
	}
	word, t.rest = t.rest[:n], t.rest[n:]
	return word
}

// until reads text up to and with end, and undoes its escapes.
func (t *plainTokenizer) until(end string) (text string, found, ok bool) {
	text, t.rest, found = strings.Cut(t.rest, end)
	for _, c := range text {
		if c < ' ' && c != '\t' && c != '\n' || c == '<' || c == '>' || c == 0xFFFE || c == 0xFFFF {
			return "", found, false
		}
	}
	if !strings.Contains(text, "&") {
		return text, found, true
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for {
		literal, escape, more := strings.Cut(text, "&")
		if plain.WriteString(literal); !more {
			return plain.String(), found, true
		}
		escape, text, more = strings.Cut(escape, ";")
		c, known := plainEscapes[escape]
		if !more || !known {
			return "", found, false
		}
		plain.WriteByte(c)
	}
}
