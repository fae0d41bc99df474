package tabular

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// TooLong returns the error for a row or record past [MaxRowSize].
func TooLong(file string, line int) error {
	return fmt.Errorf("%s:%d: the record is longer than %d MiB, which is the limit", file, line, MaxRowSize>>20)
}

// Lines reads text whose rows are its lines.
type Lines struct {
	file string
	text *bufio.Reader
	line int
	buf  []byte
}

// NewLines returns a reader of text with LF line ends.
func NewLines(file string, text io.Reader) *Lines {
	return &Lines{file: file, text: bufio.NewReader(text)}
}

// Next returns the next line as a row without cells, and at last [io.EOF].
// It never returns the part of a line that came before an error.
func (l *Lines) Next() (Row, error) {
	l.line++
	for l.buf = l.buf[:0]; ; {
		part, err := l.text.ReadSlice('\n')
		l.buf = append(l.buf, bytes.TrimSuffix(part, []byte{'\n'})...)
		switch {
		case len(l.buf) > MaxRowSize:
			return Row{}, TooLong(l.file, l.line)
		case err == nil, err == io.EOF && len(l.buf) > 0:
			return Row{Line: l.line, Raw: string(l.buf)}, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return Row{}, err
		}
	}
}
