package etl

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/waybill/waybill/internal/dataset"
)

// The facts that an extraction or transformation keeps about itself.
const (
	metaMigration      = "migration"
	metaDigest         = "digest"
	metaExtraction     = "extraction"
	metaExtractionSeal = "extraction_sha256"
)

// A volume is an extraction or a transformation, ready to be read.
type volume struct {
	*dataset.Records
	decoder  decoder
	entities []storedEntity
	digest   string
	// source is the extraction from which a transformation was built.
	source dataset.Seal
}

type storedEntity struct {
	dataset.Entity
	storedSummary
}

// readVolume takes what a dataset's opener returns. It gives nil for no dataset.
func readVolume(records *dataset.Records, err error) (*volume, error) {
	if records == nil || err != nil {
		return nil, err
	}
	v := &volume{Records: records}
	if err := v.readContents(); err != nil {
		_ = records.Close() // it only read
		return nil, err
	}
	return v, nil
}

func (v *volume) readContents() error {
	for key, dest := range map[string]*string{metaDigest: &v.digest, metaExtraction: &v.source.File, metaExtractionSeal: &v.source.SHA256} {
		var err error
		if *dest, err = v.Meta(key); err != nil {
			return err
		}
	}
	entities, err := v.Entities()
	if err != nil {
		return err
	}
	for _, e := range entities {
		stored := storedEntity{Entity: e}
		if err := json.Unmarshal([]byte(e.Summary), &stored.storedSummary); err != nil {
			return fmt.Errorf("%s: entity %s: %w", v.Seal().File, e.Name, err)
		}
		v.entities = append(v.entities, stored)
	}
	bodies, err := v.Layouts()
	if err == nil {
		v.decoder, err = newDecoder(bodies)
	}
	return err
}

func (v *volume) close() error {
	if v == nil {
		return nil
	}
	return v.Close()
}

// entity returns the named entity. Without one, its range is empty and its number matches nothing.
func (v *volume) entity(name string) (storedEntity, bool) {
	if v != nil {
		for _, e := range v.entities {
			if e.Name == name {
				return e, true
			}
		}
	}
	return storedEntity{Entity: dataset.Entity{Number: -1, First: 1}}, false
}

// results yields an entity's records. Their blocks are fetched ahead, but each is
// decoded just before its use, while it is in the cache of the caller's core.
func (v *volume) results(ctx context.Context, e storedEntity, parts dataset.Parts) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		var slab slab
		for row, err := range flatten(ahead(ctx, v.Scan(e.Entity, parts))) {
			var r *Result
			if err == nil {
				r, err = v.decoder.resultIn(&slab, row)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if r.rules = e.Rules; !yield(r, nil) {
				return
			}
		}
	}
}

// at returns one record of an entity.
func (v *volume) at(e storedEntity, seq int64) (*Result, error) {
	row, err := v.Cursor(dataset.WithChanges).At(seq)
	if err != nil {
		return nil, err
	}
	r, err := v.decoder.result(row)
	if err == nil {
		r.rules = e.Rules
	}
	return r, err
}
