package spelling

import (
	"errors"
	"strings"
	"time"
)

var (
	errDate       = errors.New("is not a date; for an unusual spelling, set Layout")
	errNoSuchDay  = errors.New("is not a day of the calendar")
	errOrder      = errors.New("could have the day or the month first; set Order to DayFirst or MonthFirst")
	errOtherOrder = errors.New("is not a date in the Order that is set")
	errShortYear  = errors.New(`has no four-digit year; set Layout, such as "02/01/06" for day, month and year`)
	errWeekday    = errors.New("names the wrong day of the week")
)

// A stamp is a date and time as written.
type stamp struct {
	year, month, day           int
	hour, minute, second, nano int
	offset                     int // seconds east of UTC, if zoned
	zoned                      bool
	abbreviation               string // of a zone, if not zoned
	timed                      bool
}

// A scanner reads a date from left to right.
type scanner struct{ rest string }

func (s *scanner) digits() (digits string) {
	digits, s.rest = cutDigits(s.rest)
	return digits
}

func (s *scanner) letters() string {
	i := 0
	for i < len(s.rest) && 'a' <= s.rest[i]|0x20 && s.rest[i]|0x20 <= 'z' {
		i++
	}
	word := s.rest[:i]
	s.rest = s.rest[i:]
	return word
}

// skip passes any run of these characters.
func (s *scanner) skip(chars string) { s.rest = strings.TrimLeft(s.rest, chars) }

// take passes the first of these words that comes next, in any letter case.
func (s *scanner) take(words ...string) bool {
	for _, w := range words {
		if len(s.rest) >= len(w) && strings.EqualFold(s.rest[:len(w)], w) {
			s.rest = s.rest[len(w):]
			return true
		}
	}
	return false
}

// atoi reads a few digits.
func atoi(digits string) (n int) {
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

// name reads one of some names, or its first three letters or more, and returns
// its place in the list counted from 1. Otherwise it reads nothing and returns 0.
func (s *scanner) name(names ...string) int {
	ahead := *s
	word := ahead.letters()
	if len(word) < 3 {
		return 0
	}
	for i, name := range names {
		if word[0]|0x20 == name[0] && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			*s = ahead
			return i + 1
		}
	}
	return 0
}

var (
	months = []string{
		"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december",
	}
	weekdays = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
)

// stamp reads a date, and then a time and a zone if there are any.
func (r Reader) stamp(text string) (stamp, error) {
	var t stamp
	s := scanner{text}
	weekday := s.name(weekdays...)
	if weekday > 0 {
		s.skip("., ")
	}
	parts, month, ok := s.dateParts(&t)
	if !ok || !t.timed && s.rest != "" && !s.clock(&t) || !s.zone(&t) {
		return t, errDate
	}
	if err := r.arrange(&t, parts, month); err != nil {
		return t, err
	}
	if weekday > 0 && t.in(time.UTC).Weekday() != time.Weekday(weekday-1) {
		return t, errWeekday
	}
	return t, nil
}

// dateParts reads the numbers of a date: three, or two and a month by its name.
func (s *scanner) dateParts(t *stamp) (parts [3]string, month int, ok bool) {
	ahead := *s
	if d := ahead.digits(); (len(d) == 8 || len(d) == 14) && d[:4] >= "1300" && d[0] <= '2' {
		s.rest = s.rest[8:]
		return [3]string{d[:4], d[4:6], d[6:8]}, 0, true
	}
	n := 0
	for i := range parts {
		if i > 0 {
			s.skip("-/.,: ")
		}
		if d := s.digits(); d != "" {
			parts[n], n = d, n+1
			if len(d) <= 2 && s.take("st", "nd", "rd", "th") {
				s.take(" of")
			}
		} else if month != 0 || i == 2 {
			return parts, 0, false
		} else if month = s.name(months...); month == 0 {
			return parts, 0, false
		}
		// A clock may stand before the year, as in "Mar 4 15:04:05 UTC 2021".
		if ahead = *s; i == 1 && month != 0 && len(parts[0]) <= 2 && strings.IndexByte(s.rest, ':') == 3 && ahead.clock(t) {
			zone := scanner{ahead.rest[:max(0, strings.LastIndexByte(ahead.rest, ' '))]}
			if s.rest = ahead.rest[len(zone.rest):]; !zone.zone(t) {
				return parts, 0, false
			}
		}
		// A colon divides a date only as cameras write it, after the year.
		if i < 2 && strings.HasPrefix(s.rest, ":") && len(parts[0]) != 4 {
			return parts, 0, false
		}
	}
	return parts, month, !strings.HasPrefix(s.rest, ":") || month != 0
}

// arrange decides which part is the year, the month and the day.
func (r Reader) arrange(t *stamp, parts [3]string, month int) error {
	year, a, b := parts[0], parts[1], parts[2]
	yearFirst := len(year) == 4
	if !yearFirst && month != 0 {
		a, year = parts[0], parts[1]
	} else if !yearFirst {
		a, b, year = parts[0], parts[1], parts[2]
	}
	switch {
	case len(a) > 2 || len(b) > 2 || len(year) != 2 && len(year) != 4:
		return errDate
	case len(year) == 2:
		return errShortYear
	}
	t.year = atoi(year)
	x, y := atoi(a), atoi(b)
	dayFirst, monthFirst := isDay(t.year, y, x), isDay(t.year, x, y)
	switch {
	case month != 0:
		t.month, t.day = month, x
	case yearFirst:
		t.month, t.day = x, y
	case r.Order == DayFirst && !dayFirst && monthFirst, r.Order == MonthFirst && !monthFirst && dayFirst:
		return errOtherOrder
	case r.Order == 0 && dayFirst && monthFirst && x != y:
		return errOrder
	case r.Order == DayFirst || !monthFirst:
		t.day, t.month = x, y
	default:
		t.month, t.day = x, y
	}
	if !isDay(t.year, t.month, t.day) {
		return errNoSuchDay
	}
	return nil
}

func isDay(year, month, day int) bool {
	return year >= 1 && month >= 1 && month <= 12 && day >= 1 &&
		(day <= 28 || time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() == day)
}

// clock reads a time of day, with what divides it from the date.
func (s *scanner) clock(t *stamp) bool {
	if !s.take("T") {
		s.skip(",: ")
		s.take("at ")
	}
	hour := s.digits()
	minute, second := "", ""
	switch {
	case len(hour) == 6:
		hour, minute, second = hour[:2], hour[2:4], hour[4:]
	case hour == "" || len(hour) > 2:
		return false
	case s.take(":"):
		if minute = s.digits(); len(minute) != 2 {
			return false
		}
		if s.take(":") {
			if second = s.digits(); len(second) != 2 {
				return false
			}
		}
	}
	if second != "" && s.take(".", ",") {
		fraction := strings.TrimRight(s.digits(), "0")
		if len(fraction) > 9 {
			return false
		}
		t.nano = atoi(fraction)
		for range 9 - len(fraction) {
			t.nano *= 10
		}
	}
	t.hour, t.minute, t.second, t.timed = atoi(hour), atoi(minute), atoi(second), true
	ahead := *s
	ahead.skip(" ")
	if pm := ahead.take("pm", "p.m."); pm || ahead.take("am", "a.m.") {
		if *s = ahead; t.hour < 1 || t.hour > 12 {
			return false
		}
		if t.hour %= 12; pm {
			t.hour += 12
		}
	} else if minute == "" {
		return false
	}
	return t.hour < 24 && t.minute < 60 && t.second < 60
}

// zone reads the rest of the text, which must be a zone or nothing.
func (s *scanner) zone(t *stamp) bool {
	if s.skip(" "); s.rest == "" {
		return true
	}
	t.zoned = s.take("UTC", "GMT", "Z")
	sign := 1
	if s.take("-") {
		sign = -1
	} else if !s.take("+") {
		if !t.zoned {
			t.abbreviation = s.letters()
		}
		return s.rest == "" && len(t.abbreviation) <= 5 && t.abbreviation == strings.ToUpper(t.abbreviation)
	}
	hours, minutes := s.digits(), "00"
	if len(hours) == 4 {
		hours, minutes = hours[:2], hours[2:]
	} else if s.take(":") {
		minutes = s.digits()
	}
	t.offset, t.zoned = sign*(atoi(hours)*60+atoi(minutes))*60, true
	if s.take(" ") { // the offset's name, as in "+0100 CET" or "+0100 (CET)"
		bracket := s.take("(")
		if name := s.letters(); len(name) < 3 || len(name) > 5 || bracket && !s.take(")") {
			return false
		}
	}
	return s.rest == "" && hours != "" && len(hours) <= 2 && len(minutes) == 2 && atoi(hours) < 24 && atoi(minutes) < 60
}
