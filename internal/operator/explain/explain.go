// Package explain says why a recorded decision came out as it did, from the ledger alone. Start with [Decision].
package explain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/operator/review"
	"github.com/writ-engine/writ/internal/rego/inspect"
)

const timeout = time.Minute // tracing is many times slower than deciding

// An Explanation is a decision with its causes, and with what came of it.
type Explanation struct {
	action.Decision
	Rules []inspect.Cause  `json:"rules"`
	Usage []counterReading `json:"usage"`
	Hold  *ledger.Approval `json:"hold,omitempty"` // that it is, or that it spent

	Settled   *ledger.Settlement  `json:"settled,omitempty"`
	CoveredBy []ledger.Remembered `json:"covered_by,omitempty"`

	Entry ledger.Entry `json:"-"`
	Card  review.Card  `json:"-"` // of the hold
}

type counterReading struct {
	Key    string   `json:"key"`
	Window float64  `json:"window"`
	Amount float64  `json:"amount"`
	Max    *float64 `json:"max,omitempty"`
	Used   float64  `json:"used"`
}

// Decision explains an entry. With an error it still returns what the record itself says.
func Decision(ctx context.Context, l *ledger.Ledger, e ledger.Entry) (x Explanation, err error) {
	x = Explanation{
		Decision: e.Decision, Rules: []inspect.Cause{}, Usage: []counterReading{}, Settled: e.Settled, Entry: e,
		CoveredBy: e.CoveredBy,
	}
	x.Result = nil
	if e.Verdict == action.Hold || e.Approval != "" {
		if card, err := review.Load(ctx, l, cmp.Or(e.Approval, e.ID)); err == nil {
			if x.Card = card; card.State != ledger.Asked {
				x.Hold = &card.Approval
			}
		} else if !errors.Is(err, ledger.ErrNotFound) { // a hold is pruned before the allow that spent it
			return x, err
		}
	}
	if e.Input == nil || e.Because(action.RulePolicy) {
		return x, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	bundle, err := RecordedBundle(ctx, l, e.Bundle)
	if err != nil {
		return x, fmt.Errorf("the bundle of that time cannot be evaluated: %w", err)
	}
	var needs struct {
		Counters []counterReading
		Parties  []string
	}
	var input struct {
		Usage map[string]struct{ Used float64 }
	}
	causes, err := inspect.Explain(ctx, bundle.Files(), e.Input)
	eval, inputErr := recordedEvaluation(bundle, e)
	err = errors.Join(err, inputErr, eval.Ask(ctx, policy.Needs, &needs), json.Unmarshal(e.Input, &input))
	if err != nil {
		return x, err
	}
	for _, counter := range needs.Counters {
		counter.Used = input.Usage[counter.Key].Used
		x.Usage = append(x.Usage, counter)
	}
	x.Rules = deciding(e.Decision, causes)
	return x, nil
}

// RecordedBundle loads a bundle that the ledger keeps.
func RecordedBundle(ctx context.Context, l *ledger.Ledger, digest string) (*policy.Bundle, error) {
	files, err := l.Bundle(ctx, digest)
	if err != nil {
		return nil, err
	}
	return policy.LoadRecorded(ctx, files)
}

func recordedEvaluation(bundle *policy.Bundle, e ledger.Entry) (*policy.Evaluation, error) {
	var fields map[string]json.RawMessage
	eval, err := bundle.Begin(), json.Unmarshal(e.Input, &fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		err = errors.Join(err, eval.Set(name, fields[name]))
	}
	return eval, err
}

// deciding picks the causes of the verdict. The entry point answers for whatever no other rule has said.
func deciding(d action.Decision, causes []inspect.Cause) (picked []inspect.Cause) {
	pick := func(r action.Reason, fits func(inspect.Cause) bool) {
		found := slices.DeleteFunc(slices.Clone(causes), func(c inspect.Cause) bool { return !fits(c) })
		if len(found) == 0 && len(causes) > 0 {
			found = []inspect.Cause{causes[len(causes)-1]}
			found[0].Rule, found[0].Message = r.Rule, r.Message
		}
		picked = append(picked, found...)
	}
	for _, r := range slices.Concat(d.Reasons, d.Warnings) { // under enforcement, a rule may say other than it is written
		pick(r, func(c inspect.Cause) bool { return c.Rule == r.Rule && c.Message == r.Message })
	}
	if d.Verdict == action.Allow {
		pick(action.Reason{}, func(c inspect.Cause) bool {
			return c.Says == "granted" || c.Says == "hold" && !d.Warned(c.Rule)
		})
	}
	return picked
}
