package hook

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/writ-engine/writ/engine/action"
)

// shortReasons fits reasons into so many bytes. Each rule is named once, and the shorter messages stay whole.
func shortReasons(reasons []action.Reason, most int) string {
	var rules []string
	messages := map[string][]string{}
	for _, r := range reasons {
		if messages[r.Rule] == nil {
			rules = append(rules, r.Rule)
		}
		messages[r.Rule] = append(messages[r.Rule], plain(r.Message))
	}
	for each := most; ; each -= 8 {
		parts := make([]string, len(rules))
		for i, rule := range rules {
			parts[i] = fmt.Sprintf("%s (%s)", shorten(strings.Join(messages[rule], "; "), each), plain(rule))
		}
		if text := strings.Join(parts, ". "); len(text) <= most || each <= 8 {
			return shorten(text, most)
		}
	}
}

var hangulFillers = []rune{0x115f, 0x1160, 0x3164, 0xffa0} // letters that show nothing

func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || slices.Contains(hangulFillers, r) {
			return '?'
		}
		return r
	}, text)
}

func shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes-len("...")], "") + "..."
}
