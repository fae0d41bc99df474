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
	places   [1 << 12]uint16 // a hash table of counters, numbered from 1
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
	place := f.place(hash)
	if *place != 0 {
		c := &f.counters[*place-1]
		c.seen++
		c.weight++
		return c
	}
	if len(f.counters) == maxCounters {
		f.purge()
		return &counter{seen: 1}
	}
	*place = uint16(len(f.counters) + 1)
	f.counters = slices.Grow(f.counters, 1)[:len(f.counters)+1]
	c := &f.counters[len(f.counters)-1]
	sample := append(c.sample[:0], text[:min(len(text), maxSample)]...)
	*c = counter{hash: hash, sample: sample, cut: len(text) > maxSample, seen: 1, weight: 1}
	return c
}

// place returns the entry of the hash table that holds a hash, or is free for it.
func (f *frequent) place(hash uint64) *uint16 {
	for i := hash; ; i++ {
		if p := &f.places[i%uint64(len(f.places))]; *p == 0 || f.counters[*p-1].hash == hash {
			return p
		}
	}
}

func (f *frequent) purge() {
	f.purges++
	clear(f.places[:])
	kept := 0
	for i := range f.counters {
		if f.counters[i].weight--; f.counters[i].weight > 0 {
			f.counters[kept], f.counters[i] = f.counters[i], f.counters[kept] // a freed sample is used again
			*f.place(f.counters[kept].hash) = uint16(kept + 1)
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
