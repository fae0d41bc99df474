package jsonfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/nested"
	"github.com/waybill/waybill/internal/tabular"
	"github.com/waybill/waybill/internal/textio"
)

// A reader emits the records of one file.
type reader struct {
	parser
	ctx     context.Context
	emit    tabular.Emit
	records nested.Flattener
	meter   *textio.Meter
	guessed bool // no Path was given
}

// readLines reads one object a line.
func (r *reader) readLines(text io.Reader) error {
	var buf bytes.Buffer
	r.dec = jsontext.NewDecoder(&buf)
	lines := tabular.NewLines(r.records.File, text)
	for {
		row, err := lines.Next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return nil
		} else if err != nil {
			return err
		}
		buf.Reset()
		buf.WriteString(row.Raw)
		r.dec.Reset(&buf, allowRepeats)
		if err := r.readLine(row); err != nil {
			return err
		}
	}
}

func (r *reader) readLine(row tabular.Row) error {
	for {
		node, err := r.record()
		syntax, broken := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case broken:
			return r.records.Reject(row.Line, r.guessID(node), fmt.Errorf("the line is not valid JSON: %s: %s", describe(syntax), row), r.emit)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s:%d: %w", r.records.File, row.Line, err)
		}
		if err := r.records.Emit(row.Line, node, r.emit); err != nil {
			return err
		}
	}
}

// guessID returns the ID in the readable part of a broken line, if it is there.
func (r *reader) guessID(part nested.Node) (id string) {
	trial := nested.Flattener{ID: r.records.ID}
	_ = trial.Emit(0, part, func(record *etl.Record, _ error) error { // past a limit, there is no guess
		id = record.ID
		return nil
	})
	return id
}

// readValues reads the records at path in each value of the file.
func (r *reader) readValues(text io.Reader, path []string) error {
	r.meter = &textio.Meter{Text: text, Limit: tabular.MaxRowSize}
	r.dec = jsontext.NewDecoder(r.meter, allowRepeats)
	values := 0
	for ; r.more(); values++ {
		if err := r.descend(path, path); err != nil {
			return err
		}
	}
	if _, err := r.dec.ReadToken(); err != io.EOF { //nolint:errorlint // as above
		return r.locate(err)
	}
	if values == 0 {
		return tabular.Empty(r.records.File)
	}
	return nil
}

// descend reads the next value, in which rest leads to the records.
func (r *reader) descend(path, rest []string) error {
	kind := r.dec.PeekKind()
	switch {
	case len(rest) == 0 && kind == '{':
		return r.readRecord()
	case len(rest) == 0 && kind == '[':
		return r.each(r.readRecord)
	case kind != '{':
		if _, err := r.dec.ReadToken(); err != nil {
			return r.locate(err)
		}
		return fmt.Errorf("%s:%d: Path %q leads to no array or object", r.records.File, r.line(), cmp.Or(strings.Join(path, "."), "."))
	}
	var others []string
	found := false
	err := r.each(func() error {
		token, err := r.dec.ReadToken()
		if err != nil {
			return r.locate(err)
		}
		name := token.String()
		// A name may hold dots itself.
		for n := 1; n <= len(rest); n++ {
			if strings.EqualFold(name, strings.Join(rest[:n], ".")) {
				found = true
				return r.descend(path, rest[n:])
			}
		}
		if len(others) < 20 {
			others = append(others, name)
		}
		return r.skip(name, path)
	})
	if err == nil && !found {
		return fmt.Errorf("%s:%d: Path %q leads nowhere: the object has no %q, only %q", r.records.File, r.line(), strings.Join(path, "."), rest[0], others)
	}
	return err
}

// each calls f until the object or array that comes next is at its end.
func (r *reader) each(f func() error) error {
	if _, err := r.dec.ReadToken(); err != nil {
		return r.locate(err)
	}
	for r.more() {
		if err := f(); err != nil {
			return err
		}
	}
	_, err := r.dec.ReadToken()
	return r.locate(err)
}

// skip passes over a member of any size that is beside the path.
func (r *reader) skip(name string, path []string) error {
	for depth, last := r.dec.StackDepth(), jsontext.Kind(0); ; {
		token, err := r.dec.ReadToken()
		if err != nil {
			return r.locate(err)
		}
		kind, line := token.Kind(), r.line()
		if r.guessed && last == '[' && kind == '{' {
			return fmt.Errorf("%s:%d: both %q and %q hold records; set Path to one of them", r.records.File, line, strings.Join(path, "."), name)
		}
		if last = kind; r.dec.StackDepth() == depth {
			if r.guessed {
				etl.Warn(r.ctx, "%s: skipped %q, which stands beside the records in %q", r.records.File, name, strings.Join(path, "."))
			}
			return nil
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}
	}
}

func (r *reader) readRecord() error {
	unread := r.dec.UnreadBuffer()
	line := r.meter.Line(r.dec.InputOffset() + int64(len(unread)-len(bytes.TrimLeft(unread, ",: \t\n"))))
	node, err := r.record()
	if err != nil {
		return r.locate(err)
	}
	return r.records.Emit(line, node, r.emit)
}

func (r *reader) line() int { return r.meter.Line(r.dec.InputOffset()) }

// locate adds the file and line to an error of the decoder.
func (r *reader) locate(err error) error {
	syntax, broken := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == nil:
		return nil
	case r.meter.Err() != nil:
		return r.meter.Err()
	case broken:
		return fmt.Errorf("%s:%d: this is not valid JSON: %s", r.records.File, r.meter.Line(syntax.ByteOffset), describe(syntax))
	case errors.Is(err, textio.ErrTooLong):
		return tabular.TooLong(r.records.File, r.meter.Line(0))
	}
	return fmt.Errorf("%s:%d: %w", r.records.File, r.line(), err)
}

func describe(syntax *jsontext.SyntacticError) string {
	if errors.Is(syntax, io.ErrUnexpectedEOF) {
		return "it ends too early, and may have been cut off"
	}
	return fmt.Sprint(syntax.Err)
}
