package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/writ-engine/writ/engine/action"
)

// words are what a search looks for.
type words []word

type word struct {
	text  string   // in lower case
	parts []string // its letters and digits, which JSON does not escape
}

// newWords also splits at two underscores, since a tool's name is recorded apart from its server's.
func newWords(text string) (all words) {
	for w := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(text, "__", " "))) {
		all = append(all, word{w, strings.FieldsFunc(w, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})})
	}
	return all
}

// mayBeIn is a quick look at a decision's JSON, which spares parsing most of those that do not match.
func (all words) mayBeIn(payload string) bool {
	payload = strings.ToLower(payload)
	return !slices.ContainsFunc(all, func(w word) bool {
		return slices.ContainsFunc(w.parts, func(part string) bool { return !strings.Contains(payload, part) })
	})
}

// searched is the part of a decision's record that a search looks in.
type searched struct {
	Decision action.Decision
	Action   action.Action // of one that policy was not asked about
	Input    struct{ Action action.Action }
}

func (all words) areIn(r searched) bool {
	if len(all) == 0 {
		return true
	}
	var text strings.Builder
	d := r.Decision
	fmt.Fprintln(&text, d.Kind, d.Agent, d.Run)
	for _, reason := range slices.Concat(d.Reasons, d.Warnings) {
		fmt.Fprintln(&text, reason.Rule, reason.Message)
	}
	params := json.NewDecoder(bytes.NewReader(slices.Concat(r.Action.Params, r.Input.Action.Params)))
	params.UseNumber()
	for token, err := params.Token(); err == nil; token, err = params.Token() {
		if _, isBracket := token.(json.Delim); !isBracket {
			fmt.Fprintln(&text, token)
		}
	}
	lower := strings.ToLower(text.String())
	return !slices.ContainsFunc(all, func(w word) bool { return !strings.Contains(lower, w.text) && !w.names(d.ID) })
}

// names reports whether the word is an id or its start. Ids are random, so a short word is in many by chance.
func (w word) names(id string) bool { return len(w.text) >= 8 && strings.HasPrefix(id, w.text) }
