package text

import (
	"regexp"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

const quoteMark = "[quoted text left out]"

var (
	markedQuote = lazyregexp.New(`(?m)^[ \t]*>.*(?:\n[ \t]*>.*)*`)
	// Outlook and forwards mark no lines. They begin with the earlier message's headers, in the sender's language.
	headedQuote = lazyregexp.New(`(?mi)^[ \t*]*(?:from|von|de|da|van|från|fra|od|от|差出人|发件人|寄件者|보낸 사람)` +
		`\pZ?[:：].*(?:\n+[ \t*]*\pL[\pL\pZ-]{0,20}[:：].*){2}(?s:.*)`)
	// The line before a quote has its author's name, which that author chose. It may be wrapped twice.
	attribution = lazyregexp.New(`(?m)^(?:.+\n){0,2}.*[:：]\s*` + regexp.QuoteMeta(quoteMark))
)

// Unquoted leaves out what mail programs quote. It is a guess: it misses what a person pastes or retells.
func Unquoted(text string) string {
	return markedQuote.ReplaceAllString(headedQuote.ReplaceAllString(text, quoteMark), quoteMark)
}

// OwnLinks returns the links that the writer of a mail put there, and none that it quotes.
func OwnLinks(text string) []string { return Links(attribution.ReplaceAllString(Unquoted(text), "")) }
