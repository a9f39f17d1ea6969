package mail

import (
	"errors"
	"strings"
)

var errUnbalanced = errors.New("an unbalanced comment or quotation")

// tokenize splits a structured header into words and the given separators, and drops its comments. A quoted string
// stays inside its word, quotes included, so what a sender wrote there can never pass for a separator or a word.
// With an error it returns the tokens before the fault.
func tokenize(value, separators string) ([]string, error) {
	var tokens []string
	start, comments, quoted := 0, 0, false
	endWord := func(i int) {
		if start < i {
			tokens = append(tokens, value[start:i])
		}
		start = i + 1
	}
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\' && (quoted || comments > 0):
			i++
		case quoted:
			quoted = c != '"'
		case c == '(':
			comments++
			if comments == 1 {
				endWord(i)
			}
		case c == ')':
			comments--
			if comments < 0 {
				return tokens, errUnbalanced
			}
			start = i + 1
		case comments > 0:
		case c == '"':
			quoted = true
		case c == ' ' || c == '\t':
			endWord(i)
		case strings.IndexByte(separators, c) >= 0:
			endWord(i)
			tokens = append(tokens, value[i:i+1])
		}
	}
	if quoted || comments > 0 {
		return tokens, errUnbalanced
	}
	endWord(len(value))
	return tokens, nil
}

// lower lowers ASCII letters only. Unicode's rules turn the Kelvin sign into a k, and so a stranger into a friend.
func lower(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}
