package text

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// An Edit replaces what a pattern matches in folded text: its group named "match" if it has one, else the whole.
type Edit struct {
	Pattern *regexp.Regexp
	With    string

	Find func(folded string) iter.Seq2[int, int] // in place of a pattern: the start and end of each match
}

// The line ends let ^ and $ in a multi-line pattern find the ends of each string.
const separator = "\n\x00\n"

// A Batch is a list of strings folded into one text, with a line that holds a NUL between each two, so that one scan
// covers them all.
type Batch struct {
	Folded   string
	original []string
	starts   []int // where each string begins in Folded
}

// NewBatch folds the strings.
func NewBatch(original ...string) Batch {
	b := Batch{original: original, starts: make([]int, len(original))}
	size := 0
	for _, s := range original {
		size += len(s) + len(separator)
	}
	var folded strings.Builder
	folded.Grow(size)
	for i, s := range original {
		if i > 0 {
			folded.WriteString(separator)
		}
		b.starts[i] = folded.Len()
		writeFolded(&folded, s)
	}
	b.Folded = folded.String()
	return b
}

type span struct {
	start, end int
	with       string
}

// Replace returns the original strings with each match replaced and every other byte as it was. A match that runs
// over several strings is replaced in each.
func (b Batch) Replace(edits []Edit) []string {
	within := map[int][]span{}
	for _, s := range b.matches(edits) {
		i, exact := slices.BinarySearch(b.starts, s.start)
		if !exact {
			i--
		}
		for ; i < len(b.starts) && b.starts[i] < s.end; i++ {
			end := len(b.Folded)
			if i+1 < len(b.starts) {
				end = b.starts[i+1] - len(separator)
			}
			if from, to := max(s.start, b.starts[i]), min(s.end, end); from < to {
				within[i] = append(within[i], span{from - b.starts[i], to - b.starts[i], s.with})
			}
		}
	}
	out := slices.Clone(b.original)
	for i, spans := range within {
		out[i] = splice(out[i], spans)
	}
	return out
}

// matches returns the spans in order, with overlapping ones merged.
func (b Batch) matches(edits []Edit) []span {
	var spans []span
	for _, e := range edits {
		if e.Find != nil {
			for start, end := range e.Find(b.Folded) {
				spans = append(spans, span{start, end, e.With})
			}
			continue
		}
		// The search goes on from the end of the group, since what bounds one match may also bound the next.
		for at := 0; at < len(b.Folded); {
			m := e.Pattern.FindStringSubmatchIndex(b.Folded[at:])
			if m == nil {
				break
			}
			start, end := m[0], m[1]
			for i, name := range e.Pattern.SubexpNames() {
				if name == "match" && m[2*i] >= 0 {
					start, end = m[2*i], m[2*i+1]
				}
			}
			if start < end {
				spans = append(spans, span{at + start, at + end, e.With})
			}
			_, first := utf8.DecodeRuneInString(b.Folded[at:])
			at += max(end, first)
		}
	}
	slices.SortStableFunc(spans, func(x, y span) int { return cmp.Compare(x.start, y.start) })
	var merged []span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
			continue
		}
		merged = append(merged, s)
	}
	return merged
}

// splice replaces the parts of s that fold to the spans.
func splice(s string, spans []span) string {
	if !plain(s) {
		u, i, at := units{}.fold(s), 0, 0
		reach := func(offset int) int { // the index of the unit that holds this byte of the folded text
			for ; at+utf8.RuneLen(u[i].r) <= offset; i++ {
				at += utf8.RuneLen(u[i].r)
			}
			return i
		}
		for k, sp := range spans {
			spans[k].start, spans[k].end = u[reach(sp.start)].start, u[reach(sp.end-1)].end
		}
	}
	var b strings.Builder
	done := 0
	for _, sp := range spans {
		b.WriteString(s[done:max(done, sp.start)])
		b.WriteString(sp.with)
		done = sp.end
	}
	return b.String() + s[done:]
}
