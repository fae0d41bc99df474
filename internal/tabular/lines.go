package tabular

import (
	"bufio"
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
	file    string
	scanner *bufio.Scanner
	line    int
}

// NewLines returns a reader of text with LF line ends.
func NewLines(file string, text io.Reader) *Lines {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, 64<<10), MaxRowSize+1)
	return &Lines{file: file, scanner: scanner}
}

// Next returns the next line as a row without cells, and at last [io.EOF].
// It never returns the part of a line that came before an error.
func (l *Lines) Next() (Row, error) {
	l.line++
	more := l.scanner.Scan()
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Row{}, TooLong(l.file, l.line)
	case err != nil:
		return Row{}, err
	case !more:
		return Row{}, io.EOF
	}
	return Row{Line: l.line, Raw: l.scanner.Text()}, nil
}
