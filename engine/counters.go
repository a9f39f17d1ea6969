package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/policy"
)

const (
	limitPrefix  = "limits." // of the keys that [Status] shows as limits
	mostCounters = 50
)

// A Counter is a sliding window that a user's own rule charges. All agents whose actions name its key share it.
type Counter struct {
	Key    string  `json:"key"`
	Agent  string  `json:"agent"`  // that was charged last
	Window float64 `json:"window"` // seconds
	Max    float64 `json:"max,omitempty"`
	Used   float64 `json:"used"`
}

// Counters returns the 50 that were charged last, by key. A rule names a counter only when it sees an action, so the
// action that was last charged to each is put to the current bundle, whose window and max are returned. A counter that
// the bundle no longer names is left out, and so is one whose last action was pruned.
func (e *Engine) Counters(ctx context.Context) (all []Counter, err error) {
	var charges []store.Charge
	if err := e.db.Read(ctx, func(t *store.Tx) error {
		charges = t.LastCharges(limitPrefix, mostCounters)
		return nil
	}); err != nil {
		return nil, err
	}
	for _, charge := range charges {
		var r store.DecisionRecord
		if err := e.db.Read(ctx, func(t *store.Tx) error {
			t.Payload(store.TypeDecision, charge.Decision, &r)
			return nil
		}); err != nil {
			return nil, err
		}
		counters := e.countersOf(ctx, r)
		i := slices.IndexFunc(counters, func(c store.Counter) bool { return c.Key == charge.Counter })
		if i < 0 {
			continue
		}
		c := Counter{Key: charge.Counter, Agent: r.Decision.Agent, Window: counters[i].Window}
		if counters[i].Max != nil {
			c.Max = *counters[i].Max
		}
		if err := e.db.Read(ctx, func(t *store.Tx) error {
			c.Used = t.Usage(counters[i]).Used
			return nil
		}); err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b Counter) int { return cmp.Compare(a.Key, b.Key) })
	return all, nil
}

// countersOf returns what the current bundle would charge a recorded action to. If the bundle fails on that action,
// what it was charged to stands in.
func (e *Engine) countersOf(ctx context.Context, r store.DecisionRecord) []store.Counter {
	var input map[string]json.RawMessage
	if r.Decision.Bundle == e.bundle.Digest() || json.Unmarshal(r.Input, &input) != nil {
		return r.Charges
	}
	ctx, cancel := context.WithTimeout(ctx, scanDeadline)
	defer cancel()
	eval, err := scan(ctx, e.bundle.Begin(), input["action"], input["effect"])
	for _, field := range []string{"now", "agent", "approval", "facts"} {
		err = cmp.Or(err, eval.Set(field, input[field]))
	}
	var n needs
	if err != nil || eval.Ask(ctx, policy.Needs, &n) != nil {
		return r.Charges
	}
	return n.Counters
}
