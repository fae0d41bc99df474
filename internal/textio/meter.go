package textio

import (
	"bytes"
	"errors"
	"io"
)

// ErrTooLong is a [Meter]'s refusal to read on.
var ErrTooLong = errors.New("too long")

// A Meter stands between text and a decoder. It turns the decoder's offsets
// into lines, and bounds the memory that one value can make the decoder take.
type Meter struct {
	Text io.Reader
	// Limit is how far the decoder may read past the latest offset given to Line.
	Limit int

	ahead  bytes.Buffer // the text from offset on
	offset int64
	lines  int
	err    error
}

func (m *Meter) Read(p []byte) (int, error) {
	room := m.Limit + 1 - m.ahead.Len()
	if room <= 0 {
		return 0, ErrTooLong
	}
	n, err := m.Text.Read(p[:min(len(p), room)])
	m.ahead.Write(p[:n])
	if err != nil && err != io.EOF {
		m.err = err
	}
	return n, err
}

// Err returns the error of Text itself, if any, which a decoder may disguise.
func (m *Meter) Err() error { return m.err }

// Line forgets the text before offset, and returns the line that it is on, from 1.
func (m *Meter) Line(offset int64) int {
	if offset > m.offset {
		passed := m.ahead.Next(int(offset - m.offset))
		m.lines += bytes.Count(passed, []byte{'\n'})
		m.offset += int64(len(passed))
	}
	return m.lines + 1
}

// Peek returns up to n bytes from the start of r, and a reader of all of r
// that shares those bytes.
func Peek(r io.Reader, n int64) ([]byte, io.Reader, error) {
	start, err := io.ReadAll(io.LimitReader(r, n))
	return start, io.MultiReader(bytes.NewReader(start), r), err
}
