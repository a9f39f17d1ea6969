package agent

import (
	"regexp"
	"strings"
	"unicode"
)

// A draft that holds the word anywhere is in two minds, and then nobody is written to.
var noReply = regexp.MustCompile(`NO\\?_REPLY|(?i)^[^\pL\pN]*no[ _-]reply[^\pL\pN]*$`)

// Declines reports whether a model chose to say nothing.
func Declines(draft string) bool { return noReply.MatchString(draft) }

var markup = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile("(?m)^[ \t]*```[\\w+-]*[ \t]*$\n?"), ""},
	{regexp.MustCompile(`(?i)\A[\s*#]*subject:.*\n`), ""},
	{regexp.MustCompile(`(?i)<br ?/?>|</p>`), "\n"},
	{regexp.MustCompile(`(?i)</?(?:p|b|i|em|strong|code|html|body)>`), ""},
	{regexp.MustCompile(`(?m)^#{1,6}[ \t]+`), ""},
	{regexp.MustCompile(`(?m)^([ \t]*)\*[ \t]+`), "$1- "},
	{regexp.MustCompile(`!?\[([^\[\]\n]*)\]\(([^()\s]+)\)`), "$1 ($2)"},
	{regexp.MustCompile(`\*\*([^*\s](?:[^*\n]*[^*\s])?)\*\*`), "$1"},
	// Emphasis starts a word. \b knows only ASCII, and would also find some inside a link or a Cyrillic file name.
	{regexp.MustCompile(`(^|[\s("])\*([^*\s](?:[^*\n]*[^*\s])?)\*\B`), "$1$2"},
	{regexp.MustCompile(`(^|[\s("])__?([^_\s](?:[^_\n]*[^_\s])?)__?\b`), "$1$2"},
	{regexp.MustCompile("`+([^`\n]+)`+"), "$1"},
	{regexp.MustCompile(`(?m)[ \t]+$`), ""},
	{regexp.MustCompile(`\n{3,}`), "\n\n"},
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
