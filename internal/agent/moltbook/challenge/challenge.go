// Package challenge answers Moltbook's verification challenges: word problems under layers of obfuscation.
//
// It trusts neither the text nor the model. Text is matched against a fixed vocabulary and never evaluated, the
// arithmetic is exact, and an answer is always an optional minus sign, at most 30 digits, a point and two more digits,
// so nothing else can travel in it. The package does no I/O: asking the model and sending the answer are the caller's.
//
// Call [Solve] first. If it declines, show the model [Prompt], [Schema] and the output of [Clean], and pass the reply
// to [Compute]. If that fails too, [Guess] is better than silence.
//
// The rules run in this order: scan.go repairs the words, using the vocabulary in words.txt, and numbers.go joins the
// numbers. Plain arithmetic ends in arithmetic.go. For a story, story.go picks the numbers that count, and
// operation.go finds the operation from its cues, or implied.go from the units.
//
// The rules decline a text of over 1,000 characters, code, mathematics beyond the four operations, a division by zero,
// a number that may be damaged, cues that are missing or disagree, a result that is given in place of a change, units
// that need converting, a third number without a clear part, and a story with two fair readings. An answer is rounded
// half away from zero.
package challenge

import (
	"math/big"
	"strings"
	"unicode/utf8"
)

// maxLength is the length, in characters, of the longest text that is read at all.
const maxLength = 1000

// Solve answers by rules alone, with two decimals as in "43.00". It declines when the rules are unsure.
func Solve(text string) (answer string, sure bool) {
	value, sure := read(text)
	if !sure {
		return "", false
	}
	return format(value)
}

// Guess gives the rules' best reading even when they are unsure. It agrees with Solve wherever Solve answers.
func Guess(text string) (answer string, ok bool) {
	value, _ := read(text)
	return format(value)
}

// Clean returns text with the obfuscation undone as far as possible, for the model to read. The result is as untrusted
// as the text. It is empty for a text of over 1,000 characters.
func Clean(text string) string {
	if tooLong(text) {
		return ""
	}
	var out strings.Builder
	for _, t := range scan(text).without("stray", "filler") {
		if t.text == "," && strings.HasSuffix(out.String(), ",") { // a filler stood between
			continue
		}
		if out.Len() > 0 && (!t.is("stop") || t.text == "=") {
			out.WriteByte(' ')
		}
		out.WriteString(t.text)
	}
	return out.String()
}

func tooLong(text string) bool {
	return len(text) > maxLength*utf8.UTFMax || utf8.RuneCountInString(text) > maxLength
}

// read returns the best reading of text, which is nil if there is none.
func read(text string) (value *big.Rat, sure bool) {
	if tooLong(text) {
		return nil, false
	}
	all := scan(text).without("filler")
	if value, plain := arithmetic(joinNumbers(all)); plain {
		return value, true
	}
	// Outside a story about lobsters, a symbol among digits or an unknown word may be mathematics, or code.
	digits := strings.ContainsAny(text, "0123456789")
	foreign := all.has("unknown", "dash", "slash", "open") || all.has("stray") && digits
	lobsters := all.has("force", "length", "mass", "measure", "things", "ofForce", "ofSpeed") ||
		all.has("actor") && (!digits || !all.has("stray"))
	value, sure = readStory(joinNumbers(all.without("stray", "open", "close")))
	return value, sure && (lobsters || !foreign)
}
