package review

import (
	"fmt"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

// RememberFor is how long an approval is remembered, unless a person says otherwise.
const RememberFor = time.Hour

// Offer returns what remembering the hold's approval would cover. It is empty unless a person can choose that now.
func (c Card) Offer() []ledger.Cover {
	if c.State != "pending" && c.State != ledger.Asked || c.InForce {
		return nil
	}
	covers, _ := c.Covers() // there are none with an error
	return covers
}

// Cover says in one line which question is answered. The call and the destination are others' text, so they are quoted.
func Cover(c ledger.Cover) string {
	if c.Destination == "" {
		return fmt.Sprintf("%s, for %q", c.Rule, c.Call)
	}
	return fmt.Sprintf("%s, for %q to %q", c.Rule, c.Call, c.Destination)
}

// Whose says whose calls a remembered approval covers.
func Whose(agent, run string) string {
	text := fmt.Sprintf("%s in the run %q", agent, run)
	if run == action.StandingRun {
		text += ", which all its tasks share"
	}
	return text
}

// Covered says which remembered approvals spared a decision its question. It is empty if none did.
func Covered(e ledger.Entry, when func(time.Time) string) string {
	parts := make([]string, len(e.CoveredBy))
	for i, r := range e.CoveredBy {
		parts[i] = fmt.Sprintf("covered by %s's remembered approval %s, %s", r.By, r.ID, Term(r, when))
	}
	return strings.Join(parts, "; ")
}

// Term says until when an approval was given, and who revoked it.
func Term(r ledger.Remembered, when func(time.Time) string) string {
	text := "given until " + when(r.Until)
	if end := r.Revoked; end != nil {
		text += fmt.Sprintf(" and revoked by %s at %s", end.By, when(end.At))
		if end.Note != "" {
			text += fmt.Sprintf(": %q", end.Note)
		}
	}
	return text
}
