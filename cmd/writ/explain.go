package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/operator/review"
	"github.com/writ-engine/writ/internal/rego/load"
)

const (
	explainWithin = time.Minute // tracing is many times slower than deciding
	briefValue    = 160         // characters
)

// An explanation is made from the ledger alone.
type explanation struct {
	action.Decision
	Rules []load.Cause     `json:"rules"`
	Usage []counterReading `json:"usage"`
	Hold  *ledger.Approval `json:"hold,omitempty"` // that it is, or that it spent

	Settled *ledger.Settlement `json:"settled,omitempty"`

	entry ledger.Entry
	card  review.Card // of the hold
}

type counterReading struct {
	Key    string   `json:"key"`
	Window float64  `json:"window"`
	Amount float64  `json:"amount"`
	Max    *float64 `json:"max,omitempty"`
	Used   float64  `json:"used"`
}

func (c *cli) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain ID",
		Short: "Say why a recorded decision came out as it did",
		Long: `Say why a recorded decision came out as it did: each deciding rule with its place in the
bundle of that time, what it read, and what would have to change. --json cuts no value short.`,
		Example: "  writ explain 5kq2m7xwz3rbn6td",
		Args:    cobra.ExactArgs(1),
		RunE: c.withLedger(func(ctx context.Context, o opened) error {
			e, err := o.ledger.Decision(ctx, strings.ToLower(strings.TrimSpace(o.args[0])))
			if errors.Is(err, ledger.ErrNotFound) {
				return fmt.Errorf("%w; `writ log` lists the ids, and `writ decide` records none", err)
			} else if err != nil {
				return err
			}
			x, err := explain(ctx, o.ledger, e)
			if c.json && err == nil {
				c.out.json(x)
			} else if !c.json {
				c.printExplanation(x)
			}
			return err
		}),
	}
}

func explain(ctx context.Context, l *ledger.Ledger, e ledger.Entry) (x explanation, err error) {
	x = explanation{
		Decision: e.Decision, Rules: []load.Cause{}, Usage: []counterReading{}, Settled: e.Settled, entry: e,
	}
	x.Result = nil
	if e.Queued() || e.Approval != "" {
		if card, err := review.Load(ctx, l, cmp.Or(e.Approval, e.ID)); err == nil {
			x.card, x.Hold = card, &card.Approval
		} else if !errors.Is(err, ledger.ErrNotFound) { // a hold is pruned before the allow that spent it
			return x, err
		}
	}
	if e.Input == nil || e.Because(action.RulePolicy) {
		return x, nil
	}
	ctx, cancel := context.WithTimeout(ctx, explainWithin)
	defer cancel()
	bundle, err := recordedBundle(ctx, l, e.Bundle)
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
	causes, err := load.Explain(ctx, bundle.Files(), e.Input)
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

func recordedBundle(ctx context.Context, l *ledger.Ledger, digest string) (*policy.Bundle, error) {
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
func deciding(d action.Decision, causes []load.Cause) (picked []load.Cause) {
	pick := func(r action.Reason, fits func(load.Cause) bool) {
		found := slices.DeleteFunc(slices.Clone(causes), func(c load.Cause) bool { return !fits(c) })
		if len(found) == 0 && len(causes) > 0 {
			found = []load.Cause{causes[len(causes)-1]}
			found[0].Rule, found[0].Message = r.Rule, r.Message
		}
		picked = append(picked, found...)
	}
	for _, r := range d.Reasons {
		pick(r, func(c load.Cause) bool {
			return c.Says == string(d.Verdict) && c.Rule == r.Rule && c.Message == r.Message
		})
	}
	if d.Verdict == action.Allow {
		pick(action.Reason{}, func(c load.Cause) bool { return c.Says == "granted" || c.Says == "hold" })
	}
	return picked
}

func (c *cli) printExplanation(x explanation) {
	c.out.line("%s: %s by %s at %s (%s)", x.Verdict, cmp.Or(x.Kind, "a proposal"), x.Agent, when(x.At), x.ID)
	if summary := review.Summary(x.entry.Proposed); summary != "" {
		c.out.line("it asked for: %s", summary)
	}
	if x.Tier != "" {
		c.out.line("under the bundle %.12s, at the tier %s", x.Bundle, x.Tier)
	}
	for _, r := range x.Redacted {
		c.out.line("%s had replaced text at %q", r.Rule, r.Path)
	}
	for _, r := range x.Reasons {
		c.out.line("")
		c.out.line("%s: %s", r.Rule, r.Message)
		c.printReason(x, r)
	}
	if x.Verdict == action.Allow {
		for _, cause := range x.Rules {
			if c.out.line(""); cause.Says == "hold" {
				c.out.line("%s would have held it, but an approval covered that", cause.Rule)
			} else {
				c.out.line("no rule denied it, and this one granted it")
			}
			c.printCause(cause)
		}
	}
	if len(x.Usage) > 0 {
		c.out.line("")
		c.out.line("counters, as they stood before it:")
	}
	for _, u := range x.Usage {
		most := ""
		if u.Max != nil {
			most = " of " + number(*u.Max)
		}
		c.out.line("  %s: %s%s used in %s, and it needs %s",
			strings.TrimSpace(u.Key), number(u.Used), most, span(u.Window), number(u.Amount))
	}
	c.printSequel(x)
}

func (c *cli) printReason(x explanation, r action.Reason) {
	inRego := false
	for _, cause := range x.Rules {
		if cause.Rule == r.Rule && cause.Message == r.Message {
			c.printCause(cause)
			inRego = true
		}
	}
	switch {
	case r.Hint != "":
		c.out.line("  to change that: %s", r.Hint)
	case inRego:
		c.out.line("  to change that: one of the rule's conditions must be false; change what it read, or the rule")
	}
	if !r.RetryAt.IsZero() {
		c.out.line("  or wait until %s", when(r.RetryAt))
	}
	if strings.HasPrefix(r.Rule, "engine.") && !inRego {
		c.out.line("  the engine said this itself, so no rule or setting overrides it")
	}
}

func (c *cli) printCause(cause load.Cause) {
	c.out.line("  %s:%d", cause.File, cause.Line)
	c.out.quote(strings.ReplaceAll(cause.Source, "\t", "  "))
	if len(cause.Read) > 0 {
		c.out.line("  it read:")
	}
	for _, r := range cause.Read {
		value, place := []rune("= "+string(r.Value)), ""
		if r.Value == nil {
			value = []rune("is not set")
		} else if len(value) > briefValue {
			value = append(value[:briefValue], '…')
		}
		if r.File != "" {
			place = fmt.Sprintf("  (%s:%d)", r.File, r.Line)
		}
		c.out.line("    %s %s%s", r.Path, string(value), place)
	}
}

// printSequel says what came of the decision.
func (c *cli) printSequel(x explanation) {
	if x.Hold != nil || x.Outcome != "" {
		c.out.line("")
	}
	if h := x.Hold; h != nil && h.State == "pending" {
		c.out.line("it waits until %s: `writ approvals approve %s`", when(h.ExpiresAt), h.ID)
	} else if h != nil {
		c.out.line("the hold %s was %s", h.ID, cmp.Or(x.card.Answer(), h.State))
		if h.ID == x.ID {
			c.out.line("%s", x.card.Outcome(when))
		}
	}
	if x.Outcome == action.Delegated && x.Verdict == action.Hold {
		c.out.line("the host asked its user, and may have run it: it was charged and marked, and not queued")
	} else if x.Outcome != "" {
		c.out.line("%s", strings.TrimSuffix(fmt.Sprintf("its outcome is %s: %s", x.Outcome, x.Error), ": "))
	}
	if x.Settled != nil {
		c.out.line("it was %s", review.Finding(x.entry, when))
	}
}
