// Package personal finds payment card numbers, IBANs and e-mail addresses in folded text, in linear time. It decides
// nothing: policy says what follows. Start with [In].
package personal

import (
	"iter"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/text"
)

// Each finder yields the start and the end of its matches, in order.
var finders = map[string]func(string) iter.Seq2[int, int]{"card": cards, "iban": ibans, "email": addresses}

// Kinds says which kinds of personal data a text has.
type Kinds struct {
	Card  bool `json:"card,omitempty"`
	IBAN  bool `json:"iban,omitempty"`
	Email bool `json:"email,omitempty"`
}

// Or returns the kinds that either has.
func (k Kinds) Or(other Kinds) Kinds {
	return Kinds{k.Card || other.Card, k.IBAN || other.IBAN, k.Email || other.Email}
}

// In returns the kinds of personal data in a folded text. It passes over what is one of the exceptions.
func In(folded string, exceptions []string) Kinds {
	has := func(matches iter.Seq2[int, int]) bool {
		for start, end := range matches {
			if !slices.Contains(exceptions, folded[start:end]) {
				return true
			}
		}
		return false
	}
	return Kinds{has(cards(folded)), has(ibans(folded)), has(addresses(folded))}
}

// Edit replaces one kind by a marker such as [CARD]. If there is no such kind, it replaces all of each text.
func Edit(kind string) text.Edit {
	find := finders[kind]
	if find == nil {
		find = func(s string) iter.Seq2[int, int] { return func(yield func(int, int) bool) { yield(0, len(s)) } }
	}
	return text.Edit{Find: find, With: "[" + strings.ToUpper(kind) + "]"}
}

// atWords tries length at the start of each word that has a digit at an offset. That returns how long the match there
// is, or 0.
func atWords(s string, offset int, length func(s string, at int) int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; at < len(s); at++ {
			if !digit(s, at+offset) || alphanumeric(s, at-1) && !afterEscape(s, at) {
				continue
			}
			if n := length(s, at); n > 0 {
				if !yield(at, at+n) {
					return
				}
				at += n
			}
		}
	}
}

// afterEscape reports whether \n, \r or \t stands before a place, as in JSON and in source code.
func afterEscape(s string, at int) bool { return is(s, at-2, `\`) && is(s, at-1, "nrt") }

// gap returns the sign between two groups of a number, if one stands at a place. Folding leaves these dashes.
func gap(s string, at int) string {
	for _, sign := range []string{" ", "-", ".", "+", "_", "\t", "\u2010", "\u2012", "\u2013", "&nbsp;", "&#160;"} {
		if at < len(s) && strings.HasPrefix(s[at:], sign) {
			return sign
		}
	}
	return ""
}

func is(s string, at int, set string) bool {
	return at >= 0 && at < len(s) && strings.IndexByte(set, s[at]) >= 0
}

func digit(s string, at int) bool { return at >= 0 && at < len(s) && s[at] >= '0' && s[at] <= '9' }

func letter(s string, at int) bool { return at >= 0 && at < len(s) && s[at] >= 'a' && s[at] <= 'z' }

func alphanumeric(s string, at int) bool { return digit(s, at) || letter(s, at) }
