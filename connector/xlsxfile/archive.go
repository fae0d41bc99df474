package xlsxfile

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/tabular"
	"github.com/waybill/waybill/internal/textio"
)

const (
	// maxRatio is how many times its packed size a part may unpack to, once it is over smallPart.
	maxRatio  = 200
	smallPart = 16 << 20
	// oleMagic starts an .xls file, and an .xlsx file with a password.
	oleMagic = "\xD0\xCF\x11\xE0"
)

// An archive is a workbook's zip file. Its directory is at its end, so it is read from a local copy.
type archive struct {
	ctx   context.Context
	key   string
	copy  *os.File
	size  uint64
	parts map[string]*zip.File
}

func openArchive(ctx context.Context, store etl.Store, key string) (*archive, error) {
	file, err := etl.OpenFile(ctx, store, key)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	a := &archive{ctx: ctx, key: key, parts: map[string]*zip.File{}}
	if a.copy, err = os.CreateTemp("", "waybill-*.xlsx"); err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	// Where an open file can be removed, not even a kill leaves the data behind.
	_ = os.Remove(a.copy.Name())
	if err := a.load(file); err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *archive) load(file io.Reader) error {
	magic, file, err := textio.Peek(file, int64(len(oleMagic)))
	switch {
	case err != nil:
		return err
	case len(magic) == 0:
		return tabular.Empty(a.key)
	case string(magic) == oleMagic:
		return fmt.Errorf("%s is an old .xls workbook, or has a password; save it as .xlsx without one", a.key)
	}
	size, err := io.Copy(a.copy, file)
	if err != nil {
		return err
	}
	directory, err := zip.NewReader(a.copy, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("%s is not an .xlsx workbook, or is cut off: %s", a.key, err.Error())
	}
	a.size = uint64(size)
	for _, f := range directory.File {
		a.parts[partKey(f.Name)] = f
	}
	return nil
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (a *archive) close() {
	_ = a.copy.Close() // only a copy
	_ = os.Remove(a.copy.Name())
}

// A part is one XML file of the archive, being read.
type part struct {
	*archive
	name  string
	meter *textio.Meter
	dec   *xml.Decoder
	depth int
}

// open starts on a part, unless it unpacks to more than limit bytes. Package
// zip holds a part to the size that it declares.
func (a *archive) open(name string, limit uint64) (*part, error) {
	p := &part{archive: a, name: name}
	f := a.parts[partKey(name)]
	switch {
	case f == nil:
		return nil, fmt.Errorf("%s is not an .xlsx workbook: it lacks %s", a.key, name)
	case f.UncompressedSize64 > limit:
		return nil, fmt.Errorf("%s: %s unpacks to more than %d MiB, which is the limit; save the sheet as CSV", a.key, name, limit>>20)
	case f.UncompressedSize64 > max(smallPart, maxRatio*min(f.CompressedSize64, a.size)):
		return nil, fmt.Errorf("%s: %s unpacks to more than %d times its size, which is the limit; save the sheet as CSV", a.key, name, maxRatio)
	}
	packed, err := f.Open() // holds nothing that needs closing
	if err != nil {
		return nil, p.damaged(err)
	}
	text, err := textio.XML(a.ctx, packed, a.key+"/"+name, "")
	if err != nil {
		return nil, p.damaged(err)
	}
	p.meter = &textio.Meter{Text: text, Limit: tabular.MaxRowSize}
	p.dec = textio.NewXMLDecoder(p.meter)
	return p, nil
}

// damaged does not wrap err, which may look like a broken connection.
func (p *part) damaged(err error) error {
	return fmt.Errorf("%s is damaged: %s: %s", p.key, p.name, err.Error())
}

// token returns the next token, and [io.EOF] after a whole document.
func (p *part) token() (xml.Token, error) {
	token, err := p.dec.RawToken()
	switch token.(type) {
	case xml.StartElement:
		p.depth++
	case xml.EndElement:
		p.depth--
	}
	switch {
	case err == nil:
		return token, nil
	case errors.Is(err, textio.ErrTooLong):
		return nil, fmt.Errorf("%s: %s has a row or a text longer than %d MiB, which is the limit", p.key, p.name, tabular.MaxRowSize>>20)
	case err != io.EOF: //nolint:errorlint // the decoder gives a bare EOF
		return nil, p.damaged(err)
	case p.depth != 0:
		return nil, p.damaged(io.ErrUnexpectedEOF)
	}
	return nil, io.EOF
}

// element returns the next start tag, from which the limit on size counts anew.
func (p *part) element() (xml.StartElement, error) {
	for {
		p.meter.Line(p.dec.InputOffset())
		token, err := p.token()
		if start, ok := token.(xml.StartElement); ok || err != nil {
			return start, cmp.Or(err, p.ctx.Err())
		}
	}
}

// walk calls visit for each start tag of a part that visit does not consume.
func (a *archive) walk(name string, limit uint64, visit func(*part, xml.StartElement) error) error {
	p, err := a.open(name, limit)
	for err == nil {
		var start xml.StartElement
		if start, err = p.element(); err == nil {
			err = visit(p, start)
		}
	}
	if err == io.EOF { //nolint:errorlint // as above
		return nil
	}
	return err
}

// content reads the rest of a cell or a shared text. It appends the text of its
// <v> and <t> elements, without the reading aids of Japanese in <rPh>.
func (p *part) content(text []byte) (_ []byte, formula, saved bool, err error) {
	wanted, aid := false, false
	for depth := p.depth; p.depth >= depth; {
		token, err := p.token()
		if err != nil {
			return nil, false, false, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			wanted = name == "v" || name == "t" && !aid
			aid, formula, saved = aid || name == "rPh", formula || name == "f", saved || wanted
		case xml.EndElement:
			wanted, aid = false, aid && token.Name.Local != "rPh"
		case xml.CharData:
			if wanted {
				text = append(text, token...)
			}
		}
	}
	return text, formula, saved, nil
}

func attr(start xml.StartElement, name string) string {
	for _, a := range start.Attr {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}
