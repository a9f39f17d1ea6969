package challenge

import (
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

var (
	// piece matches a hexadecimal prefix, digits, letters, a dash or slash that stands alone, or any other character.
	piece = lazyregexp.New(`\b0x|\d{1,3}(?:,\d{3})+\b(?:\.\d+)?|\d+(?:\.\d+)?|\B\.\d+|\pL+(?:0+\pL+)*| [-/] |\S`)

	// symbols holds the characters that can mean something. The others are "stray".
	symbols = map[string]kind{
		"+": "plus", "*": "times", "×": "times", "÷": "over", "−": "minus", "-": "dash", "/": "slash", "%": "percent",
		"(": "open", ")": "close", ",": "stop", ";": "stop", ":": "stop", "?": "stop", "=": "stop",
	}
)

// scan turns text into words, numbers and symbols.
func scan(text string) tokens {
	text = strings.ToLower(text)
	var pieces tokens
	for _, span := range piece.Compiled().FindAllStringIndex(text, -1) {
		raw := text[span[0]:span[1]]
		t := token{kind: "stray", text: strings.TrimSpace(raw)}
		// A dash or slash is noise unless it stands alone or touches a digit or a bracket.
		around := text[max(span[0]-1, 0):min(span[1]+1, len(text))]
		noise := (raw == "-" || raw == "/") && !strings.ContainsAny(around, "0123456789()")
		if k, ok := symbols[t.text]; ok && !noise {
			t.kind = k
		} else if unicode.IsLetter([]rune(raw)[0]) {
			t.kind, t.text = "letters", strings.ReplaceAll(raw, "0", "o")
		} else if n, ok := new(big.Rat).SetString(strings.ReplaceAll(raw, ",", "")); ok {
			t.kind, t.value = "number", n
		}
		pieces = append(pieces, t)
	}
	return repair(pieces)
}

// The costs of reading pieces as a word. One word is cheaper than two, so "an ten na" holds no number; two words are
// cheaper than a misspelling, so "for ten" is not fourteen.
const (
	wordCost     = 10
	misspeltCost = 25
	unknownCost  = 20 // and letterCost for each letter
	letterCost   = 4

	longestWord = 20 // in letters, without repeats
	mostPieces  = 60 // in one word, with repeats and stray symbols
)

// inWord holds the kinds of piece that a broken word can be made of.
var inWord = []kind{"letters", "stray", "dash", "slash", "open", "close"}

// A reading is the cheapest way to read the pieces from some point on.
type reading struct {
	first      token
	next, cost int
}

// repair joins pieces into the words of the cheapest reading. A word starts and ends where a piece does, so no word is
// ever found inside an unbroken one.
func repair(pieces tokens) (out tokens) {
	best := make([]reading, len(pieces)+1)
	for i, p := range slices.Backward(pieces) {
		best[i] = reading{p, i + 1, best[i+1].cost}
		if p.is("letters") {
			best[i] = readWord(pieces, i, best)
		}
	}
	for i := 0; i < len(pieces); i = best[i].next {
		out = append(out, best[i].first)
	}
	return out
}

// readWord tries every word that could start at piece i, given the best readings of all later pieces.
func readWord(pieces tokens, i int, best []reading) reading {
	unknown := collapse(pieces[i].text)
	r := reading{token{kind: "unknown", text: unknown}, i + 1, unknownCost + letterCost*len(unknown) + best[i+1].cost}
	key, letters, holdsOperator, holdsNumber := "", 0, false, false
	for j := i; j < i+mostPieces && len(key) < longestWord && pieces.at(j).is(inWord...); j++ {
		if !pieces[j].is("letters") {
			holdsOperator = holdsOperator || !pieces[j].is("stray")
			continue
		}
		key, letters = collapse(key+pieces[j].text), letters+len(pieces[j].text)
		word, ok := words().exact[key]
		holdsNumber = holdsNumber || word.is("number") || best[j].first.is("number")
		cost := wordCost + best[j+1].cost
		if !ok {
			word, ok = words().misspelt(key)
			cost = misspeltCost + best[j+1].cost
			if word.is("number") && holdsNumber { // "becom e seven" is no misspelt eleven, nor "nine t ugs" ninety
				word = token{kind: "hazard", text: key}
			}
		}
		switch {
		case !ok, word.is("number") && holdsOperator: // "twenty - three" is not 23
			continue
		case word.is(cues...) && len(key) <= 3 && letters < len(word.text): // "a d ult" does not add
			continue
		case word.is("number"): // "gains s even" holds a seven
			cost--
		}
		if cost <= r.cost {
			r = reading{word, j + 1, cost}
		}
	}
	return r
}
