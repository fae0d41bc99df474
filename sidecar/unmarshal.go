package sidecar

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/textio"
)

// ErrNotPunnet means that a file is XML of another kind, or no XML at all.
var ErrNotPunnet = errors.New("not a punnet")

// Unmarshal returns a record for each document of a punnet, and a description
// of each kind of thing that it could not read, such as an unknown element.
//
// A record's ID is the documentId, or else the punnetId, or else empty. An ID
// that an earlier document of the punnet has gets the document's number, as in
// "4711#2". Each content's Key is its URL as written. If the document is in a
// folder, the record's path is that folder and the first content's file name,
// or the ID if it has no content.
//
// Data of type int and boolean keep their type, and all else is text. Data of
// the punnet, of a folder and of a content become fields named "punnet.x",
// "folder.x" and "content.x". A document in several folders has them all in
// the field "folder.paths", and its name attribute is the field "document.name".
//
// No entity is expanded and nothing is fetched.
func Unmarshal(data []byte) (records []*etl.Record, unread []string, err error) {
	p, err := parse(context.Background(), "punnet", data, int64(len(data)))
	if err != nil {
		return nil, nil, err
	}
	for _, doc := range p.documents {
		records = append(records, doc.record(doc.fileName()))
	}
	return records, p.unread, nil
}

// A parser holds one punnet, and knows its grammar.
type parser struct {
	*walker
	id        string
	shared    dataset
	documents []*document
	fields    int
}

// parse reads a punnet. Of a file whose size is over MaxSize, it needs only the start.
func parse(ctx context.Context, file string, data []byte, size int64) (*parser, error) {
	decoded, err := textio.XML(ctx, bytes.NewReader(data), file, "")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotPunnet, err)
	}
	text := bytes.NewBuffer(make([]byte, 0, len(data)+bytes.MinRead))
	if _, err := text.ReadFrom(decoded); err == nil {
		if p, err := parseTokens(newPlainTokenizer(text.String()), size); err == nil {
			return p, nil
		}
	}
	// If decoded has failed, it does so again, after the root element is known.
	return parseTokens(&fullTokenizer{decoder: textio.NewXMLDecoder(io.MultiReader(text, decoded))}, size)
}

func parseTokens(tokens tokenizer, size int64) (*parser, error) {
	p := &parser{walker: &walker{tokens: tokens}}
	root, ok := p.next(nil)
	switch {
	case p.err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNotPunnet, p.err)
	case !ok:
		return nil, fmt.Errorf("%w: it holds no XML element", ErrNotPunnet)
	case root.name != "punnet":
		return nil, fmt.Errorf("%w: its root element is <%.100s>", ErrNotPunnet, root.name)
	case size > MaxSize:
		return nil, fmt.Errorf("the sidecar is over the limit of %d MiB", MaxSize>>20)
	}
	p.punnet(root)
	if e, ok := p.next(nil); ok {
		p.fail("<%.100s> follows the end of the punnet; a sidecar holds one punnet", e.name)
	}
	if p.err != nil {
		return nil, p.err
	}
	return p, nil
}

func (p *parser) punnet(root element) {
	p.id = root.attr("punnetId")
	var folders []etl.Path
	p.children(func(e element) bool {
		switch e.name {
		case "documentset", "documentSet":
			p.each("document", p.document)
		case "dataset", "dataSet":
			p.dataset(&p.shared, "punnet.")
		case "folderset", "folderSet":
			p.each("folder", func(e element) { folders = append(folders, p.folder(e, nil, &p.shared, "punnet.folder.")...) })
		default:
			return false
		}
		return true
	})
	p.addPaths(&p.shared, "punnet.folder.paths", folders)
	if len(p.documents) == 0 {
		p.documents = []*document{{}}
	}
	for i, doc := range p.documents {
		for _, f := range p.shared.fields {
			if p.err == nil {
				p.count(i > 0)
				doc.add(f.name, slices.Clip(f.values)...)
			}
		}
	}
	p.identify(p.id)
}

// identify gives each document an ID of its own, from fallback if it has none.
func (p *parser) identify(fallback string) {
	taken := make(map[string]bool, len(p.documents))
	for i, doc := range p.documents {
		if doc.id == "" {
			doc.id = fallback
		}
		for doc.id != "" && taken[doc.id] {
			doc.id += "#" + strconv.Itoa(i+1)
		}
		taken[doc.id] = true
	}
}

func (p *parser) document(e element) {
	doc := &document{id: e.attr("documentId")}
	if p.documents = append(p.documents, doc); len(p.documents) > maxDocuments {
		p.fail("the punnet has more than the limit of %d documents", maxDocuments)
	}
	if name := e.attr("name"); name != "" {
		p.count(doc.add("document.name", etl.Text(name)))
	}
	p.children(func(e element) bool {
		switch e.name {
		case "contentset", "contentSet":
			p.children(func(e element) bool {
				known := e.name == "content" || e.name == "com.arondor.fast2p8.model.punnet.ContentContainer"
				if known {
					p.content(e, doc)
				}
				return known
			})
		case "dataset", "dataSet":
			p.dataset(&doc.dataset, "")
		case "folderset", "folderSet":
			p.each("folder", func(e element) { doc.folders = append(doc.folders, p.folder(e, nil, &doc.dataset, "folder.")...) })
		case "annotationset", "annotationSet":
			p.children(func(element) bool { return false })
		default:
			return false
		}
		return true
	})
	if len(doc.folders) > 1 {
		p.addPaths(&doc.dataset, "folder.paths", doc.folders)
	}
}

func isHex(s string, length int) bool {
	return len(s) == length && strings.Trim(s, "0123456789abcdefABCDEF") == ""
}

func (p *parser) content(e element, doc *document) {
	c := etl.Content{Size: etl.UnknownSize, MediaType: e.attr("mimeType")}
	p.children(func(e element) bool {
		switch {
		case e.name == "url" && c.Key == "":
			c.Key = p.text()
		case e.name == "property":
			p.property(e.attr("name"), e.attr("value")+strings.TrimSpace(p.text()), &c, doc)
		default:
			return false
		}
		return true
	})
	doc.contents = append(doc.contents, c)
}

func (p *parser) property(name, value string, c *etl.Content, doc *document) {
	isHash := name == propertyHash || name == propertyMD5
	size, err := strconv.ParseUint(value, 10, 63)
	switch {
	case value == "":
	case name == propertyName:
		c.Name = value
	case name == propertyAdded && value == nameField:
		doc.nameAdded = true
	case name == propertySize && err == nil:
		c.Size = int64(size)
	case name == propertyHash && isHex(value, 64):
		c.SHA256 = strings.ToLower(value)
	case isHash && isHex(value, 32):
		c.MD5 = strings.ToLower(value)
	default:
		if isHash {
			p.note("a hash that is neither SHA-256 nor MD5 in hex")
		}
		p.count(doc.add("content."+name, etl.Text(value)))
	}
}

func (p *parser) dataset(into *dataset, prefix string) {
	p.each("data", func(e element) {
		name, javaType := e.attr("name"), e.attr("type")
		if name == "" {
			p.fail("a <data> element has no name")
		}
		var values []etl.Value
		for more := true; more; {
			var stray string
			switch e, more = p.next(&stray); {
			case e.name == "value":
				values = append(values, valueOf(p.text(), javaType))
			case more:
				p.unknown()
			}
			if strings.TrimSpace(stray) != "" {
				p.note("text outside <value> in <data>")
			}
		}
		p.count(into.add(prefix+name, values...))
	})
}

// valueOf types a value only if that keeps its spelling, so that 007 survives.
func valueOf(text, javaType string) etl.Value {
	switch {
	case strings.EqualFold(javaType, "int"):
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
			return etl.Integer(n)
		}
	case strings.EqualFold(javaType, "boolean"):
		if text == "true" || text == "false" {
			return etl.Boolean(text == "true")
		}
	}
	return etl.Text(text)
}

// folder returns the path of a folder, or those of the innermost ones in it.
func (p *parser) folder(e element, path etl.Path, into *dataset, prefix string) (paths []etl.Path) {
	if parent := splitPath(e.attr("parent-path")); len(parent) > 0 {
		path = parent
	}
	if name := e.attr("name"); name != "" {
		path = append(slices.Clip(path), name)
	}
	if len(path) > maxDepth {
		p.fail("a folder lies deeper than the limit of %d", maxDepth)
	}
	p.children(func(e element) bool {
		switch e.name {
		case "dataset", "dataSet":
			p.dataset(into, prefix)
		case "folder":
			paths = append(paths, p.folder(e, path, into, prefix)...)
		default:
			return false
		}
		return true
	})
	if len(paths) == 0 {
		return []etl.Path{path}
	}
	return paths
}

func (p *parser) addPaths(into *dataset, name string, paths []etl.Path) {
	for _, path := range paths {
		p.count(into.add(name, etl.Text(path.String())))
	}
}

// count holds the punnet to maxFields.
func (p *parser) count(newField bool) {
	if !newField {
		return
	}
	if p.fields++; p.fields > maxFields {
		p.fail("the punnet has more than the limit of %d fields", maxFields)
	}
}
