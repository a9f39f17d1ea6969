package moltbook

import (
	"context"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

const (
	shortWait = 2 * time.Minute // a longer one ends the round
	maxWaits  = 3               // in a row; a denial that keeps moving its retry_at ends the round too
	margin    = 2 * time.Second // the platform counts from a request's arrival, and policy from its allow

	ruleAccount = "moltbook.account"
)

// A pause is the error that ends a round early.
type pause struct {
	action.Decision
	unclaimed *action.MoltbookAccount
}

func (p pause) Error() string {
	if p.unclaimed != nil {
		return "the account is not claimed"
	}
	return agent.Why(p.Decision)
}

func (p pause) broken() bool { return p.Outcome == action.Failed || agent.Broken(p.Decision) }

// end says when to try the next round, after so many pauses in a row.
func (p pause) end(now time.Time, pauses int) time.Time {
	switch {
	case p.RetryAt.After(now):
		return p.RetryAt.Add(margin)
	case p.Verdict == action.Deny && !p.broken(): // asking again costs nothing
		return now.Add(time.Minute)
	}
	return now.Add(max(time.Minute, agent.Backoff(pauses+3)))
}

// The actions with which the agent asks what stands in the way of any comment or post. They are decided and never
// submitted, and policy would deny them for their missing key alone.
var (
	anyComment = action.New(action.MoltbookComment, action.MoltbookCommentParams{PostID: "any", To: "-", Content: "-"}, "")
	anyPost    = action.New(action.MoltbookPost, action.MoltbookPostParams{Submolt: "any", Title: "-", Content: "-"}, "")
)

// These rules object to an action whatever its params are, and do not say for how long.
var generalRules = []string{
	action.RuleInvalid, action.RuleKind, action.RuleStopped, action.RuleClock, action.RulePolicy, action.RuleLedger,
	action.RuleAborted, "grants.none", "grants.agent", "grants.kind", "grants.add_on", "domains.origin",
}

// general reports whether a reason against a probe would stand against a real draft too. A bundle from before reasons
// named their limit gives no sign of one that never frees up, and each item then meets that limit by itself.
func general(reason action.Reason) bool {
	return !reason.RetryAt.IsZero() || reason.Limit != "" || slices.Contains(generalRules, reason.Rule)
}

// obstacles returns a denial with those of the action's reasons that have nothing to do with its params, if it has any.
func (r *round) obstacles(ctx context.Context, probe action.Action) (d action.Decision, blocked bool) {
	asked := r.as().Decide(ctx, probe)
	if asked.Because(ruleAccount) { // a round fixes that by asking the platform
		r.self = ""
	}
	d = action.Decision{Kind: asked.Kind, Verdict: action.Deny, At: asked.At}
	endless := false
	for _, reason := range asked.Reasons {
		if (reason.Rule == ruleAccount && !r.met) || !general(reason) {
			continue
		}
		d.Reasons, endless = append(d.Reasons, reason), endless || reason.RetryAt.IsZero()
		if reason.RetryAt.After(d.RetryAt) {
			d.RetryAt = reason.RetryAt
		}
	}
	if endless {
		d.RetryAt = time.Time{}
	}
	return d, len(d.Reasons) > 0
}

// timed reports whether a denial ends by itself at its retry_at. One that waits for a person, as a brake does, or for
// the account's claim, has a retry_at too, but that only says when to ask again.
func (r *round) timed(ctx context.Context, d action.Decision) bool {
	if !d.RetryAt.After(d.At) || d.Because(ruleAccount) {
		return false
	}
	status, err := r.as().Status(ctx)
	return err == nil && len(status.Brakes) == 0
}

// brief reports whether a round can sit a denial out.
func (r *round) brief(ctx context.Context, d action.Decision) bool {
	return d.RetryAt.Sub(d.At) <= shortWait && r.timed(ctx, d)
}

// goOn returns a pause if the comment quota is spent, a brake is on, or anything else keeps all comments back for long.
func (r *round) goOn(ctx context.Context) error {
	if d, blocked := r.obstacles(ctx, anyComment); blocked && !r.brief(ctx, d) {
		return pause{Decision: d}
	}
	return r.Interrupted(ctx)
}

// mayComment is goOn, and also sits out the gap between two comments. A single round does not, and gets false.
func (r *round) mayComment(ctx context.Context) (bool, error) {
	for waits := 0; ; waits++ {
		if err := r.Interrupted(ctx); err != nil {
			return false, err
		}
		switch d, blocked := r.obstacles(ctx, anyComment); {
		case blocked && (waits == maxWaits || !r.brief(ctx, d)):
			return false, pause{Decision: d}
		case !blocked || r.once:
			return !blocked, nil
		default:
			r.Sleep(ctx, d.RetryAt.Sub(d.At)+margin)
		}
	}
}
