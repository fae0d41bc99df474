package transform

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// Attach gives a record the files that it names, as contents.
//
// With From, a key must be the ID of a file in that listing, or differ from
// exactly one in its Unicode form alone. A file that is missing, excluded or
// rejected there rejects the record. Files that no record names get a warning.
//
//	Attach{From: "binaries", Key: "file"}    file=a.jpg  →  one content, binaries/a.jpg
type Attach struct {
	// From is the earlier entity that lists the files, such as a connector.Files.
	From string
	// Store replaces From for a store that cannot list. Keys are taken on trust,
	// so a missing file shows only at load.
	Store etl.Store
	// Key is the field that holds the keys, one for each content. The default is
	// the record's ID.
	Key string
	// Optional lets a record with an empty key pass without a content.
	Optional bool
	// Name is a field with the name by which people know each file.
	Name string
	// MD5 and SHA256 are fields with each file's declared hash, in hex or base64.
	// Load fails a record whose bytes have another. An empty value declares none.
	MD5, SHA256 string
}

// Stores implements [etl.StoreUser].
func (a Attach) Stores() []etl.Store {
	if a.Store == nil {
		return nil
	}
	return []etl.Store{a.Store}
}

// Prepare implements [etl.Preparer].
func (a Attach) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if (a.From == "") == (a.Store == nil) {
		return nil, errors.New("Attach: set either From or Store")
	}
	if a.Store != nil {
		location := a.Store.Location()
		return a.step(func(key string) (etl.Content, error) {
			return etl.Content{Store: location, Key: key, Size: etl.UnknownSize}, nil
		}), nil
	}
	l := new(listing)
	var err error
	if l.index, err = newIndex(ctx, scope, a.From, "", l.pack); err != nil {
		return nil, fmt.Errorf("Attach: %w", err)
	}
	return strayWatch{l.index, scope, a.Key, "files", a.step(l.content)}, nil
}

func (a Attach) step(content func(key string) (etl.Content, error)) step {
	return func(r *etl.Record) error {
		keys := keysOf(make([]etl.Value, 0, few), r, a.Key)
		if len(keys) == 0 && !a.Optional {
			return keyFault(a.Key, errors.New("is empty; name a file, or set Optional if a record needs none"))
		}
		contents := make([]etl.Content, len(keys))
		var fault error
		for i, key := range keys { // to the end, so that the other files are no strays
			var err error
			contents[i], err = content(key.String())
			fault = cmp.Or(fault, err)
		}
		if fault != nil {
			return keyFault(a.Key, fault)
		}
		err := cmp.Or(
			describe(r, a.Name, contents, func(c *etl.Content, name string) error { c.Name = name; return nil }),
			describe(r, a.MD5, contents, func(c *etl.Content, sum string) error { return declare(&c.MD5, sum, md5.Size) }),
			describe(r, a.SHA256, contents, func(c *etl.Content, sum string) error { return declare(&c.SHA256, sum, sha256.Size) }),
		)
		if err == nil {
			r.Contents = append(r.Contents, contents...)
		}
		return err
	}
}

// describe passes each content its own value of a field.
func describe(r *etl.Record, field string, contents []etl.Content, set func(*etl.Content, string) error) error {
	if field == "" || len(contents) == 0 {
		return nil
	}
	values := read(make([]etl.Value, 0, few), r, field)
	if len(values) != len(contents) && slices.ContainsFunc(values, filled) {
		return fmt.Errorf("%s: has %d values for %d files", field, len(values), len(contents))
	}
	for i, v := range values {
		if blank(v) {
			continue
		}
		if err := set(&contents[i], names.Trim(v.String())); err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	return nil
}

// declare sets a content's hash, which must agree with one that the listing took.
func declare(hash *string, text string, size int) error {
	sum, err := hex.DecodeString(text)
	if err != nil || len(sum) != size {
		sum, err = base64.StdEncoding.DecodeString(text)
	}
	if err != nil || len(sum) != size {
		return fmt.Errorf("%s is not a hash of %d hex digits", quote(text), 2*size)
	}
	declared := hex.EncodeToString(sum)
	if *hash != "" && *hash != declared {
		return fmt.Errorf("%s is declared, but the file has %q", quote(text), *hash)
	}
	*hash = declared
	return nil
}

// A listing is an index of files.
type listing struct {
	*index
	stores []string
}

// pack appends the content of a listed file, and nothing unless it has exactly one.
func (l *listing) pack(b []byte, r *etl.Record) []byte {
	if len(r.Contents) != 1 {
		return b
	}
	c := r.Contents[0]
	store := slices.Index(l.stores, c.Store)
	if store < 0 {
		store, l.stores = len(l.stores), append(l.stores, c.Store)
	}
	// A key is usually a short prefix and the ID, which the entry holds already.
	head, tail := c.Key, 0
	if prefix, ok := strings.CutSuffix(c.Key, r.ID); ok {
		head, tail = prefix, len(r.ID)
	}
	b = appendNumber(appendNumber(appendNumber(b, int64(tail)), int64(store)), c.Size)
	for _, text := range [...]string{head, c.Version, c.Name, c.MediaType, c.SHA256, c.MD5} {
		b = appendText(b, text)
	}
	return b
}

func (l *listing) content(key string) (etl.Content, error) {
	var found *entry
	near := l.near(key)
	for i := range near {
		e := &near[i]
		if e.key() != key && norm.NFC.String(e.key()) != norm.NFC.String(key) {
			continue
		}
		e.named = true
		if found != nil && e.outcome == excluded {
			continue
		}
		if found != nil && found.outcome != excluded && found.key() != e.key() {
			return etl.Content{}, fmt.Errorf("%s could be %+q or %+q in %s, which differ only in Unicode form; rename or exclude one",
				quote(key), found.key(), e.key(), l.entity)
		}
		found = e
	}
	if found == nil {
		return etl.Content{}, l.notFound(key)
	}
	if found.outcome != planned {
		return etl.Content{}, l.unusable(found)
	}
	p := found.data()
	if p == "" {
		return etl.Content{}, fmt.Errorf("%s is in %s, but is not one file; From must name a listing of files", quote(key), l.entity)
	}
	tail := found.key()[:p.number()]
	return etl.Content{
		Store: l.stores[p.number()], Size: p.number(),
		Key: p.text() + tail, Version: p.text(), Name: p.text(), MediaType: p.text(), SHA256: p.text(), MD5: p.text(),
	}, nil
}
