package connector

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"

	"github.com/waybill/waybill/etl"
)

// maxStem leaves room for a number and an extension in the 255 bytes that file
// systems allow a name.
const maxStem = 200

// A placement says where one record's files go.
type placement struct {
	folder string // empty, or ends in a slash
	stem   string // what the name of each file starts with
	exact  bool   // the stem is the first content's whole name
}

func (s Sink) place(r *etl.Record) (at placement, err error) {
	var names etl.Path
	switch {
	case s.Name != nil && s.Pattern != "":
		err = etl.Fatal(errors.New("connector.Sink has both a Pattern and a Name; set only one"))
	case s.Name != nil:
		names, err = s.Name(r)
	case s.Pattern != "":
		names, err = expandPattern(s.Pattern, r)
	case len(r.Path) > 0:
		names, at.exact = r.Path, true
	default:
		names = etl.Path{r.ID}
	}
	if err != nil {
		return at, err
	}
	if len(names) == 0 {
		return at, errors.New("the sink's Name gave the record no name")
	}
	for i, name := range names {
		switch {
		case name == "":
			return at, fmt.Errorf("the path %q has an empty name in it", names)
		case !at.exact:
			name = shorten(escapeName(name), maxStem)
		case strings.Contains(name, "/"):
			return at, fmt.Errorf("the name %q holds a slash, which the target would take for a folder", name)
		case name == "." || name == "..":
			return at, fmt.Errorf("the path %q holds %q, which names no file or folder", names, name)
		}
		if at.stem = name; i < len(names)-1 {
			at.folder += name + "/"
		}
	}
	return at, nil
}

// contentName names the content at index i.
func (at placement) contentName(i int, c etl.Content, sidecarExt string) string {
	name := at.stem
	if i > 0 {
		name += "~" + strconv.Itoa(i+1)
	} else if at.exact {
		return name
	}
	ext := contentExtension(c)
	if strings.EqualFold(ext, sidecarExt) {
		name += contentInfix
	}
	return name + ext
}

const contentInfix = ".content"

func fileName(c etl.Content) string {
	return cmp.Or(c.Name, c.Key[strings.LastIndexByte(c.Key, '/')+1:])
}

// realExtension matches ".pdf" and ".7z", but not the end of "report.2021".
var realExtension = regexp.MustCompile(`^\.[0-9]{0,3}[a-z][a-z0-9]{0,11}$`)

// contentExtension does not ask package mime, whose answers vary by machine.
func contentExtension(c etl.Content) string {
	name := fileName(c)
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		if ext := strings.ToLower(name[dot:]); realExtension.MatchString(ext) {
			return ext
		}
	}
	mediaType, _, _ := strings.Cut(strings.ToLower(c.MediaType), ";")
	if known := mimetype.Lookup(strings.TrimSpace(mediaType)); known != nil && known.Extension() != "" {
		return known.Extension()
	}
	return ".bin"
}

func expandPattern(pattern string, r *etl.Record) (etl.Path, error) {
	var names etl.Path
	for rest := range strings.SplitSeq(pattern, "/") {
		var name string
		for {
			literal, after, opened := strings.Cut(rest, "{")
			field, after, closed := strings.Cut(after, "}")
			if opened != closed || strings.Contains(literal, "}") {
				return nil, etl.Fatal(fmt.Errorf("the sink's Pattern %q has a brace without its partner", pattern))
			}
			if name += literal; !opened {
				break
			}
			var value string
			switch field {
			case ".ID":
				value = r.ID
			case ".Hash":
				value = hashOfName(r.ID)[:8]
			default:
				value = r.Get(field)
			}
			if value == "" {
				return nil, fmt.Errorf("%s: has no value, and the sink's Pattern %q needs one", field, pattern)
			}
			name, rest = name+value, after
		}
		names = append(names, name)
	}
	return names, nil
}

// deviceStem matches the names that Windows keeps for devices.
var deviceStem = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)

// escapeName percent-encodes what some store cannot hold, and what would make
// the name look like that of another record's file. It maps no two names to one.
func escapeName(name string) string {
	infix := len(name) - len(contentInfix)
	var b strings.Builder
	for i := 0; i < len(name); {
		c, size := utf8.DecodeRuneInString(name[i:])
		atEdge := i == 0 || i+size == len(name)
		if strings.ContainsRune(`/\:*?"<>|#%~`, c) || !unicode.IsGraphic(c) || c == utf8.RuneError ||
			atEdge && (c == '.' || unicode.IsSpace(c)) ||
			i == infix && strings.EqualFold(name[i:], contentInfix) ||
			i == 0 && deviceStem.MatchString(name) {
			for _, octet := range []byte(name[i : i+size]) {
				fmt.Fprintf(&b, "%%%02X", octet)
			}
		} else {
			b.WriteRune(c)
		}
		i += size
	}
	return b.String()
}

// shorten cuts percent-encoded text to limit bytes, of which the last are a
// hash of the whole.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	tail := "~" + hashOfName(text)
	end := limit - len(tail)
	for !utf8.RuneStart(text[end]) || strings.Contains(text[end-2:end], "%") {
		end--
	}
	return text[:end] + tail
}

func hashOfName(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:16])
}
