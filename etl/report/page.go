package report

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

const (
	pageName = "index.html"
	// largestPage is the size in bytes past which the page's lists are shortened.
	largestPage = 4 << 20
	// longestList is how many rows a list has on a page that is not too large.
	longestList = 200
)

//go:embed page
var templates embed.FS

// A page is what the template shows.
type page struct {
	*etl.Status
	Whole    bool
	Written  time.Time
	Entities []*entity
	// Total sums up the entities that are no reference tables.
	Total       etl.Balance
	Findings    []findingRow
	Jobs        []etl.Job
	Seals       []etl.Seal
	Tables      []link
	WaiverSheet string
}

// A link leads to a CSV file.
type link struct {
	Name, About string
	Rows, Cut   int64
}

func (r *writer) describeMigration(ctx context.Context) (err error) {
	p := &r.page
	if p.Status, err = r.work.Status(ctx); err != nil {
		return err
	}
	if p.Extraction == "" {
		return errors.New("nothing has been extracted; run extract first")
	}
	for i, e := range p.Status.Entities {
		p.Entities = append(p.Entities, &entity{EntityStatus: e, Number: i + 1})
		if t := &p.Total; !e.Reference {
			t.Extracted, t.Excluded, t.Rejected = t.Extracted+e.Extracted, t.Excluded+e.Excluded, t.Rejected+e.Rejected
			t.Planned, t.Loaded, t.Failed = t.Planned+e.Planned, t.Loaded+e.Loaded, t.Failed+e.Failed
			t.Pending, t.Orphaned, t.Waived = t.Pending+e.Pending, t.Orphaned+e.Orphaned, t.Waived+e.Waived
		}
	}
	if p.Jobs, err = r.work.History(ctx); err != nil {
		return err
	}
	p.Written = time.Now()
	if p.Seals, err = r.work.Seals(); err != nil || !p.Whole {
		return err
	}
	return r.checkSeals()
}

// checkSeals keeps the page from vouching for an edited extraction or
// transformation. The last seal is that of the load dataset, which is open for
// writing and must not be opened twice.
func (r *writer) checkSeals() error {
	var g errgroup.Group
	for _, seal := range r.page.Seals[:len(r.page.Seals)-1] {
		g.Go(func() error {
			found, err := stampOf(filepath.Join(r.work.Dir(), seal.File))
			if err == nil && found.SHA256 != seal.SHA256 {
				return fmt.Errorf("%s does not match its seal, so it is damaged or was edited; restore it from a copy", seal.File)
			}
			return err
		})
	}
	return g.Wait()
}

// render returns the page, with lists as long as its size allows.
func (p *page) render() ([]byte, error) {
	for rows := longestList; ; rows /= 2 {
		t, err := template.New("").Funcs(functions(rows)).ParseFS(templates, "page/*")
		if err != nil {
			return nil, err
		}
		var html bytes.Buffer
		if err := t.ExecuteTemplate(&html, "page.html", p); err != nil || html.Len() <= largestPage || rows == 1 {
			return html.Bytes(), err
		}
	}
}

// functions are those of a template whose lists have at most so many rows.
func functions(rows int) template.FuncMap {
	text := func(s string) string { return human.Harmless(human.Clip(s, longestText)) }
	return template.FuncMap{
		"first": func(list reflect.Value) reflect.Value { return list.Slice(0, min(list.Len(), rows)) },
		"last":  func(list reflect.Value) reflect.Value { return list.Slice(max(list.Len()-rows, 0), list.Len()) },
		"more":  func(list reflect.Value) int64 { return int64(max(list.Len()-rows, 0)) },
		"nodes": func() int { return 5 * rows },
		"text":  text,
		"list":  func(names []string) string { return text(strings.Join(names, ", ")) },
		"sentence": func(s string) string {
			return strings.ToUpper(s[:min(len(s), 1)]) + s[min(len(s), 1):]
		},
		"percent": func(part, whole int64) string { return fmt.Sprintf("%.1f", 100*float64(part)/float64(max(whole, 1))) },
		"add":     func(a, b int64) int64 { return a + b },
		"sub":     func(a, b int64) int64 { return a - b },
		"number":  human.Number,
		"count":   human.Count,
		"share":   human.Share,
		"bytes":   human.Bytes,
		"time":    human.Time,
		"took":    func(j etl.Job) string { return human.Duration(j.Ended.Sub(j.Started)) },
		"ending":  human.Ending,
		"counts":  human.Counts,
	}
}

// LastJob returns the newest job. An extraction exists, so there mostly is one.
func (p *page) LastJob() *etl.Job {
	if len(p.Jobs) == 0 {
		return nil
	}
	return &p.Jobs[len(p.Jobs)-1]
}

// Builds returns the programs that ran the jobs, each with its first job.
func (p *page) Builds() (jobs []etl.Job) {
	for _, j := range p.Jobs {
		if len(jobs) == 0 || jobs[len(jobs)-1].Build != j.Build {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// A proof is one kind of evidence or finding, with its count.
type proof struct {
	Name, Meaning string
	Count         int64
	Good          bool
}

// Proofs returns what the last verification counted.
func (p *page) Proofs() (proofs []proof) {
	v := p.Verification
	for _, kind := range []proof{
		{"Read back", "The bytes or the record were read from the target again, and matched.", v.Evidence[etl.EvidenceReadback], true},
		{"Confirmed by the service", "The store confirmed our checksum, or itself copied the pinned version of the source.", v.Evidence[etl.EvidenceService], true},
		{"Size only", "Only the length is known to match.", v.Evidence[etl.EvidenceSize], false},
		{"Unverified", "The target cannot be read back.", v.Unverified, false},
		{"Missing", "It was loaded, and is no longer there.", v.Findings[etl.FindingMissing], false},
		{"Changed", "It is no longer what was loaded.", v.Findings[etl.FindingChanged], false},
		{"Unreadable", "It could not be checked.", v.Findings[etl.FindingUnreadable], false},
		{"Orphaned", "It was loaded, and is no longer wanted.", v.Findings[etl.FindingOrphaned], false},
		{"Foreign", "It lies in the target, and is no part of this migration.", v.Findings[etl.FindingForeign], true},
	} {
		if kind.Count > 0 {
			proofs = append(proofs, kind)
		}
	}
	return proofs
}
