package sidecar

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/waybill/waybill/etl"
)

// attach points a document's contents at their objects. Its error is marked
// with [etl.Reject] if it concerns this document alone.
func (s *scan) attach(sidecar string, doc *document, sole bool) error {
	var problem error
	for i := range doc.contents {
		c := &doc.contents[i]
		found, err := s.locate(sidecar, c.Key, sole)
		if err != nil {
			return err
		}
		if len(found) == 1 {
			if err := s.listing.use(found[0].Key); err != nil {
				return err
			}
		}
		switch {
		case len(found) == 0 && c.Key == "":
			err = errors.New("a content has no URL, and no file has the sidecar's name")
		case len(found) == 0:
			err = fmt.Errorf("the content %q is missing; put its file beside the sidecar", c.Key)
		case len(found) > 1:
			err = fmt.Errorf("the content %q could be %q or %q; name one in the sidecar's URL", c.Key, found[0].Key, found[1].Key)
		case found[0].Problem != "":
			err = fmt.Errorf("the content %q cannot be read: %s", found[0].Key, found[0].Problem)
		case c.Size >= 0 && found[0].Size >= 0 && c.Size != found[0].Size:
			err = fmt.Errorf("the content %q has %d bytes, and the sidecar says %d", found[0].Key, found[0].Size, c.Size)
		default:
			if name := baseName(c.Key); c.Name == "" && name != baseName(found[0].Key) {
				c.Name = name
			}
			c.Store, c.Key, c.Version, c.Size = s.location, found[0].Key, found[0].Version, max(c.Size, found[0].Size)
		}
		problem = cmp.Or(problem, err)
	}
	if problem != nil {
		doc.contents = nil
	}
	return etl.Reject(problem)
}

// locate returns the objects that a content's URL can mean. It looks only in the
// listing, so no URL leads out of the store. The sidecar's own name stands in
// only for a sole content: with several, it could bring another one's bytes.
func (s *scan) locate(sidecar, link string, sole bool) ([]entry, error) {
	folder, _ := path.Split(sidecar)
	stem, base := stemOf(sidecar), baseName(link)
	keys := []string{folder + link}
	if slashed := strings.ReplaceAll(strings.TrimSpace(link), `\`, "/"); !path.IsAbs(slashed) {
		keys = append(keys, path.Join(folder, slashed))
	}
	keys = append(keys, folder+base)
	if plain, err := url.PathUnescape(base); err == nil && strings.Contains(link, ":/") {
		keys = append(keys, folder+plain)
	}
	if sole {
		keys = append(keys, stem+path.Ext(base), stem)
	}
	for _, key := range keys {
		if key == sidecar {
			continue
		}
		if found, err := s.listing.named(key); len(found) > 0 || err != nil {
			return found, err
		}
	}
	if !sole {
		return nil, nil
	}
	return s.listing.withStem(stem, sidecar)
}

func stemOf(sidecar string) string { return strings.TrimSuffix(sidecar, path.Ext(sidecar)) }
