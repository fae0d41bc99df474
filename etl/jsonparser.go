package etl

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A parser reads the JSON that a jsonWriter writes. After its first error it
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

// more reports whether a list or an object goes on, and otherwise takes its end.
func (p *parser) more(end byte) bool {
	p.accept(',')
	return !p.accept(end) && p.err == nil
}

// list calls element for each element of a list.
func (p *parser) list(element func()) {
	for p.expect('['); p.more(']'); {
		element()
	}
}

// object calls member for each member of an object, when the value is next.
func (p *parser) object(member func(key string)) {
	for p.expect('{'); p.more('}'); {
		key := p.text()
		p.expect(':')
		member(key)
	}
}

func (p *parser) number() int64 {
	end := 0
	for end < len(p.rest) && (p.rest[end] == '-' || '0' <= p.rest[end] && p.rest[end] <= '9') {
		end++
	}
	n, err := strconv.ParseInt(p.rest[:end], 10, 64)
	p.rest = p.rest[end:]
	p.fail(err)
	return n
}

func (p *parser) texts() []string {
	texts := make([]string, 0, 4)
	p.list(func() { texts = append(texts, p.text()) })
	return slices.Clip(texts)
}

func (p *parser) text() string {
	p.expect('"')
	end := strings.IndexByte(p.rest, '"')
	if end < 0 || p.escapes && strings.IndexByte(p.rest[:end], '\\') >= 0 {
		return p.escapedText()
	}
	text := p.rest[:end]
	p.rest = p.rest[end+1:]
	return text
}

// escapedText reads the rest of a string that has escapes.
func (p *parser) escapedText() string {
	var text strings.Builder
	for p.err == nil {
		end := strings.IndexByte(p.rest, '"')
		if end < 0 {
			break
		}
		escape := strings.IndexByte(p.rest[:end], '\\')
		if escape < 0 {
			text.WriteString(p.rest[:end])
			p.rest = p.rest[end+1:]
			return text.String()
		}
		text.Grow(end)
		text.WriteString(p.rest[:escape])
		c, _, rest, err := strconv.UnquoteChar(p.rest[escape:], '"') // the writer's escapes are Go's too
		text.WriteRune(c)
		p.rest = rest
		p.fail(err)
	}
	p.fail(errSyntax)
	return ""
}
