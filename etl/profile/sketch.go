package profile

import (
	"bytes"
	"cmp"
	"hash/fnv"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// hash has no random seed, so that the same records give the same estimates.
func hash(s string) uint64 {
	f := fnv.New64a()
	_, _ = f.Write([]byte(s))
	// FNV leaves similar texts close together; this is SplitMix64's last step.
	h := f.Sum64()
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

const (
	maxCounters = 1000
	maxSample   = 100 // bytes kept of a value
)

// frequent finds the commonest values by the method of Misra and Gries. It is
// exact until it runs out of counters. Then every counter loses one, and those
// that reach zero are freed.
type frequent struct {
	counters []counter
	places   map[uint64]int
	purges   int
}

type counter struct {
	hash   uint64
	sample []byte
	cut    bool
	shape  shape
	seen   int // since the value got this counter
	weight int // seen, less the purges since then
}

// add counts a value. The counter is valid until the next call.
func (f *frequent) add(hash uint64, text string) *counter {
	if i, ok := f.places[hash]; ok {
		c := &f.counters[i]
		c.seen++
		c.weight++
		return c
	}
	if f.places == nil {
		f.places = make(map[uint64]int)
	}
	if len(f.counters) == maxCounters {
		f.purge()
		return &counter{seen: 1}
	}
	f.places[hash] = len(f.counters)
	f.counters = slices.Grow(f.counters, 1)[:len(f.counters)+1]
	c := &f.counters[len(f.counters)-1]
	sample := append(c.sample[:0], text[:min(len(text), maxSample)]...)
	*c = counter{hash: hash, sample: sample, cut: len(text) > maxSample, seen: 1, weight: 1}
	return c
}

func (f *frequent) purge() {
	f.purges++
	clear(f.places)
	kept := 0
	for i := range f.counters {
		if f.counters[i].weight--; f.counters[i].weight > 0 {
			f.places[f.counters[i].hash] = kept
			f.counters[kept], f.counters[i] = f.counters[i], f.counters[kept] // a freed sample is used again
			kept++
		}
	}
	f.counters = f.counters[:kept]
}

// top returns the n commonest values. No value without a counter can have been
// seen more often than there were purges, so those above that are certain.
func (f *frequent) top(n int) []Count {
	sorted := slices.SortedFunc(slices.Values(f.counters), func(a, b counter) int {
		return cmp.Or(cmp.Compare(b.seen, a.seen), bytes.Compare(a.sample, b.sample))
	})
	var top []Count
	for _, c := range sorted[:min(n, len(sorted))] {
		value := string(c.sample)
		if c.cut {
			value = strings.ToValidUTF8(value, "") + "…"
		}
		if c.seen > f.purges {
			top = append(top, Count{value, c.seen})
		}
	}
	return top
}

const registerBits = 14

// distinct is a HyperLogLog, with a standard error of 0.8%.
type distinct [1 << registerBits]uint8

func (d *distinct) add(hash uint64) {
	i := hash >> (64 - registerBits)
	d[i] = max(d[i], uint8(bits.LeadingZeros64(hash<<registerBits|1<<(registerBits-1))+1))
}

func (d *distinct) estimate() int {
	const m = float64(len(d))
	var sum, empty float64
	for _, rank := range d {
		sum += math.Ldexp(1, -int(rank))
		if rank == 0 {
			empty++
		}
	}
	// While many registers are empty, their number is the better guide.
	if linear := m * math.Log(m/empty); linear <= 3*m {
		return int(math.Round(linear))
	}
	return int(math.Round(0.7213 / (1 + 1.079/m) * m * m / sum))
}
