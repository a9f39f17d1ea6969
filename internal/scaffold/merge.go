package scaffold

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// An edit replaces the ancestor's lines from up to to.
type edit struct {
	from, to int
	text     string
}

// merge makes the changes of both sides to their ancestor. It fails where they change the same lines in different
// ways. What both add at the end is all kept.
func merge(ancestor, mine, theirs string) (string, bool) {
	lines := slices.Collect(strings.Lines(ancestor))
	all := slices.Concat(edits(lines, theirs), edits(lines, mine))
	slices.SortStableFunc(all, func(a, b edit) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var merged strings.Builder
	last := edit{from: -1}
	for _, e := range slices.Compact(all) {
		if e.from < last.to || e.to == last.from && e.to < len(lines) {
			return "", false
		}
		merged.WriteString(strings.Join(lines[last.to:e.from], "") + e.text)
		last = e
	}
	return merged.String() + strings.Join(lines[last.to:], ""), true
}

func edits(ancestor []string, changed string) (all []edit) {
	lines := slices.Collect(strings.Lines(strings.TrimSuffix(changed, "\n") + "\n"))
	numbers := map[string]rune{} // the library compares characters, so each line becomes one
	encode := func(lines []string) (encoded []rune) {
		for _, line := range lines {
			if numbers[line] == 0 {
				numbers[line] = 0x10000 + rune(len(numbers)) //nolint:gosec // a bundle's files are far smaller
			}
			encoded = append(encoded, numbers[line])
		}
		return encoded
	}
	at := 0
	for _, d := range diffmatchpatch.New().DiffMainRunes(encode(ancestor), encode(lines), false) {
		n := utf8.RuneCountInString(d.Text)
		if d.Type != diffmatchpatch.DiffEqual && (len(all) == 0 || all[len(all)-1].to < at) {
			all = append(all, edit{from: at, to: at})
		}
		switch d.Type {
		case diffmatchpatch.DiffEqual:
			at, lines = at+n, lines[n:]
		case diffmatchpatch.DiffDelete:
			at += n
			all[len(all)-1].to = at
		case diffmatchpatch.DiffInsert:
			all[len(all)-1].text += strings.Join(lines[:n], "")
			lines = lines[n:]
		}
	}
	return all
}
