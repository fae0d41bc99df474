package hierarchy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
	"github.com/waybill/waybill/internal/textio"
)

// ReadRules reads a rule file for [NewRules]. A key that ends in ".csv" or
// ".tsv" names a table with the columns "from" and "to". Any other names a text
// as [ParseRules] reads it.
func ReadRules(ctx context.Context, store etl.Store, key string) ([]Rule, error) {
	if ext := strings.ToLower(path.Ext(key)); ext == ".csv" || ext == ".tsv" {
		return readTable(ctx, store, key)
	}
	file, err := etl.OpenFile(ctx, store, key)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readLines(ctx, key, file)
}

// ParseRules reads and checks rules, one on each line. The name is for messages.
//
//	# Blank lines and comments are skipped.
//	/archive/old logos  ->  /Brand/Logos
//	/archive/scratch    ->  REMOVE          # and all below it
//	~ /events/(\d{4})   ->  /Years/$1/Events
//
// The text is UTF-8, or has a byte-order mark. An arrow can also be "=>" or a
// typographic one. In a name, write `-\>` for an arrow and `\#` for a number
// sign that would start a comment. See [Rule] for the two sides.
func ParseRules(name string, text io.Reader) (*Rules, error) {
	rules, err := readLines(context.Background(), name, text)
	if err != nil {
		return nil, err
	}
	return NewRules(rules...)
}

func readTable(ctx context.Context, store etl.Store, key string) ([]Rule, error) {
	rows, err := csvfile.Table[struct {
		From string `csv:"from"`
		To   string `csv:"to"`
	}](ctx, store, key)
	var rules []Rule
	for _, row := range rows {
		rules = append(rules, Rule{row.Value.From, row.Value.To, row.Origin})
	}
	return rules, err
}

func readLines(ctx context.Context, name string, file io.Reader) ([]Rule, error) {
	text, err := textio.NewReader(ctx, file, name, "")
	if err != nil {
		return nil, err
	}
	var rules []Rule
	at := etl.Origin{File: name, Line: 1}
	lines := bufio.NewScanner(text)
	for ; lines.Scan(); at.Line++ {
		line := names.Trim(lines.Text())
		if line == "" || line[0] == '#' {
			continue
		}
		from, to, err := splitRule(line)
		if err != nil {
			if lines.Err() != nil {
				break // the line was cut short by bytes that are not text
			}
			return nil, fmt.Errorf("%s: %w", at, err)
		}
		rules = append(rules, Rule{from, to, at})
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("%s: the line is longer than the limit of %d KiB", at, bufio.MaxScanTokenSize>>10)
	}
	return rules, lines.Err()
}

var (
	// Word processors turn "->" into dashes, arrows, or U+F0E0 of a symbol font.
	arrow = regexp.MustCompile(`(?:-+|=+|[‐-―−])>|[→⇒⟶⟹➔➜➝➞⮕\x{F0E0}]`)
	// A number sign after a space starts a comment, unless it is like "Plan #1".
	hash    = regexp.MustCompile(`[\s\pZ]#(?:\D|$)`)
	comment = regexp.MustCompile(`^[\s\pZ]#+(?:[\s\pZ]+[^\d\s\pZ]|$)`)
	removal = regexp.MustCompile(`(?i)^(remove)[\s\pZ]*#`)
)

func splitRule(line string) (from, to string, err error) {
	at := arrow.FindStringIndex(line)
	if at == nil {
		return "", "", fmt.Errorf(`%q is no rule; write "/old -> /new" or "/old -> REMOVE", or start a comment with #`, line)
	}
	from, to = names.Trim(line[:at[0]]), names.Trim(line[at[1]:])
	if word := removal.FindStringSubmatch(to); word != nil {
		to = word[1]
	} else if at := hash.FindStringIndex(to); at != nil {
		if !comment.MatchString(to[at[0]:]) {
			return "", "", fmt.Errorf(`the # in %q may start a comment or belong to the name; give a comment its own line, or write \#`, to)
		}
		to = names.Trim(to[:at[0]])
	}
	if arrow.MatchString(to) {
		return "", "", fmt.Errorf(`%q has several arrows; write one rule on a line, and -\> for an arrow inside a name`, line)
	}
	return from, to, nil
}
