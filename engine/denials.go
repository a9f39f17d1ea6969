package engine

import (
	"slices"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/internal/plainjson"
)

// A denial is charged to no limit, so an agent could fill the disk with them. A record of up to smallDenial bytes is
// always kept whole. Larger ones share a budget of so many bytes for each agent and hour.
const (
	smallDenial  = 4 << 10
	denialBudget = 4 << 20
	denialWindow = 3600 // seconds
)

// withinBudget returns the record to keep of a decision. Of a denial that does not fit the budget, that is the
// action's digest and size, and the first reason of each rule.
func withinBudget(t *store.Tx, r store.DecisionRecord, a action.Action) store.DecisionRecord {
	d := &r.Decision
	if d.Verdict != action.Deny {
		return r
	}
	whole, err := plainjson.Marshal(r)
	if err != nil || len(whole) <= smallDenial {
		return r
	}
	budget := store.Counter{Key: "engine.denials/" + d.Agent, Window: denialWindow, Amount: float64(len(whole))}
	if t.Usage(budget).Used+budget.Amount <= denialBudget {
		t.Charge(d.ID, budget)
		return r
	}
	r.Input, r.Action, d.Redacted = nil, nil, nil
	r.Omitted = &store.Unscanned{Digest: store.ActionDigest(a), Size: len(a.Params)}
	d.Reasons, d.Warnings = firstOfEachRule(d.Reasons), firstOfEachRule(d.Warnings)
	return r
}

func firstOfEachRule(reasons []action.Reason) (kept []action.Reason) {
	for _, reason := range reasons {
		if !slices.ContainsFunc(kept, func(k action.Reason) bool { return k.Rule == reason.Rule }) {
			reason.Message, reason.Hint = cut(reason.Message, 500), cut(reason.Hint, 500)
			kept = append(kept, reason)
		}
	}
	return kept
}
