package review

import (
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// ChangedBy reports whether what came back from a form or an editor differs from what was put there.
func (t Text) ChangedBy(typed string) bool { return t.tidy(typed) != Editable(t.Text) }

// Retyped returns a person's version of the text. They edited its [Editable] form, which has no carriage returns or
// invisible characters, so their changes are applied to the original, and every byte that they did not touch stays.
// Only prose loses its invisible characters: it will count as that person's own words, which need no judge.
func (t Text) Retyped(typed string) string {
	original := t.Text
	if t.Prose {
		lines := strings.Split(original, "\r\n")
		for i, line := range lines {
			lines[i] = Editable(line)
		}
		original = strings.Join(lines, "\r\n")
	}
	var result strings.Builder
	rest := original
	for _, change := range diffmatchpatch.New().DiffMain(Editable(original), t.tidy(typed), false) {
		hidden, visible, after := cutVisible(rest, utf8.RuneCountInString(change.Text))
		switch change.Type {
		case diffmatchpatch.DiffEqual:
			result.WriteString(hidden + visible)
			rest = after
		case diffmatchpatch.DiffDelete:
			result.WriteString(hidden)
			rest = after
		case diffmatchpatch.DiffInsert:
			result.WriteString(hidden + strings.ReplaceAll(change.Text, "\n", lineEnd(original, len(original)-len(rest))))
			rest = rest[len(hidden):]
		}
	}
	return result.String() + rest
}

// WithEnding returns what was typed with the line ends that the text has at its end, and no others.
func (t Text) WithEnding(typed string) string {
	shown := Editable(t.Text)
	return strings.TrimRight(Typed(typed), "\n") + shown[len(strings.TrimRight(shown, "\n")):]
}

// tidy ignores a stray line end after a URL or prose. After the body of a request, a line end is data.
func (t Text) tidy(typed string) string {
	if t.Prose || t.Path == "/url" {
		return t.WithEnding(typed)
	}
	return Typed(typed)
}

// cutVisible cuts a text in three: what an editor hides at its start, the stretch that an editor shows as its first n
// characters, and the rest. It keeps a CRLF together.
func cutVisible(text string, n int) (hidden, visible, rest string) {
	if n == 0 {
		return "", "", text
	}
	start := len(text)
	for i, r := range text {
		if start == len(text) && (editable(r) || strings.HasPrefix(text[i:], "\r\n")) {
			start = i
		}
		if editable(r) {
			n--
		}
		if n == 0 {
			end := i + utf8.RuneLen(r)
			return text[:start], text[start:end], text[end:]
		}
	}
	return text[:start], text[start:], ""
}

// lineEnd returns the line end in use at an offset: the next one, or else the last.
func lineEnd(text string, offset int) string {
	end := strings.LastIndexByte(text, '\n')
	if next := strings.IndexByte(text[offset:], '\n'); next >= 0 {
		end = offset + next
	}
	if end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
