package review

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// The placeholder stands in an editor for a character that would be invisible there.
const placeholder = "\ufffd"

// Editable is the text as a form or an editor gets it: with plain line feeds, and without the [Unseen] characters,
// which an editor would obey and its user could not see. Prose loses them, since it will count as that person's own
// words. Elsewhere they may be data, so each is a placeholder, which the person can keep or delete.
func (t Text) Editable() string {
	shown, _ := t.characters()
	return shown
}

// HasPlaceholders reports whether the editable form stands for more than it shows.
func (t Text) HasPlaceholders() bool {
	return strings.Count(t.Editable(), placeholder) > strings.Count(t.Text, placeholder)
}

// characters returns the editable form, and for each of its characters the bytes that it stands for.
func (t Text) characters() (shown string, originals []string) {
	var form strings.Builder
	for rest := t.Text; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		character := string(r)
		switch {
		case strings.HasPrefix(rest, "\r\n"):
			character, size = "\n", 2
		case !Unseen(r) || r == '\u200c' || r == '\u200d': // Persian, Indic scripts and emoji need the two joiners
		case t.Prose:
			character = ""
		default:
			character = placeholder
		}
		if character != "" {
			form.WriteString(character)
			originals = append(originals, rest[:size])
		}
		rest = rest[size:]
	}
	return form.String(), originals
}

// ChangedBy reports whether what came back from a form or an editor differs from what was put there.
func (t Text) ChangedBy(typed string) bool { return t.tidy(typed) != t.Editable() }

// Retyped returns a person's version of the text. Each character of [Text.Editable] that they left alone becomes the
// bytes that it stood for.
func (t Text) Retyped(typed string) string {
	shown, originals := t.characters()
	var result strings.Builder
	at := 0
	for _, change := range diffmatchpatch.New().DiffMain(shown, t.tidy(typed), false) {
		end := at + utf8.RuneCountInString(change.Text)
		switch change.Type {
		case diffmatchpatch.DiffEqual:
			result.WriteString(strings.Join(originals[at:end], ""))
			at = end
		case diffmatchpatch.DiffDelete:
			at = end
		case diffmatchpatch.DiffInsert:
			result.WriteString(strings.ReplaceAll(change.Text, "\n", lineEnd(originals, at)))
		}
	}
	return result.String()
}

// WithEnding returns what was typed with the line ends that the text has at its end, and no others.
func (t Text) WithEnding(typed string) string {
	shown := t.Editable()
	return strings.TrimRight(Typed(typed), "\n") + shown[len(strings.TrimRight(shown, "\n")):]
}

// tidy ignores a stray line end after a URL or prose. After the body of a request, a line end is data.
func (t Text) tidy(typed string) string {
	if t.Prose || t.Path == "/url" {
		return t.WithEnding(typed)
	}
	return Typed(typed)
}

// lineEnd returns the line end in use at a position: the next one, or else the last.
func lineEnd(characters []string, at int) string {
	for _, c := range characters[at:] {
		if strings.HasSuffix(c, "\n") {
			return c
		}
	}
	for _, c := range slices.Backward(characters[:at]) {
		if strings.HasSuffix(c, "\n") {
			return c
		}
	}
	return "\n"
}
