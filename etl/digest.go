package etl

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"maps"
	"slices"
)

// appendTexts spells texts for hashing, so that no two lists give the same bytes.
func appendTexts(dst []byte, texts ...string) []byte {
	for _, text := range texts {
		dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
	}
	return dst
}

func hashTexts(h hash.Hash, texts ...string) { h.Write(appendTexts(nil, texts...)) }

// digestOf returns a short digest that tells lists of texts apart.
func digestOf(texts ...string) string { return shorten(sha256.Sum256(appendTexts(nil, texts...))) }

// shorten keeps 128 bits, which is ample to notice a change.
func shorten(sum [sha256.Size]byte) string {
	var text [32]byte
	hex.Encode(text[:], sum[:16])
	return string(text[:])
}

func sumNames(names []string) [sha256.Size]byte { return sha256.Sum256(appendTexts(nil, names...)) }

// recordSum hashes all that a target gets of a record: the body of its
// encoding, its fields' names and its files. It appends to body.
func recordSum(body []byte, namesSum [sha256.Size]byte, files []File) [sha256.Size]byte {
	body = append(body, namesSum[:]...)
	for _, f := range files {
		body = appendTexts(body, f.Key, f.MediaType, string(f.Data))
		if c := f.Content; c != nil {
			body = appendTexts(body, c.Store, c.Key, c.Version)
		}
		for _, key := range slices.Sorted(maps.Keys(f.Metadata)) {
			body = appendTexts(body, key, f.Metadata[key])
		}
	}
	return sha256.Sum256(body)
}
