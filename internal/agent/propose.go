package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// Do submits an action and reports whether it was done, with its result decoded unless result is nil.
func Do(ctx context.Context, as *engine.Agent, a action.Action, result any) (action.Decision, bool) {
	d := Submit(ctx, as, a, Waiting{})
	if d.Outcome == action.Done && result != nil {
		if err := json.Unmarshal(d.Result, result); err != nil {
			d.Outcome, d.Permanent, d.Error = action.Failed, true, "its result cannot be read: "+err.Error()
		}
	}
	return d, d.Outcome == action.Done
}

// Waiting is the hold, if any, for which an action waits. It is a stored format.
type Waiting struct {
	Hold      string    `json:"hold,omitempty"`
	HoldUntil time.Time `json:"hold_until,omitzero"`
}

// Submit proposes a keyed action, or resumes its hold, until its outcome is more than started. Another runner may be
// carrying it out, or may have died doing so, and then its lease has yet to lapse.
func Submit(ctx context.Context, as *engine.Agent, a action.Action, w Waiting) (d action.Decision) {
	for ; ; Sleep(ctx, 200*time.Millisecond) {
		if d = Try(ctx, as, a, w); d.Outcome != action.Started {
			return d
		}
	}
}

// Try is [Submit] without the wait.
func Try(ctx context.Context, as *engine.Agent, a action.Action, w Waiting) (d action.Decision) {
	if w.Hold != "" {
		d = as.Resume(ctx, w.Hold)
	}
	// A hold that ended early was withdrawn, and the same bytes will learn what for.
	if w.Hold == "" || d.Because(action.RuleHoldEnded) && d.At.Before(w.HoldUntil) {
		d = as.Submit(ctx, a)
	}
	return d
}

// Sleep waits, or returns early when the context ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Broken reports whether an action was put off by a failure, and not by policy or an operator.
func Broken(d action.Decision) bool {
	return (d.Outcome == action.Failed && !d.Permanent) ||
		d.Because(action.RuleClock, action.RulePolicy, action.RuleLedger)
}
