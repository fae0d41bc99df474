package hierarchy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// checkAbsent returns an error if an absent rule file was plainly meant to be
// read: its whole folder is gone, or it was saved under a name much like its own.
// To go on without it would migrate all that its rules remove.
func checkAbsent(ctx context.Context, store etl.Store, key string) error {
	const maxListed = 1000 // a store can be huge
	dir, name := path.Split(key)
	_, size := utf8.DecodeRuneInString(name)
	for _, initial := range []string{strings.ToLower(name[:size]), strings.ToUpper(name[:size])} {
		listed := 0
		for object, err := range store.List(ctx, dir+initial) {
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return fmt.Errorf("%s does not exist; name the place that holds %s, or an empty folder if there are no rules", store.Location(), key)
			case err == nil && bareName(object.Key) == bareName(key):
				return fmt.Errorf("%s is absent, but there is %q; save the rules under the first name, or move that file away", key, object.Key)
			}
			if listed++; err != nil || listed == maxListed {
				break
			}
		}
	}
	return nil
}

// trimmings are what people and their editors vary in a file's name. A backup's
// extension, such as ".bak", is none: that file was put aside on purpose.
var trimmings = regexp.MustCompile(`( ?\(\d+\))?(\.(txt|text|csv|tsv|md|rtf|docx?|odt|xlsx?))*$|[-_ ]`)

func bareName(key string) string { return trimmings.ReplaceAllString(names.Fold(key), "") }
