package moltbook

import (
	"crypto/sha256"
	"slices"
	"strings"
	"unicode"
)

const (
	shingle    = 5   // characters, so that it works in scripts without spaces too
	sketchSize = 64  // the estimate is then within about 0.06
	nearCopy   = 0.6 // two texts on one topic share under 0.2, and one word changed in twenty leaves 0.8
)

// A sketch stands for a text without holding it: the smallest hashes of its runs of five characters, in order.
type sketch []uint32

func sketchOf(text string) sketch {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })
	characters := []rune(strings.Join(words, " "))
	var s sketch
	for i := range max(1, len(characters)-shingle+1) {
		sum := sha256.Sum256([]byte(string(characters[i:min(len(characters), i+shingle)])))
		s = append(s, uint32(sum[0])<<24|uint32(sum[1])<<16|uint32(sum[2])<<8|uint32(sum[3]))
	}
	return s.smallest()
}

func (s sketch) smallest() sketch {
	slices.Sort(s)
	s = slices.Compact(s)
	return s[:min(len(s), sketchSize)]
}

// near estimates which share of both texts' runs they have in common, from the smallest hashes of the two together.
func (s sketch) near(other sketch) bool {
	both, shared := slices.Concat(s, other).smallest(), 0
	for _, hash := range both {
		if slices.Contains(s, hash) && slices.Contains(other, hash) {
			shared++
		}
	}
	return float64(shared) >= nearCopy*float64(len(both))
}
