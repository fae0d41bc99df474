package transform

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// Tidy trims white space and invisible characters from both ends of each value,
// and composes accents (Unicode NFC). Without names, it tidies every field.
// It never touches a record's ID.
//
//	Tidy()    title=" Cafe\u0301\u00a0"  →  title="Café"
func Tidy(fields ...string) etl.Preparer {
	var fault error
	if len(fields) > 0 {
		fault = needFields("Tidy", fields...)
	}
	return rolled(fault, fields, func(r *etl.Record) error {
		for f := range r.Fields() {
			if len(fields) > 0 && !slices.ContainsFunc(fields, func(name string) bool { return sameField(name, f.Name) }) {
				continue
			}
			for i := range f.Len() {
				if text := f.Value(i).String(); tidy(text) != text {
					editText(r, f.Name, tidy)
					break
				}
			}
		}
		return nil
	})
}

func tidy(s string) string { return norm.NFC.String(names.Trim(s)) }

// Upper puts a field in capitals.
//
//	Upper("name")    name=Straße  →  name=STRASSE
func Upper(field string) etl.Preparer { return recase("Upper", field, strings.ToUpper, cases.Upper) }

// Lower puts a field in small letters.
//
//	Lower("email")    email=Info@Example.COM  →  email=info@example.com
func Lower(field string) etl.Preparer { return recase("Lower", field, strings.ToLower, cases.Lower) }

func recase(rule, field string, ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) etl.Preparer {
	return textRule(needFields(rule, field), field, func(s string) string {
		if names.IsASCII(s) {
			return ascii(s)
		}
		return full(language.Und).String(s)
	})
}

// Replace replaces each match of a regular expression. In the replacement, $1
// or ${name} stands for a group, and $$ for a dollar sign.
//
//	Replace("sku", `^OLD-(\d+)$`, "N${1}")    sku=OLD-42  →  sku=N42
func Replace(field, pattern, replacement string) etl.Preparer {
	re, err := regexp.Compile(pattern)
	if err == nil {
		err = checkGroups(re, replacement)
	}
	if err != nil {
		return simple(fmt.Errorf("Replace: %w", err), nil)
	}
	return textRule(needFields("Replace", field), field, func(s string) string { return re.ReplaceAllString(s, replacement) })
}

var groupReference = regexp.MustCompile(`\$(?:\$|([\pL\p{Nd}_]+)|\{([\pL\p{Nd}_]+)\})`)

// checkGroups refuses a reference that package regexp would replace by nothing.
func checkGroups(re *regexp.Regexp, replacement string) error {
	for _, m := range groupReference.FindAllStringSubmatch(replacement, -1) {
		name := m[1] + m[2]
		n, err := strconv.Atoi(name)
		if numbered := err == nil && n <= re.NumSubexp(); name != "" && !numbered && re.SubexpIndex(name) < 0 {
			return fmt.Errorf("the pattern has no group %q; write ${1}x for a group before a letter, and $$ for a dollar sign", name)
		}
	}
	return nil
}

// Split makes a list of a field. It trims each part, and drops the empty ones.
//
//	Split("keywords", "|")    keywords="sea| sky|"  →  keywords=[sea sky]
func Split(field, separator string) etl.Preparer {
	fault := needFields("Split", field)
	if separator == "" {
		fault = errors.New("Split: the separator is empty")
	}
	return simple(fault, func(r *etl.Record) error {
		values := read(make([]etl.Value, 0, few), r, field)
		parts := make([]etl.Value, 0, 4*few)
		for _, v := range values {
			for part := range strings.SplitSeq(v.String(), separator) {
				if part = names.Trim(part); part != "" {
					parts = append(parts, withText(v, part))
				}
			}
		}
		if !slices.Equal(parts, values) {
			r.Set(field, parts...)
		}
		return nil
	})
}

func textRule(fault error, field string, change func(string) string) etl.Preparer {
	return simple(fault, func(r *etl.Record) error {
		editText(r, field, change)
		return nil
	})
}

func editText(r *etl.Record, field string, change func(string) string) {
	_ = edit(r, field, func(v etl.Value) (etl.Value, error) { return withText(v, change(v.String())), nil })
}

// withText returns text as a value, but lets an unchanged v keep its kind.
func withText(v etl.Value, text string) etl.Value {
	if text == v.String() {
		return v
	}
	return etl.Text(text)
}
