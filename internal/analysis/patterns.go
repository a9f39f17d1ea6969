package analysis

import (
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	folding "github.com/writ-engine/writ/internal/text"
)

// foldPatterns folds the forbidden patterns of the settings as the engine folds the texts that they run on. Rego cannot
// do that, and Falcon™ would otherwise never match its own folded form.
func foldPatterns(settings any) {
	patterns := field(settings, "patterns")
	rewrite(field(patterns, "keywords"), foldWord)
	rewrite(field(patterns, "words"), foldWord)
	rewrite(field(patterns, "injections"), foldRegex)
	credentials, _ := field(patterns, "credentials").(map[string]any)
	for _, credential := range credentials {
		rewrite(field(credential, "anchors"), foldWord)
		if pattern, ok := field(credential, "pattern").(string); ok {
			credential.(map[string]any)["pattern"] = foldRegex(pattern)
		}
	}
}

func field(object any, name string) any {
	fields, _ := object.(map[string]any)
	return fields[name]
}

// rewrite leaves what is no list of strings to the schema.
func rewrite(list any, change func(string) string) {
	elements, _ := list.([]any)
	for i, element := range elements {
		if s, ok := element.(string); ok {
			elements[i] = change(s)
		}
	}
}

// foldWord keeps the author's capitals where they are all that differs, since messages quote the word.
func foldWord(word string) string {
	if folded := folding.Fold(word); folded != strings.ToLower(word) || !strings.EqualFold(folded, word) {
		return folded
	}
	return word
}

// beyondASCII finds the parts of a regex that cannot be its syntax, each with the letter that an accent belongs to.
var beyondASCII = regexp.MustCompile(`(?:[[:alpha:]]\pM|[[:^ascii:]])+`)

func foldRegex(pattern string) string {
	return beyondASCII.ReplaceAllStringFunc(pattern, func(s string) string { return regexp.QuoteMeta(foldWord(s)) })
}

// idleAnchors finds a credential that its pattern matches and its anchors would let pass.
func (s *settings) idleAnchors() (found []Finding) {
	credentials, _ := field(field(s.value, "patterns"), "credentials").(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		pattern, _ := field(credentials[name], "pattern").(string)
		anchors, _ := field(credentials[name], "anchors").([]any)
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil || len(anchors) == 0 { // the schema reports a faulty pattern
			continue
		}
		for _, sample := range samples(parsed) {
			sample = strings.ToLower(sample)
			if !slices.ContainsFunc(anchors, func(anchor any) bool { return strings.Contains(sample, fmt.Sprint(anchor)) }) {
				message := fmt.Sprintf("the pattern matches %.40q, which has none of these, so it would not be tried on that: "+
					"add an anchor, or remove them all", sample)
				found = append(found, s.at(message, "patterns", "credentials", name, "anchors"))
				break
			}
		}
	}
	return found
}

const maxSamples = 32

// samples returns short texts that a regex matches, one for each of its alternatives.
func samples(re *syntax.Regexp) (all []string) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{string(re.Rune)}
	case syntax.OpCharClass:
		if len(re.Rune) > 0 {
			all = []string{string(re.Rune[len(re.Rune)-1])}
		}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		all = []string{"x"}
	case syntax.OpCapture, syntax.OpPlus:
		all = samples(re.Sub[0])
	case syntax.OpRepeat:
		for _, once := range samples(re.Sub[0]) {
			all = append(all, strings.Repeat(once, re.Min))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			all = append(all, samples(sub)...)
		}
	case syntax.OpConcat:
		all = []string{""}
		for _, sub := range re.Sub {
			var longer []string
			for _, end := range samples(sub) {
				for _, start := range all {
					longer = append(longer, start+end)
				}
			}
			all = longer[:min(len(longer), maxSamples)]
		}
	default: // it may match nothing at all
		all = []string{""}
	}
	return all[:min(len(all), maxSamples)]
}
