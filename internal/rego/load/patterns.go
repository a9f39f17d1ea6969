package load

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/writ-engine/writ/internal/lazyregexp"
	folding "github.com/writ-engine/writ/internal/text"
)

// foldPatterns folds the forbidden patterns of the settings as the engine folds the texts that they run on. Rego cannot
// do that, and Falcon™ would otherwise never match its own folded form.
func foldPatterns(settings any) {
	patterns := field(settings, "patterns")
	rewrite(field(patterns, "keywords"), foldWord)
	rewrite(field(patterns, "words"), foldWord)
	rewrite(field(patterns, "mentions"), foldWord)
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

// regexPart finds an escape, a class, or a character beyond ASCII with its accents and any repetition after it.
var regexPart = lazyregexp.New(`\\.|(\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\])|` +
	`((?:[[:alpha:]]\pM|[[:^ascii:]])[\pM\x{FF9E}\x{FF9F}\x{1160}-\x{11FF}]*)([?*+{]?)`)

// foldRegex works on the regex as it is written, since the rules give its spaces and its .* a meaning of their own.
func foldRegex(pattern string) string {
	return regexPart.ReplaceAllStringFunc(pattern, func(part string) string {
		groups := regexPart.FindStringSubmatch(part)
		class, character, repetition := groups[1], groups[2], groups[3]
		switch folded := foldWord(character); {
		case class != "":
			return foldClass(class)
		case folded == character:
			return part
		case repetition != "":
			return "(?:" + regexp.QuoteMeta(folded) + ")" + repetition
		default:
			return regexp.QuoteMeta(folded)
		}
	})
}

// foldClass lets a class also match what its characters are folded to. A wide range stands for a script, and stays.
func foldClass(class string) string {
	const widest = 256
	parsed, err := syntax.Parse(class, syntax.Perl)
	if err != nil || strings.HasPrefix(class, "[^") || !strings.ContainsFunc(class, beyondASCII) {
		return class
	}
	ranges := parsed.Rune
	if parsed.Op == syntax.OpLiteral {
		ranges = []rune{ranges[0], ranges[0]}
	}
	forms := []string{class}
	for ends := range slices.Chunk(ranges, 2) {
		for r := ends[0]; r <= ends[1] && ends[1]-ends[0] < widest; r++ {
			if folded := foldWord(string(r)); beyondASCII(r) && folded != "" && folded != string(r) {
				forms = append(forms, regexp.QuoteMeta(folded))
			}
		}
	}
	if len(forms) == 1 {
		return class
	}
	return "(?:" + strings.Join(forms, "|") + ")"
}

func beyondASCII(r rune) bool { return r > unicode.MaxASCII }

var asksForCapitals = lazyregexp.New(`\(\?[a-zU]*-[a-zU]*i[a-zU]*(\)(?:\\.|[^\\])*?|:(?:\\.|[^\\)])*?)[A-Z]`)

// checkTextRegex refuses a regex that no folded text can match as its author meant.
func checkTextRegex(pattern string) error {
	switch _, err := regexp.Compile(pattern); {
	case err != nil:
		return err
	case strings.ContainsAny(pattern, "\a\b"):
		return errors.New(`between double quotes YAML reads \b and \a as control characters: use single quotes`)
	case asksForCapitals.MatchString(pattern):
		return errors.New("patterns see text in lower case, so a capital after (?-i) never matches: take the flag out")
	}
	return nil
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
