package challenge

import (
	_ "embed"
	"math/big"
	"slices"
	"strings"
	"sync"
)

// A kind is what a word means to the rules. The kinds and their words are listed in words.txt; punctuation has the
// kinds in symbols, and a word that is not listed is "unknown".
type kind string

// A token is a word, a number or a symbol.
type token struct {
	kind  kind
	text  string   // the proper spelling
	value *big.Rat // of a number; shared, so never modified
	unit  kind     // of a number in a story: what it measures or counts, if it says
}

func (t token) is(kinds ...kind) bool { return slices.Contains(kinds, t.kind) }

func (t token) isUnit() bool {
	return t.is("force", "length", "time", "mass", "speed", "measure", "percent")
}

func (t token) equals(n int64) bool { return t.value != nil && t.value.Cmp(big.NewRat(n, 1)) == 0 }

// tokens is a text, or a stretch of one.
type tokens []token

// at returns the token at i, or the zero token beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) index(kinds ...kind) int {
	return slices.IndexFunc(ts, func(t token) bool { return t.is(kinds...) })
}

func (ts tokens) has(kinds ...kind) bool { return ts.index(kinds...) >= 0 }

func (ts tokens) says(texts ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return slices.Contains(texts, t.text) })
}

func (ts tokens) last() token { return ts.at(len(ts) - 1) }

func (ts tokens) without(kinds ...kind) tokens {
	return slices.DeleteFunc(slices.Clone(ts), func(t token) bool { return t.is(kinds...) })
}

//go:embed words.txt
var wordList string

// A vocabulary finds words by their spelling with repeated letters collapsed.
type vocabulary struct {
	exact  map[string]token
	sounds map[string]token    // units and the like, by their consonants
	long   map[byte][]spelling // words that are still recognised with one wrong letter, by their first
}

type spelling struct {
	key string
	token
}

var words = sync.OnceValue(func() vocabulary { return readVocabulary(wordList) })

func readVocabulary(list string) vocabulary {
	v := vocabulary{map[string]token{}, map[string]token{}, map[byte][]spelling{}}
	var numbers tokens
	for line := range strings.Lines(list) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		for _, word := range fields[1:] {
			spellings := strings.Split(word, "/")
			t := token{kind: kind(fields[0]), text: strings.ReplaceAll(spellings[0], "_", " ")}
			if t.is("number") {
				n := int64(len(numbers))
				t.value = big.NewRat(max(n, (n-18)*10), 1)
				numbers = append(numbers, t)
			}
			for _, s := range spellings {
				v.add(collapse(strings.ReplaceAll(s, "_", "")), t)
			}
		}
	}
	for _, tens := range numbers[20:] {
		for _, ones := range numbers[1:10] {
			v.exact[collapse(tens.text+ones.text)] = token{
				kind: "number", text: tens.text + " " + ones.text, value: apply(tens.value, '+', ones.value),
			}
		}
	}
	return v
}

func (v vocabulary) add(key string, t token) {
	v.exact[key] = t
	if sound := consonants(key); len(sound) >= 4 && t.is("force", "length", "ofSpeed", "actor") {
		v.sounds[sound] = t
	}
	if len(key) >= 7 && !strings.Contains(t.text, " ") && !t.is("other") || len(key) >= 5 && t.is("number") {
		v.long[key[0]] = append(v.long[key[0]], spelling{key, t})
	}
}

// misspelt finds the word that key is a misspelling of. If it could be either of two that differ in meaning, the word
// is a hazard.
func (v vocabulary) misspelt(key string) (t token, ok bool) {
	if len(key) < 5 {
		return token{}, false
	}
	for _, s := range v.long[key[0]] {
		if !oneEditApart(key, s.key) {
			continue
		}
		if ok && (t.kind != s.kind || t.value != s.value) {
			return token{kind: "hazard", text: key}, true
		}
		t, ok = s.token, true
	}
	if !ok {
		t, ok = v.sounds[consonants(key)]
	}
	return t, ok
}

// collapse writes each run of a letter once.
func collapse(s string) string { return string(slices.Compact([]rune(s))) }

// consonants keeps the first letter and the consonants after it, on which "newtons" and "nootuns" agree.
func consonants(s string) string {
	return s[:1] + strings.Map(func(r rune) rune {
		if strings.ContainsRune("aeiouwy", r) {
			return -1
		}
		return r
	}, s[1:])
}

// oneEditApart reports whether a letter added, dropped or replaced, or two neighbours swapped, turn a into b.
func oneEditApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) == 1
	}
	return a[1:] == b || a == b[1:] || a[1:] == b[1:] ||
		len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
}
