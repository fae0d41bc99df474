package xlsxfile

import (
	"encoding/xml"
	"fmt"
	"path"
	"strings"

	"github.com/waybill/waybill/internal/tabular"
)

const (
	maxTexts   = 512 << 20 // the table of shared texts, unpacked
	maxOutline = 64 << 20  // any other part that is no sheet
	maxSheets  = 1000
)

// A workbook holds what all its sheets share.
type workbook struct {
	*archive
	sheets   []sheet
	from1904 bool
	formats  []format // by style

	texts strings.Builder // the shared texts, end to end
	ends  []uint32
}

type sheet struct {
	name, part string
	hidden     bool
}

// A link leads from one part to another.
type link struct{ kind, part string }

// links returns a part's links by their IDs, and the first of each kind.
func (a *archive) links(from string) (byID map[string]link, byKind map[string]string, err error) {
	dir, base := path.Split(from)
	byID, byKind = map[string]link{}, map[string]string{}
	err = a.walk(dir+"_rels/"+base+".rels", smallPart, func(_ *part, start xml.StartElement) error {
		l := link{path.Base(attr(start, "Type")), attr(start, "Target")}
		if !path.IsAbs(l.part) {
			l.part = path.Join(dir, l.part)
		}
		if byID[attr(start, "Id")] = l; byKind[l.kind] == "" {
			byKind[l.kind] = l.part
		}
		return nil
	})
	return byID, byKind, err
}

func readWorkbook(a *archive) (*workbook, error) {
	_, top, err := a.links("")
	if err != nil {
		return nil, err
	}
	main := top["officeDocument"]
	if !strings.HasSuffix(partKey(main), ".xml") {
		return nil, fmt.Errorf("%s is not an .xlsx workbook; save it as one", a.key)
	}
	links, parts, err := a.links(main)
	if err != nil {
		return nil, err
	}
	b := &workbook{archive: a, ends: []uint32{0}}
	err = a.walk(main, maxOutline, func(_ *part, start xml.StartElement) error {
		if system := attr(start, "date1904"); system == "1" || system == "true" {
			b.from1904 = true
		}
		if l := links[attr(start, "id")]; start.Name.Local == "sheet" && l.kind == "worksheet" {
			b.sheets = append(b.sheets, sheet{attr(start, "name"), l.part, strings.HasSuffix(attr(start, "state"), "idden")})
		}
		if len(b.sheets) > maxSheets {
			return fmt.Errorf("%s has more than %d sheets, which is the limit", a.key, maxSheets)
		}
		return nil
	})
	if err == nil && len(b.sheets) == 0 {
		err = tabular.Empty(a.key)
	}
	if name := parts["styles"]; err == nil && name != "" {
		err = b.readStyles(name)
	}
	// Some writers link to a table of texts that they leave out when it is empty.
	if name := parts["sharedStrings"]; err == nil && a.parts[partKey(name)] != nil {
		err = b.readTexts(name)
	}
	return b, err
}

func (b *workbook) readStyles(name string) error {
	custom, section := map[string]format{}, ""
	return b.walk(name, maxOutline, func(p *part, start xml.StartElement) error {
		switch id := attr(start, "numFmtId"); {
		case p.depth == 2:
			section = start.Name.Local
		case section == "numFmts":
			custom[id] = parseFormat(attr(start, "formatCode"))
		case section == "cellXfs" && p.depth == 3:
			f, ok := custom[id]
			if !ok {
				f = builtinFormat(id)
			}
			b.formats = append(b.formats, f)
		}
		return nil
	})
}

func (b *workbook) readTexts(name string) error {
	var text []byte
	return b.walk(name, maxTexts, func(p *part, start xml.StartElement) (err error) {
		if start.Name.Local == "si" {
			text, _, _, err = p.content(text[:0])
			b.texts.WriteString(unescape(string(text)))
			b.ends = append(b.ends, uint32(b.texts.Len()))
		}
		return err
	})
}
