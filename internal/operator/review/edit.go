package review

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// Denies reports whether policy refuses a person's version for good, and does not merely redact, hold or delay it.
func Denies(d action.Decision) bool {
	return d.Repeat || d.Verdict == action.Deny && d.RetryAt.IsZero()
}

// Wait says how long an accepted version has to wait, and whether the approval lasts that long.
func (c Card) Wait(d action.Decision, when func(time.Time) string) string {
	wait := "Your version is approved, and has to wait until " + when(d.RetryAt) + "."
	if !c.ExpiresAt.After(d.RetryAt) {
		wait += " The approval expires before that, so as policy stands it will not be carried out."
	}
	return wait
}

// Amend changes an edit to match what policy said of it: its texts as they were redacted, and the rules that hold it.
// The person must be shown both before it is offered again.
func Amend(edit *engine.Edit, d action.Decision) {
	for _, reason := range d.Reasons {
		if !slices.Contains(edit.Rules, reason.Rule) {
			edit.Rules = append(edit.Rules, reason.Rule)
		}
	}
	for path, text := range edit.Texts {
		edit.Texts[path] = Text{Path: path, Text: text}.In(d.Action).Text
	}
}

// In returns the text as another version of its action has it, if there is one. No path of a text that can be edited
// has an index or an escape.
func (t Text) In(a *action.Action) Text {
	if a == nil {
		return t
	}
	value := a.Params
	for _, name := range strings.Split(t.Path, "/")[1:] {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object)
		value = object[name]
	}
	_ = json.Unmarshal(value, &t.Text) // one that is absent stays
	return t
}
