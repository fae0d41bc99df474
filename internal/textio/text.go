// Package textio turns the bytes of users' files into UTF-8 text with LF line
// ends. It never guesses an encoding: a byte-order mark decides, then a
// declared name, and otherwise the bytes must be UTF-8.
package textio

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/waybill/waybill/etl"
)

// blockSize is how much is asked of a store at once.
const blockSize = 128 << 10

// Open reads an object as text, through [etl.OpenFile]. The encoding is a name
// such as "windows-1252", or empty. See [NewReader].
func Open(ctx context.Context, store etl.Store, key, encoding string) (io.ReadCloser, error) {
	file, err := etl.OpenFile(ctx, store, key)
	if err != nil {
		return nil, err
	}
	text, err := NewReader(ctx, file, key, encoding)
	if err != nil {
		file.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{text, file}, nil
}

// NewReader returns r as valid UTF-8 without a byte-order mark, with CR and
// CRLF made LF. At bytes that are not text, it fails with the file's name, the
// line and the column. It warns of U+FFFD, the trace of an earlier bad decoding.
func NewReader(ctx context.Context, r io.Reader, file, encoding string) (io.Reader, error) {
	return decode(buffer(r), encoding, &cleaner{
		ctx: ctx, file: file,
		advice: `save the file as UTF-8, or name its encoding, such as "windows-1252" or "utf-16le", in the source's Encoding option`,
	})
}

// buffer makes small reads of r cheap, unless they are already.
func buffer(r io.Reader) io.Reader {
	if _, ok := r.(io.ByteReader); ok {
		return r
	}
	return bufio.NewReaderSize(r, blockSize)
}

func decode(r io.Reader, encoding string, c *cleaner) (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop
	c.encoding = "UTF-8"
	if encoding != "" {
		enc, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf(`%s: the encoding %q is not known; use a name such as "windows-1252", "shift_jis" or "utf-16le"`, c.file, encoding)
		}
		if name, _ := htmlindex.Name(enc); name != "utf-8" {
			decoder, c.encoding, c.legacy = enc.NewDecoder(), name, !strings.HasPrefix(name, "utf-")
		}
	}
	r = transform.NewReader(r, unicode.BOMOverride(decoder))
	return transform.NewReader(r, c), nil
}

// A cleaner checks decoded text and makes its line ends LF.
type cleaner struct {
	transform.NopResetter
	ctx                    context.Context
	file, encoding, advice string
	legacy                 bool // the decoder gives U+FFFD for a byte without a meaning

	lines, columns int // how many lie behind
	afterCR        bool
	warned         bool
}

const replacement = "\uFFFD"

func (c *cleaner) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if c.lines+c.columns == 0 && isPacked(src) {
		return 0, 0, fmt.Errorf("%s is a workbook or an archive, not text; unpack it, or save it as CSV, or read it as .xlsx", c.file)
	}
	if len(src) > len(dst) {
		src, atEOF, err = src[:len(dst)], false, transform.ErrShortDst
	}
	nSrc = c.goodPrefix(src)
	nDst = c.copyLines(dst, src[:nSrc])
	c.advance(dst[:nDst])
	switch rest := src[nSrc:]; {
	case len(rest) == 0:
	case !atEOF && !utf8.FullRune(rest):
		if err == nil {
			err = transform.ErrShortSrc
		}
	case rest[0] == 0:
		err = c.errorf("is a NUL, so this is not text, or is UTF-16 without a byte-order mark")
	case c.legacy:
		err = c.errorf("is not valid %s", c.encoding)
	default:
		err = c.errorf("is the byte 0x%02X, which is not valid UTF-8", rest[0])
	}
	return nDst, nSrc, err
}

// isPacked reports whether a file starts as zip, gzip and old Office files do.
func isPacked(head []byte) bool {
	return slices.ContainsFunc([]string{"PK\x03\x04", "\x1f\x8b", "\xd0\xcf\x11\xe0"}, func(magic string) bool {
		return bytes.HasPrefix(head, []byte(magic))
	})
}

func (c *cleaner) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: character %d %s; %s", c.file, c.lines+1, c.columns+1, fmt.Sprintf(format, args...), c.advice)
}

// goodPrefix returns the length of the text before the first fault in src.
func (c *cleaner) goodPrefix(src []byte) int {
	if c.lines == 0 {
		if i := bytes.IndexAny(src, "\x00\r\n"); i >= 0 && src[i] == 0 {
			src = src[:i]
		}
	}
	if c.legacy {
		src, _, _ = bytes.Cut(src, []byte(replacement))
	}
	// A block often ends inside a character, which needs no search.
	for n := len(src); n >= 0 && n > len(src)-utf8.UTFMax; n-- {
		if utf8.Valid(src[:n]) {
			return n
		}
	}
	for n := 0; ; {
		r, size := utf8.DecodeRune(src[n:])
		if r == utf8.RuneError && size <= 1 {
			return n
		}
		n += size
	}
}

// copyLines copies src with LF for each line end, and returns the new length.
func (c *cleaner) copyLines(dst, src []byte) (n int) {
	for len(src) > 0 {
		if c.afterCR && src[0] == '\n' {
			src = src[1:]
		}
		var line []byte
		line, src, c.afterCR = bytes.Cut(src, []byte{'\r'})
		n += copy(dst[n:], line)
		if c.afterCR {
			dst[n] = '\n'
			n++
		}
	}
	return n
}

// advance moves the position past text.
func (c *cleaner) advance(text []byte) {
	if i := bytes.Index(text, []byte(replacement)); i >= 0 && !c.warned {
		c.warned = true
		etl.Warn(c.ctx, "%s:%d: the file holds U+FFFD, so characters were lost before it was saved; later lines may hold more",
			c.file, c.lines+1+bytes.Count(text[:i], []byte{'\n'}))
	}
	if i := bytes.LastIndexByte(text, '\n'); i >= 0 {
		c.lines += bytes.Count(text, []byte{'\n'})
		c.columns, text = 0, text[i+1:]
	}
	for _, b := range text {
		if utf8.RuneStart(b) {
			c.columns++
		}
	}
}
