package cli

import (
	"flag"
	"fmt"
	"math"

	"github.com/waybill/waybill/etl/internal/human"
)

const (
	// shownOfList is how many lines a listing has without --all.
	shownOfList = 20
	everything  = math.MaxInt
	// How many characters are shown of one value, and of one line of a listing.
	longestValue = 100
	longestLine  = 600
)

// A listing prints its first lines, and counts the rest.
type listing struct {
	out         *printer
	title       string // printed before the first line
	most, shown int
	skipped     int64
}

func (s *session) listing(title string, most int) *listing {
	return &listing{out: s.out, title: title, most: most}
}

func (l *listing) full() bool { return l.shown >= l.most }

func (l *listing) add(format string, args ...any) {
	if l.full() {
		l.skipped++
		return
	}
	l.start()
	l.shown++
	l.out.line("  %s", human.Clip(fmt.Sprintf(format, args...), longestLine))
}

func (l *listing) start() {
	if l.title != "" {
		l.out.section(l.title)
		l.title = ""
	}
}

func (l *listing) skip(n int64) { l.skipped += n }

// end says how many lines were left out, and how to get them.
func (l *listing) end(how string) {
	if l.skipped > 0 {
		l.start()
		l.out.line("  %s not shown; %s", human.Number(l.skipped), how)
	}
}

// allFlag defines --all, and returns a function that tells how many lines to show.
func allFlag(flags *flag.FlagSet, otherwise int) func() int {
	all := flags.Bool("all", false, fmt.Sprintf("list all, and not only %d", otherwise))
	return func() int {
		if *all {
			return everything
		}
		return otherwise
	}
}
