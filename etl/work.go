package etl

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/waybill/waybill/internal/dataset"
	"github.com/waybill/waybill/internal/flow"
)

// ErrLocked means that another process has the work folder open.
var ErrLocked = dataset.ErrLocked

// Options tune how the stages run. The zero value suits most migrations.
type Options struct {
	// Workers is how many records are loaded or verified at once. The default
	// comes from the [Traits] of the places concerned. The engine runs fewer
	// while a server throttles.
	Workers int
	// Bandwidth caps the bytes read in a second, and Requests the calls to
	// sources, stores and sinks. Zero means no cap.
	Bandwidth int64
	Requests  float64
	// Memory is the budget for the stores' buffers, 64 MiB by default.
	Memory int64
	// Stall is how long a call may make no progress before it is cancelled and
	// tried again, one minute by default.
	Stall time.Duration
	// Attempts is how often a call is tried, 8 by default. Backoff is the first
	// pause, 150 ms by default, which doubles up to 64 times that.
	Attempts int
	Backoff  time.Duration
	// Progress, if set, is called about ten times a second while a stage runs,
	// never concurrently.
	Progress func(Progress)
	// Parameters are recorded with each job. They must hold no secret.
	Parameters string
	// Fleet, if set, runs loads and deep verifications on other machines.
	Fleet Fleet
}

func (o Options) limits() *flow.Limits {
	return flow.New(flow.Settings{
		Bandwidth: o.Bandwidth, Requests: o.Requests, Memory: o.Memory, Stall: o.Stall, Attempts: o.Attempts, Backoff: o.Backoff,
	})
}

func (o Options) validate() error {
	if o.Workers < 0 || o.Bandwidth < 0 || o.Requests < 0 || o.Memory < 0 || o.Stall < 0 || o.Attempts < 0 || o.Backoff < 0 {
		return errors.New("no option may be negative")
	}
	return nil
}

// Work is a migration together with its work folder. Its methods are the
// stages and the questions of an audit, and must be called one at a time.
//
// A stage returns an error only if it could not run to its end. Records that
// are rejected or fail are no error: [Work.Status] and [Work.Problems] tell of them.
type Work struct {
	migration *Migration
	opts      Options
	stores    sourceStores

	folder   *dataset.Folder
	ledger   *dataset.Ledger
	folderID string

	// The datasets are opened when first needed, so that a stage can replace a damaged one.
	ext, plan *volume
	// base is the extraction that plan was built from, usually ext. While it
	// is set, the ledger's queries can see the two.
	base *volume

	job    int64 // the running job
	limits *flow.Limits
}

// Open makes the work folder if need be and locks it. Only its owner can read it.
func Open(dir string, m *Migration, opts Options) (*Work, error) {
	if err := errors.Join(m.validate(), opts.validate()); err != nil {
		return nil, err
	}
	folder, err := dataset.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	ledger, err := folder.Ledger(m.Name)
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	w := &Work{migration: m, opts: opts, stores: m.sourceStores(), folder: folder, ledger: ledger, limits: opts.limits()}
	name, err := ledger.Meta(metaMigration)
	if err == nil && name != m.Name {
		err = fmt.Errorf("the work folder %s belongs to the migration %q, not %q; choose another folder", folder.Dir(), name, m.Name)
	}
	if err == nil {
		w.folderID, err = ledger.Meta("folder")
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Close seals the load dataset and frees the work folder.
func (w *Work) Close() error {
	return errors.Join(w.forgetDatasets(), w.ledger.Close(), w.folder.Close())
}

// Dir returns the work folder's absolute path.
func (w *Work) Dir() string { return w.folder.Dir() }

// forgetDatasets closes the extraction and the transformation.
func (w *Work) forgetDatasets() (err error) {
	if w.base != nil {
		err = w.ledger.Leave()
	}
	if w.base != w.ext {
		err = errors.Join(err, w.base.close())
	}
	err = errors.Join(err, w.ext.close(), w.plan.close())
	w.ext, w.plan, w.base = nil, nil, nil
	return err
}

// openExtraction sets w.ext, which stays nil if nothing was extracted.
func (w *Work) openExtraction() (err error) {
	if w.ext == nil {
		w.ext, err = readVolume(w.folder.Extraction())
	}
	return err
}

// openDatasets also sets w.plan, which stays nil if nothing was transformed.
func (w *Work) openDatasets() (err error) {
	if err = w.openExtraction(); err == nil && w.plan == nil {
		w.plan, err = readVolume(w.folder.Transformation())
	}
	if err != nil || w.plan == nil || w.base != nil {
		return err
	}
	if w.base, err = w.extractionOf(w.plan); w.base == nil {
		return err
	}
	return w.ledger.Join(w.plan.Records, w.base.Records)
}

// extractionOf returns the extraction that plan was built from, or nil if that
// is gone. Unless it is w.ext, the caller must close it.
func (w *Work) extractionOf(plan *volume) (*volume, error) {
	if w.ext != nil && w.ext.Seal() == plan.source {
		return w.ext, nil
	}
	v, err := readVolume(w.folder.ExtractionNamed(plan.source.File))
	if v != nil && v.Seal() != plan.source {
		return nil, v.close()
	}
	return v, err
}

var (
	errNoExtraction = errors.New("nothing has been extracted; run extract first")
	errNoPlan       = errors.New("nothing has been transformed; run transform first")
)

// stale returns why the transformation cannot be loaded, if there is a reason.
func (w *Work) stale() error {
	switch {
	case w.ext == nil:
		return errNoExtraction
	case w.plan == nil:
		return errNoPlan
	case w.plan.source != w.ext.Seal():
		return fmt.Errorf("the transformation was built from an older extraction than %s; transform again", w.ext.Seal().File)
	case len(w.plan.entities) != len(w.migration.Entities):
		return errors.New("the program has other entities than the transformation; transform again")
	}
	for i, e := range w.migration.Entities {
		if stored := w.plan.entities[i]; stored.Name != e.Name || stored.Shape != e.shape() {
			return fmt.Errorf("the entity %s has changed in the program since the transformation; transform again", e.Name)
		}
	}
	return nil
}

// needPlan opens the datasets, and fails unless the transformation is current.
func (w *Work) needPlan() error {
	if err := w.openDatasets(); err != nil {
		return err
	}
	return w.stale()
}

// Extracted yields an entity's records as the source gave them.
func (w *Work) Extracted(ctx context.Context, entity string) iter.Seq2[*Result, error] {
	if err := w.openExtraction(); err != nil {
		return failing[*Result](err)
	}
	return readEntity(ctx, w.ext, entity, errNoExtraction)
}

// Transformed yields an entity's records as the rules left them, whatever
// their outcome, with their changes.
func (w *Work) Transformed(ctx context.Context, entity string) iter.Seq2[*Result, error] {
	if err := w.openDatasets(); err != nil {
		return failing[*Result](err)
	}
	return readEntity(ctx, w.plan, entity, errNoPlan)
}

func readEntity(ctx context.Context, v *volume, name string, absent error) iter.Seq2[*Result, error] {
	if v == nil {
		return failing[*Result](absent)
	}
	e, ok := v.entity(name)
	if !ok {
		return failing[*Result](fmt.Errorf("%s has no entity %q", v.Seal().File, name))
	}
	return v.results(ctx, e, dataset.WithChanges)
}

// Summaries describes an entity as extracted and as transformed. A stage that
// has not run gives the zero Summary.
func (w *Work) Summaries(entity string) (extracted, transformed Summary, err error) {
	err = w.openDatasets()
	before, _ := w.ext.entity(entity)
	after, _ := w.plan.entity(entity)
	return before.storedSummary.Summary, after.storedSummary.Summary, err
}

// A Seal is the SHA-256 of one dataset in the work folder.
type Seal struct{ File, SHA256 string }

// Seals returns the seals of the datasets in use. That of the load dataset
// holds until the next job.
func (w *Work) Seals() ([]Seal, error) {
	if err := w.openDatasets(); err != nil {
		return nil, err
	}
	var seals []Seal
	for _, v := range []*volume{w.ext, w.plan} {
		if v != nil {
			seals = append(seals, Seal(v.Seal()))
		}
	}
	seal, err := w.ledger.Seal()
	return append(seals, Seal(seal)), err
}
