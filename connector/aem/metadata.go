package aem

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
)

// A Type is the type of a property in AEM's repository.
type Type string

// The types. All but String need a field that a rule has typed.
const (
	String  Type = "String"
	Date    Type = "Date"    // from a date or an instant, to the millisecond
	Long    Type = "Long"    // from an integer
	Double  Type = "Double"  // from an integer or a decimal
	Decimal Type = "Decimal" // from an integer or a decimal
	Boolean Type = "Boolean"
)

// takes reports whether a property of this type can hold a kind of value.
func (t Type) takes(kind etl.Kind) bool {
	switch t {
	case Date:
		return kind == etl.KindDate || kind == etl.KindInstant
	case Long:
		return kind == etl.KindInteger
	case Double, Decimal:
		return kind == etl.KindInteger || kind == etl.KindDecimal
	case Boolean:
		return kind == etl.KindBoolean
	}
	return t == String
}

// dateLayout is the only form that the import takes. It skips others silently.
const dateLayout = "2006-01-02T15:04:05.000-07:00"

// A Property is one column of [Metadata].
type Property struct {
	// Name is the property's name in AEM, such as "dc:title". Case matters.
	Name string
	// From is the field that feeds it. The default is Name.
	From string
	// Type is String if it is not set.
	Type Type
	// Multiple makes it a list.
	Multiple bool
}

func (p Property) header() string {
	if p.Multiple {
		return fmt.Sprintf("%s{{%s: multi }}", p.Name, cmp.Or(p.Type, String))
	}
	return fmt.Sprintf("%s{{%s}}", p.Name, cmp.Or(p.Type, String))
}

// cell spells the property's values. An empty cell leaves it unset.
func (p Property) cell(r *etl.Record) (string, error) {
	field, typ := cmp.Or(p.From, p.Name), cmp.Or(p.Type, String)
	texts := make([]string, 0, 8)
	for _, v := range r.Values(field) {
		text := v.String()
		switch {
		case text == "":
			continue
		case !typ.takes(v.Kind()):
			return "", fmt.Errorf("%s: %q is of the kind %s, but %s is a %s; convert it with transform.Parse", field, text, v.Kind(), p.Name, typ)
		case p.Multiple && strings.Contains(text, "|"):
			return "", fmt.Errorf(`%s: %q holds a "|", at which AEM would split it; replace that character`, field, text)
		case !p.Multiple && len(texts) > 0:
			return "", fmt.Errorf("%s: has several values, but %s takes one; set Multiple, or join them", field, p.Name)
		case typ == Date:
			t, _ := v.Time()
			text = t.Format(dateLayout)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "|"), nil
}

// Metadata exports the CSV of AEM's Metadata Import, with a row for each loaded
// asset. Its first columns are the asset's path and, as "legacyId", its ID:
//
//	assetPath,legacyId{{String}},dc:title{{String}},cq:tags{{String: multi }}
//	/content/dam/brand/mark.png,7,Our mark,usage:web|usage:print
//
// During transform it rejects an asset with a value that the file cannot hold,
// or with a path that the Bulk Importer would rename, or that itself starts with [DAM].
type Metadata struct {
	Store etl.Store
	Key   string
	// Root is the folder into which the Bulk Importer puts the files.
	// The default is [DAM].
	Root string
	// Properties are the further columns.
	Properties []Property
}

// Target implements [etl.Exporter].
func (m Metadata) Target() (etl.Store, string) { return m.Store, m.Key }

// Check implements [etl.Checker].
func (m Metadata) Check(r *etl.Record) error {
	if err := m.validate(); err != nil {
		return etl.Fatal(err)
	}
	if err := checkPath(r.Path); err != nil {
		return err
	}
	for _, p := range m.Properties {
		if _, err := p.cell(r); err != nil {
			return err
		}
	}
	return nil
}

// CheckFields implements [etl.FieldChecker].
func (m Metadata) CheckFields(_ context.Context, fields []string) error {
	for _, p := range m.Properties {
		field := cmp.Or(p.From, p.Name)
		if !slices.ContainsFunc(fields, func(f string) bool { return strings.EqualFold(f, field) }) {
			return fmt.Errorf("aem.Metadata: no asset has the field %q, which feeds %s; the fields are %q", field, p.Name, fields)
		}
	}
	return nil
}

func (m Metadata) validate() error {
	if m.Root != "" && !strings.HasPrefix(m.Root+"/", DAM+"/") {
		return fmt.Errorf("aem.Metadata: the Root %q is not in %s", m.Root, DAM)
	}
	for i, p := range m.Properties {
		switch {
		case p.Name == "" || strings.ContainsAny(p.Name, "{}[]|*\r\n"):
			return fmt.Errorf("aem.Metadata: %q is not the name of a property", p.Name)
		case p.Name == "assetPath" || p.Name == "legacyId" || slices.ContainsFunc(m.Properties[:i], func(q Property) bool { return q.Name == p.Name }):
			return fmt.Errorf("aem.Metadata: there is a column %s already", p.Name)
		case !slices.Contains([]Type{"", String, Date, Long, Double, Decimal, Boolean}, p.Type):
			return fmt.Errorf("aem.Metadata: %s has the unknown type %q", p.Name, p.Type)
		}
	}
	return nil
}

// checkPath refuses a path under which the import would not find the asset.
func checkPath(path etl.Path) error {
	if len(path) == 0 {
		return errors.New("the asset has no path; a rule must give it one")
	}
	if len(path) > 2 && path[0] == "content" && path[1] == "dam" {
		return fmt.Errorf("the asset would lie in %[1]s%[1]s; leave %[1]s out of the rule's target, or lift a legacy folder of that name with \"%[1]s -> /\"", DAM)
	}
	for _, folder := range path[:len(path)-1] {
		if FolderName(folder) != folder {
			return fmt.Errorf("AEM would rename the folder %q and lose the metadata; clean it with aem.FolderName", folder)
		}
	}
	if name := path[len(path)-1]; FileName(name) != name {
		return fmt.Errorf("AEM would rename the file %q and lose the metadata; add the rule aem.FileNames", name)
	}
	return nil
}

// Export implements [etl.Exporter].
func (m Metadata) Export(_ context.Context, w io.Writer, rows etl.Rows) error {
	if err := m.validate(); err != nil {
		return err
	}
	row := []string{"assetPath", Property{Name: "legacyId"}.header()}
	for _, p := range m.Properties {
		row = append(row, p.header())
	}
	out := csv.NewWriter(w)
	if err := out.Write(row); err != nil {
		return err
	}
	root := strings.TrimSuffix(cmp.Or(m.Root, DAM), "/")
	for r, err := range rows.Loaded {
		if err != nil {
			return err
		}
		row[0], row[1] = root+"/"+strings.Join(r.Path, "/"), r.ID
		for i, p := range m.Properties {
			if row[2+i], err = p.cell(r.Record); err != nil {
				return fmt.Errorf("asset %q: %w", r.ID, err)
			}
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
