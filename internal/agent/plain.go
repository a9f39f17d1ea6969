package agent

import (
	"strings"
	"unicode"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A draft that holds the word anywhere is in two minds, and then nobody is written to.
var noReply = lazyregexp.New(`NO\\?_REPLY|(?i)^[^\pL\pN]*no[ _-]reply[^\pL\pN]*$`)

// Declines reports whether a model chose to say nothing.
func Declines(draft string) bool { return noReply.MatchString(draft) }

var markup = []struct {
	pattern *lazyregexp.Regexp
	with    string
}{
	{lazyregexp.New("(?m)^[ \t]*```[\\w+-]*[ \t]*$\n?"), ""},
	{lazyregexp.New(`(?i)\A[\s*#]*subject:.*\n`), ""},
	{lazyregexp.New(`(?i)<br ?/?>|</p>`), "\n"},
	{lazyregexp.New(`(?i)</?(?:p|b|i|em|strong|code|html|body)>`), ""},
	{lazyregexp.New(`(?m)^#{1,6}[ \t]+`), ""},
	{lazyregexp.New(`(?m)^([ \t]*)\*[ \t]+`), "$1- "},
	{lazyregexp.New(`!?\[([^\[\]\n]*)\]\(([^()\s]+)\)`), "$1 ($2)"},
	{lazyregexp.New(`\*\*([^*\s](?:[^*\n]*[^*\s])?)\*\*`), "$1"},
	// Emphasis starts a word. \b knows only ASCII, and would also find some inside a link or a Cyrillic file name.
	{lazyregexp.New(`(^|[\s("])\*([^*\s](?:[^*\n]*[^*\s])?)\*\B`), "$1$2"},
	{lazyregexp.New(`(^|[\s("])__?([^_\s](?:[^_\n]*[^_\s])?)__?\b`), "$1$2"},
	{lazyregexp.New("`+([^`\n]+)`+"), "$1"},
	{lazyregexp.New(`(?m)[ \t]+$`), ""},
	{lazyregexp.New(`\n{3,}`), "\n\n"},
}

// PlainText strips the Markdown that models add, and the characters that a reader would not see.
func PlainText(draft string) string {
	text := strings.Map(func(r rune) rune {
		const joiners = "\u200c\u200d" // Persian, Indic scripts and emoji need them
		if unicode.In(r, unicode.Cc, unicode.Cf) && !strings.ContainsRune("\n\t"+joiners, r) {
			return -1
		}
		return r
	}, draft)
	for _, m := range markup {
		text = m.pattern.ReplaceAllString(text, m.with)
	}
	return strings.TrimSpace(text)
}
