package aem

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
	"github.com/waybill/waybill/transform"
)

const (
	maxChildren = 1000 // files and folders that AEM lists quickly in one folder
	maxExamples = 10   // files named in one warning
)

// FileNames is a rule that gives each asset a name that the Bulk Importer leaves
// unchanged. It adds an extension from the content's media type if the name has
// none, applies [FileName], and settles clashes as [transform.Unique] does:
//
//	ID 9,  "Plan #1",     a PDF     Plan -1.pdf
//	ID 10, "plan %1.pdf", a PDF     plan -1-10.pdf
//	ID 11, "v1.2",        a PNG     v1.2.png
//
// It warns of extensions that belong to another format, which it keeps, and of
// folders with over 1,000 children. Put it last, after the rules that place the
// asset and attach its file. The listing of the files should sniff their types.
type FileNames struct{}

// Prepare implements [etl.Preparer].
func (FileNames) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	n := &namer{formats: map[string]format{}, children: map[string]int{}}
	var err error
	if n.unique, err = (transform.Unique{Clean: FileName}).Prepare(ctx, completed{scope, n}); err != nil {
		return nil, err
	}
	return n, nil
}

type namer struct {
	unique   etl.Transformer
	formats  map[string]format
	children map[string]int // by folder
	misnamed int
	examples []string // of the misnamed
}

// completed shows the records with their extensions, since those can clash too.
type completed struct {
	etl.Scope
	namer *namer
}

func (c completed) Records(ctx context.Context, entity string) iter.Seq2[*etl.Result, error] {
	return func(yield func(*etl.Result, error) bool) {
		for r, err := range c.Scope.Records(ctx, entity) {
			if err == nil && r.Outcome == etl.Planned {
				if _, fault := c.namer.complete(r.Record); fault != nil {
					r.Outcome = etl.Rejected
				}
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// complete gives the record's name an extension, and reports whether it has a wrong one.
func (n *namer) complete(r *etl.Record) (wrong bool, err error) {
	last := len(r.Path) - 1
	if last < 0 || len(r.Contents) == 0 {
		return false, errors.New("the asset has no path or no file; earlier rules must give it both")
	}
	mediaType := r.Contents[0].MediaType
	f, ok := n.formats[mediaType]
	if !ok {
		f = formatOf(mediaType)
		n.formats[mediaType] = f
	}
	given := tidyFileName(r.Path[last])
	name, wrong := f.complete(given)
	if name != given && mediaType == "" {
		return false, fmt.Errorf("the name %q has no extension, and the file's type is not known; set Sniff in the listing of the files", r.Path[last])
	}
	if _, ext := names.SplitExt(name); ext == "" { // the name is only an extension
		name = r.ID + name
	}
	r.Path = append(r.Path[:last:last], name)
	return wrong, nil
}

func (n *namer) Transform(ctx context.Context, r *etl.Record) error {
	wrong, err := n.complete(r)
	if err != nil {
		return err
	}
	if err := n.unique.Transform(ctx, r); err != nil {
		return err
	}
	if wrong {
		if n.misnamed++; n.misnamed <= maxExamples {
			n.examples = append(n.examples, fmt.Sprintf("%q (ID %q) is %s", r.Path[len(r.Path)-1], r.ID, r.Contents[0].MediaType))
		}
	}
	// A folder becomes its parent's child along with its own first child.
	for depth := len(r.Path) - 1; depth >= 0; depth-- {
		folder := strings.Join(r.Path[:depth], "/")
		if n.children[folder]++; n.children[folder] > 1 {
			break
		}
	}
	return nil
}

// Safeguard implements [etl.Safeguard], as every name may be fine already.
func (*namer) Safeguard() {}

func (n *namer) Finish(ctx context.Context) error {
	if n.misnamed > 0 {
		etl.Warn(ctx, "AEM may fail to process files with another format's extension (%d in all): %s", n.misnamed, strings.Join(n.examples, ", "))
	}
	maps.DeleteFunc(n.children, func(_ string, count int) bool { return count <= maxChildren })
	for _, folder := range slices.Sorted(maps.Keys(n.children)) {
		etl.Warn(ctx, "the folder %q has %d children, and AEM lists over %d slowly; consider splitting it", "/"+folder, n.children[folder], maxChildren)
	}
	return nil
}
