package report

import (
	"context"
	"maps"
	"slices"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// A rule is one rule's effect, with some of its changes.
type rule struct {
	etl.RuleEffect
	Changes []sample
}

type sample struct{ ID, Field, Old, New string }

// describeRules looks up the changes of each rule's sample records.
func (r *writer) describeRules(ctx context.Context, e *entity) error {
	const changesOfSample = 2
	changesOf := map[string][]etl.Change{}
	for _, effect := range e.After.Rules {
		described := rule{RuleEffect: effect}
		for _, id := range effect.Samples {
			if _, known := changesOf[id]; !known {
				stories, err := r.work.Explain(ctx, id)
				if err != nil {
					return err
				}
				changesOf[id] = nil
				for _, s := range stories {
					if s.Entity == e.Name && s.Transformed != nil {
						changesOf[id] = append(changesOf[id], s.Transformed.Changes()...)
					}
				}
			}
			changes := slices.DeleteFunc(slices.Clone(changesOf[id]), func(c etl.Change) bool { return c.Rule != effect.Name })
			if i := slices.IndexFunc(changes, func(c etl.Change) bool { return c.Field == etl.PathField }); i > 0 {
				changes = slices.Concat(changes[i:i+1], changes[:i]) // the path tells most
			}
			for _, c := range changes[:min(len(changes), changesOfSample)] {
				described.Changes = append(described.Changes, sample{id, c.Field, side(c.Field, c.Old), side(c.Field, c.New)})
			}
		}
		e.Rules = append(e.Rules, described)
	}
	return nil
}

// side spells the old or new values of a change, and is empty if there was no field.
func side(field string, values []etl.Value) string {
	if values == nil {
		return ""
	}
	return human.Clip(human.Values(field, values), longestText/3)
}

// A feed tells where a target field's values come from.
type feed struct {
	Name           string
	Used           int64
	Sources, Rules []string
}

// A sourceField is a field of the extraction.
type sourceField struct {
	etl.FieldUse
	// Carried is set if it feeds anything in the target.
	Carried bool
}

// lineage follows each target field back through the rules to the source's fields.
func lineage(before, after etl.Summary) (sources []sourceField, targets []feed) {
	feeds := map[string]feed{}
	for _, f := range before.Fields {
		feeds[f.Name] = feed{Sources: []string{f.Name}}
	}
	for _, effect := range after.Rules {
		written := map[string]feed{}
		for name, reads := range effect.Feeds {
			// The field's old value stays in the records that the rule leaves alone.
			var f feed
			for _, read := range append([]string{name}, reads...) {
				f.Sources, f.Rules = union(f.Sources, feeds[read].Sources), union(f.Rules, feeds[read].Rules)
			}
			f.Rules = union(f.Rules, []string{effect.Name})
			written[name] = f
		}
		maps.Copy(feeds, written)
	}
	fields := slices.Clone(after.Fields)
	for _, name := range []string{etl.PathField, etl.ContentsField, etl.RefsField} {
		if _, ok := feeds[name]; ok {
			fields = append(fields, etl.FieldUse{Name: name, Used: -1})
		}
	}
	carried := map[string]bool{}
	for _, field := range fields {
		f := feeds[field.Name]
		targets = append(targets, feed{field.Name, field.Used, f.Sources, f.Rules})
		for _, name := range f.Sources {
			carried[name] = true
		}
	}
	for _, f := range before.Fields {
		sources = append(sources, sourceField{f, carried[f.Name] || len(targets) == 0})
	}
	return sources, targets
}

func union(list, more []string) []string {
	for _, name := range more {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
