package personal

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// These are no public suffixes, and are in the addresses of tests and of companies' own networks.
var privateDomains = []string{"example", "test", "invalid", "local", "internal", "corp", "lan"}

func addresses(s string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from := 0; ; {
			n := strings.IndexByte(s[from:], '@')
			if n < 0 {
				return
			}
			at := from + n
			start, end := localPart(s[:at], from), at+1+len(domain(s[at+1:]))
			if from = end; start == at || end == at+1 || isLogin(s, start, end) {
				from = at + 1
			} else if !yield(start, end) {
				return
			}
		}
	}
}

// localPart returns where the name at the end of s starts, and looks no further back than from.
func localPart(s string, from int) (start int) {
	for start = len(s); start > from && !afterEscape(s, start); {
		r, size := utf8.DecodeLastRuneInString(s[:start])
		if !inName(r) && !strings.ContainsRune("._+'", r) {
			break
		}
		start -= size
	}
	return len(s) - len(strings.TrimLeft(s[start:], ".'+-"))
}

// domain returns the domain that s begins with, if it does.
func domain(s string) string {
	if end := strings.IndexFunc(s, func(r rune) bool { return !inName(r) && r != '.' }); end >= 0 {
		s = s[:end]
	}
	// A sentence may go on with no space after its full stop.
	for s = s[:min(len(s), 253)]; strings.Contains(s, "."); s = s[:strings.LastIndexByte(s, '.')] {
		name := strings.TrimRight(s, "-")
		last := name[strings.LastIndexByte(name, '.')+1:]
		if _, public := publicsuffix.PublicSuffix("x." + last); (public || slices.Contains(privateDomains, last)) &&
			last != "" && name[0] != '.' {
			return name
		}
	}
	return ""
}

// Chinese and Japanese have no spaces, so their letters would take the whole sentence along.
func inName(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-'
	}
	return unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic)
}

// isLogin reports whether the address is that of a Git server, or stands where a URL has its user.
func isLogin(s string, start, end int) bool {
	return strings.HasPrefix(s[start:end], "git@") || strings.HasSuffix(s[:start], "://")
}
