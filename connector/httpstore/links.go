package httpstore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
	"github.com/waybill/waybill/internal/httpx"
	"github.com/waybill/waybill/internal/redact"
)

// Links returns src with the secrets taken out of its URLs, so that no dataset
// or report holds them. In the named fields and the keys of contents, each URL
// that has a query or a password becomes a key of this store, made of a hash and
// the rest of the URL:
//
//	https://cdn.example/a.jpg?sig=x  →  5c1f…@https://cdn.example/a.jpg
//
// To open such a key, the store reads src once more and keeps its URLs in
// memory. So src must give the same URLs at load as at extraction, as a file
// does. When they have expired, extract again from a new export.
func (s *Store) Links(src etl.Source, fields ...string) etl.Source {
	l := &linkSource{src, fields, s}
	s.links.mu.Lock()
	defer s.links.mu.Unlock()
	s.links.unread = append(s.links.unread, l)
	return l
}

type linkSource struct {
	src    etl.Source
	fields []string
	store  *Store
}

func (l *linkSource) Stores() []etl.Store {
	if user, ok := l.src.(etl.StoreUser); ok {
		return append(slices.Clip(user.Stores()), l.store)
	}
	return []etl.Store{l.store}
}

func (l *linkSource) Records(ctx context.Context) iter.Seq2[*etl.Record, error] {
	return func(yield func(*etl.Record, error) bool) {
		met, unmet := false, slices.Clone(l.fields)
		for r, err := range l.src.Records(ctx) {
			if r != nil {
				if linkKey(r.ID) != r.ID {
					yield(nil, fmt.Errorf("%s: the ID is a URL with a query, which may be secret; take the ID from another field", r.Origin))
					return
				}
				met, unmet = true, slices.DeleteFunc(unmet, r.Has)
				r = l.hide(r, err != nil)
			}
			if !yield(r, redact.Error(err)) {
				return
			}
		}
		if met && len(unmet) > 0 {
			yield(nil, fmt.Errorf("no record has the field %q, which Links was told holds URLs", unmet[0]))
		}
	}
}

// hide replaces URLs by keys. In a faulty row, they may have slipped into any field.
func (l *linkSource) hide(r *etl.Record, faulty bool) *etl.Record {
	r = r.Clone() // the source may yield the same record again
	for i, c := range r.Contents {
		r.Contents[i].Key = linkKey(c.Key)
	}
	for f := range r.Fields() {
		named := slices.ContainsFunc(l.fields, func(name string) bool { return strings.EqualFold(name, f.Name) })
		if !named && !faulty {
			continue
		}
		texts := r.Texts(f.Name)
		hidden := make([]string, len(texts))
		for i, text := range texts {
			hidden[i] = redact.Text(linkKey(text))
		}
		if !slices.Equal(hidden, texts) {
			r.SetText(f.Name, hidden...)
		}
	}
	return r
}

var (
	userInfo  = regexp.MustCompile(`^([^/]*//)[^/]*@`)
	linkStart = regexp.MustCompile(`^[0-9a-f]{32}@(?i:https?)://`)
	// signed matches a URL with a password, or a parameter that is named like a secret.
	signed = regexp.MustCompile(`(?i)^[^/]*//[^/?#]*:[^/?#]*@|\?(.*[&_-])?(sig|signature|[a-z]*token|secret|password|api_?key)=`)

	errExposed = etl.Fatal(errors.New("a URL of the export holds a signature or a password, and so does the work folder now; " +
		"wrap the source in the store's Links, which keeps them out, then run in a new work folder and delete this one"))
)

// bare returns a URL without what may be secret in it.
func bare(link string) string {
	if i := strings.IndexAny(link, "?#"); i >= 0 {
		link = link[:i]
	}
	return userInfo.ReplaceAllString(link, "$1")
}

// linkKey returns text itself unless it is a URL with something to hide.
func linkKey(text string) string {
	link := strings.TrimSpace(text)
	if !isURL(link) || bare(link) == link {
		return text
	}
	sum := sha256.Sum256([]byte(link))
	return fmt.Sprintf("%x@%s", sum[:16], bare(link))
}

// links turns keys back into URLs.
type links struct {
	mu     sync.Mutex
	unread []*linkSource
	urls   map[string]string // by the hash in the key
}

func (l *links) expand(ctx context.Context, key string) (string, error) {
	if !linkStart.MatchString(key) {
		return key, nil
	}
	defer flow.Pause(ctx)()
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; len(l.unread) > 0; l.unread = l.unread[1:] {
		if err := l.read(ctx, l.unread[0]); err != nil {
			return "", etl.Fatal(fmt.Errorf("read the export again for its URLs: %w", err))
		}
	}
	if link, ok := l.urls[hashIn(key)]; ok {
		return link, nil
	}
	return "", httpx.Meaning(errors.New("the export no longer has this URL as it was extracted; extract again"), etl.ErrChanged)
}

func (l *links) read(ctx context.Context, source *linkSource) error {
	if l.urls == nil {
		l.urls = make(map[string]string)
	}
	for r, err := range source.src.Records(ctx) {
		if _, ok := etl.OutcomeOf(err); !ok {
			return err
		}
		if r == nil {
			continue
		}
		for _, field := range source.fields {
			for _, text := range r.Texts(field) {
				l.learn(text)
			}
		}
		for _, content := range r.Contents {
			l.learn(content.Key)
		}
	}
	return nil
}

func (l *links) learn(text string) {
	if key := linkKey(text); key != text {
		l.urls[strings.Clone(hashIn(key))] = strings.Clone(strings.TrimSpace(text))
	}
}

func hashIn(key string) string { return key[:strings.IndexByte(key, '@')] }
