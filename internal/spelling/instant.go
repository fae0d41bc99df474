package spelling

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/etl"
)

var (
	errSerial       = errors.New(`is only a number; set Epoch to Excel1900, Excel1904, UnixSeconds or UnixMillis, or Layout to "2006" for a year`)
	errYear         = errors.New("is outside the years 1 to 9999")
	errEarlySerial  = errors.New("is a serial date before March 1900, on which spreadsheets disagree")
	errSeconds      = errors.New("looks like seconds, as milliseconds would put it in early 1970; set Epoch to UnixSeconds, or write it as a date")
	errAbbreviation = errors.New("names its zone by letters that can mean several; set Zone to the one that uses them at that time")
	errSkipped      = errors.New("is a time that the clocks of Zone skipped; correct it, or give it an offset")
	errRepeated     = errors.New("is a time that the clocks of Zone showed twice; give it an offset")
)

// moment reads a date or an instant.
func (r Reader) moment(s string, kind etl.Kind) (etl.Value, error) {
	st, err := r.anyStamp(s)
	if err != nil {
		return etl.Value{}, err
	}
	t := st.in(time.UTC)
	if kind == etl.KindInstant || st.zoned && r.Zone != nil {
		if t, err = r.locate(st); err != nil {
			return etl.Value{}, err
		}
		if kind == etl.KindDate {
			t = t.In(r.Zone)
		}
	}
	if min(t.Year(), t.UTC().Year()) < 1 || max(t.Year(), t.UTC().Year()) > 9999 {
		return etl.Value{}, errYear
	}
	if kind == etl.KindDate {
		return etl.Date(t), nil
	}
	return etl.Instant(t), nil
}

// anyStamp reads s by the layout, as a count from the epoch, or as people write dates.
func (r Reader) anyStamp(s string) (stamp, error) {
	if r.Layout != "" {
		if t, err := time.ParseInLocation(r.Layout, s, time.UTC); err == nil {
			st := stampOf(t)
			name, _ := t.Zone()
			if strings.Contains(r.Layout, "Z07") || strings.Contains(r.Layout, "-07") {
				st.zoned = true
			} else if strings.Contains(r.Layout, "MST") && !(&scanner{name}).zone(&st) {
				return st, errDate
			}
			return st, nil
		}
	}
	if r.Epoch == 0 {
		st, err := r.stamp(s)
		if err != nil {
			if _, err := (Reader{}).number(s); err == nil || Undecided(err) {
				return st, errSerial
			}
		}
		return st, err
	}
	n, err := r.number(s)
	if errors.Is(err, errNumber) {
		return r.stamp(s)
	} else if err != nil {
		return stamp{}, err
	}
	return r.count(n)
}

// count reads a number of days, seconds or milliseconds since the epoch.
func (r Reader) count(n number) (stamp, error) {
	whole, fraction := n.digits()
	if len(whole) > 15 {
		return stamp{}, errYear
	}
	units, _ := strconv.ParseInt(whole, 10, 64)
	billionths := int64(atoi((fraction + "000000000")[:9]))
	if n.negative {
		units, billionths = -units, -billionths
	}
	var t time.Time
	switch r.Epoch {
	case UnixSeconds:
		t = time.Unix(units, billionths)
	case UnixMillis:
		// Seconds since 1973 have 9 or 10 digits. A day that did fall in early
		// 1970, such as a birthday, starts on a quarter of an hour.
		if units >= 1e8 && units < 1e10 && units%(15*time.Minute).Milliseconds() != 0 {
			return stamp{}, errSeconds
		}
		t = time.UnixMilli(units).Add(time.Duration(billionths / 1000))
	default:
		return r.serial(units, billionths)
	}
	st := stampOf(t.UTC())
	st.zoned = true
	return st, nil
}

// serial reads a spreadsheet's count of days, to the nearest second.
func (r Reader) serial(days, billionths int64) (stamp, error) {
	const (
		march1900 = 61 // Excel counts a 29 February 1900, and others do not
		tooLate   = 3_000_000
	)
	zero := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if r.Epoch == Excel1904 {
		zero = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < march1900 {
		return stamp{}, errEarlySerial
	}
	if days < 0 || billionths < 0 || days > tooLate {
		return stamp{}, errYear
	}
	seconds := time.Duration(math.Round(float64(billionths)*86400/1e9)) * time.Second
	return stampOf(zero.AddDate(0, 0, int(days)).Add(seconds)), nil
}

func stampOf(t time.Time) stamp {
	st := stamp{year: t.Year(), month: int(t.Month()), day: t.Day(), nano: t.Nanosecond()}
	st.hour, st.minute, st.second = t.Clock()
	st.timed = st.hour+st.minute+st.second+st.nano > 0
	_, st.offset = t.Zone()
	return st
}

func (t stamp) in(zone *time.Location) time.Time {
	return time.Date(t.year, time.Month(t.month), t.day, t.hour, t.minute, t.second, t.nano, zone)
}

// locate finds the one instant at which the stamp's zone showed its time.
func (r Reader) locate(st stamp) (time.Time, error) {
	switch {
	case st.zoned && st.offset != 0:
		return st.in(time.FixedZone("", st.offset)), nil
	case st.zoned || r.Zone == nil && st.abbreviation == "":
		return st.in(time.UTC), nil
	}
	zone, wall := cmp.Or(r.Zone, time.UTC), st.in(time.UTC)
	var found []time.Time
	for _, days := range [...]int{-1, 1} { // the offsets before and after any change of the clocks
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		name, actual := t.Zone()
		if actual == offset && (st.abbreviation == "" || strings.EqualFold(name, st.abbreviation)) {
			found = append(found, t)
		}
	}
	switch {
	case len(found) == 0 && st.abbreviation != "":
		return wall, errAbbreviation
	case len(found) == 0 && !st.timed: // the day began when the clocks went forward
		_, start := wall.AddDate(0, 0, -1).In(zone).ZoneBounds()
		if start.Day() == st.day {
			return start, nil
		}
		return wall, errSkipped
	case len(found) == 0:
		return wall, errSkipped
	case st.timed && !found[0].Equal(found[len(found)-1]):
		return wall, errRepeated
	}
	return found[0], nil
}
