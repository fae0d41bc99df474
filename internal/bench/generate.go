package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

// A shape describes a generated table. Its IDs are in random order.
type shape struct {
	name          string
	rows, columns int
	// cell returns one of the many texts for a column, given a source of words.
	cell func(column int, rng *rand.Rand, words func(n int) string) string
}

var (
	plain = shape{"20 columns", 1_000_000, 20, func(column int, _ *rand.Rand, words func(int) string) string {
		return words(1 + column%4)
	}}
	otherShapes = []shape{
		{"20 columns", 1000, 20, plain.cell},
		{"150 columns, nine in ten empty", 300_000, 150, func(column int, rng *rand.Rand, words func(int) string) string {
			if column > 12 && rng.IntN(10) > 0 {
				return ""
			}
			return words(2)
		}},
		{"long texts with quotes, line breaks and accents", 60_000, 14, func(column int, rng *rand.Rand, words func(int) string) string {
			if column%4 != 1 {
				return words(2)
			}
			return fmt.Sprintf("%s, \"%s\"\nGröße 東京 %s", words(rng.IntN(150)+1), words(3), words(rng.IntN(150)+1))
		}},
	}
)

func (s shape) scaled(factor float64) shape {
	s.rows = max(int(float64(s.rows)*factor), 1)
	return s
}

func (s shape) write(path string) error {
	rng := rand.New(rand.NewPCG(uint64(s.columns), 9))
	vocabulary := make([]string, 6000)
	for i := range vocabulary {
		word := make([]byte, 3+rng.IntN(7))
		for j := range word {
			word[j] = byte('a' + rng.IntN(26))
		}
		if vocabulary[i] = string(word); i%6 == 0 {
			vocabulary[i] = []string{"abc", "def"}[rng.IntN(2)]
		}
	}
	words := func(n int) string {
		chosen := make([]string, n)
		for i := range chosen {
			chosen[i] = vocabulary[rng.IntN(len(vocabulary))]
		}
		return strings.Join(chosen, " ")
	}
	row, texts := []string{"id"}, make([][]string, s.columns)
	for c := 1; c < s.columns; c++ {
		row = append(row, "field"+strconv.Itoa(c))
		for range min(s.rows, 5000) {
			texts[c] = append(texts[c], s.cell(c, rng, words))
		}
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := csv.NewWriter(f)
	err = w.Write(row)
	for _, id := range rng.Perm(s.rows) {
		row[0] = strconv.Itoa(firstID + id)
		for c := 1; c < s.columns; c++ {
			row[c] = texts[c][rng.IntN(len(texts[c]))]
		}
		if err == nil {
			err = w.Write(row)
		}
	}
	w.Flush()
	return errors.Join(err, w.Error(), f.Sync(), f.Close())
}

const firstID = 7_000_000
