package etl

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"strconv"
)

// A jsonWriter appends JSON, with a comma after each value. It escapes only
// what JSON demands, and changes no other byte.
type jsonWriter struct {
	buf     []byte
	careful bool // escape texts
	quotes  int  // written around texts
}

// add appends the value that write writes. Few texts need an escape, and looking
// at the whole result once is far faster than looking at each. So write runs
// without escapes first, and a second time only if that went wrong.
func (w *jsonWriter) add(write func()) {
	start := len(w.buf)
	w.careful, w.quotes = false, 0
	write()
	if added := w.buf[start:]; bytes.Count(added, []byte{'"'}) != w.quotes || bytes.IndexByte(added, '\\') >= 0 || hasControl(added) {
		w.buf, w.careful = w.buf[:start], true
		write()
	}
}

// json returns what has been written, without the comma after it.
func (w *jsonWriter) json() []byte { return bytes.TrimSuffix(w.buf, []byte{','}) }

// hasControl reports whether any byte is below a space. It looks at eight at a time.
func hasControl(b []byte) bool {
	const spaces, highs = 0x2020202020202020, 0x8080808080808080
	var below uint64
	for ; len(b) >= 32; b = b[32:] {
		p, q, r, s := word(b), word(b[8:]), word(b[16:]), word(b[24:])
		below |= (p-spaces)&^p | (q-spaces)&^q | (r-spaces)&^r | (s-spaces)&^s
	}
	for ; len(b) >= 8; b = b[8:] {
		below |= (word(b) - spaces) &^ word(b)
	}
	for _, c := range b {
		below |= uint64((c - ' ') &^ c)
	}
	return below&highs != 0
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

func (w *jsonWriter) raw(c byte) { w.buf = append(w.buf, c) }

// close ends a list or an object.
func (w *jsonWriter) close(c byte) { w.buf = append(bytes.TrimSuffix(w.buf, []byte{','}), c, ',') }

func (w *jsonWriter) number(n int64) { w.buf = append(strconv.AppendInt(w.buf, n, 10), ',') }

func (w *jsonWriter) null() { w.buf = append(w.buf, "null,"...) }

func (w *jsonWriter) key(name string) {
	w.text(name)
	w.buf[len(w.buf)-1] = ':'
}

func (w *jsonWriter) texts(texts []string) {
	w.raw('[')
	for _, text := range texts {
		w.text(text)
	}
	w.close(']')
}

func (w *jsonWriter) text(s string) {
	buf := append(w.buf, '"')
	for i := 0; w.careful && i < len(s); i++ {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' {
			buf, s, i = appendEscape(append(buf, s[:i]...), c), s[i+1:], -1
		}
	}
	w.buf, w.quotes = append(append(buf, s...), '"', ','), w.quotes+2
}

func appendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	switch c {
	case '"', '\\':
		return append(dst, '\\', c)
	case '\n':
		return append(dst, '\\', 'n')
	}
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
}

// toJSON encodes the engine's own structs, for which encoding cannot fail.
func toJSON[T any](v T) []byte {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return b
}
