package etl

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"maps"
	"slices"

	"github.com/waybill/waybill/internal/dataset"
)

// appendTexts spells texts for hashing, so that no two lists give the same bytes.
func appendTexts(dst []byte, texts ...string) []byte {
	for _, text := range texts {
		dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
	}
	return dst
}

func hashTexts(h hash.Hash, texts ...string) { h.Write(appendTexts(nil, texts...)) }

func hashOutcomes(h hash.Hash, e dataset.Entity, rows []dataset.Row) {
	var buf []byte
	for _, r := range rows {
		buf = appendTexts(binary.AppendVarint(buf, r.Seq-e.First), r.Outcome, r.Reason)
	}
	h.Write(buf)
}

// digestOf returns a short digest that tells lists of texts apart.
func digestOf(texts ...string) string { return shorten(sha256.Sum256(appendTexts(nil, texts...))) }

// shorten keeps 128 bits, which is ample to notice a change.
func shorten(sum [sha256.Size]byte) string {
	var text [32]byte
	hex.Encode(text[:], sum[:16])
	return string(text[:])
}

func sumNames(names []string) [sha256.Size]byte { return sha256.Sum256(appendTexts(nil, names...)) }

// recordDigest covers all that a target gets of a record: the body of its
// encoding, its fields' names and its files. It uses the room after body.
func recordDigest(body []byte, namesSum [sha256.Size]byte, files []File) string {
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
	return shorten(sha256.Sum256(body))
}
