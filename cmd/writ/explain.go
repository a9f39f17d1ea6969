package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/explain"
	"github.com/writ-engine/writ/internal/operator/review"
	"github.com/writ-engine/writ/internal/rego/inspect"
)

const briefValue = 160 // characters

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
			x, err := explain.Decision(ctx, o.ledger, e)
			if c.json && err == nil {
				c.out.json(x)
			} else if !c.json {
				c.printExplanation(x)
			}
			return err
		}),
	}
}

func (c *cli) printExplanation(x explain.Explanation) {
	c.out.line("%s: %s by %s at %s (%s)", x.Verdict, cmp.Or(x.Kind, "a proposal"), x.Agent, when(x.At), x.ID)
	if summary := review.Summary(x.Entry.Proposed); summary != "" {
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
			c.out.line("")
			if cause.Says == "hold" {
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

func (c *cli) printReason(x explain.Explanation, r action.Reason) {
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

func (c *cli) printCause(cause inspect.Cause) {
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
func (c *cli) printSequel(x explain.Explanation) {
	if x.Hold != nil || x.Outcome != "" {
		c.out.line("")
	}
	if h := x.Hold; h != nil && h.State == "pending" {
		c.out.line("it waits until %s: `writ approvals approve %s`", when(h.ExpiresAt), h.ID)
	} else if h != nil {
		c.out.line("the hold %s was %s", h.ID, cmp.Or(x.Card.Answer(), h.State))
		if h.ID == x.ID {
			c.out.line("%s", x.Card.Outcome(when))
		}
	}
	if x.Outcome == action.Delegated && x.Verdict == action.Hold {
		c.out.line("the host asked its user, and may have run it: it was charged and marked, and not queued")
	} else if x.Outcome != "" {
		c.out.line("%s", strings.TrimSuffix(fmt.Sprintf("its outcome is %s: %s", x.Outcome, x.Error), ": "))
	}
	if x.Settled != nil {
		c.out.line("it was %s", review.Finding(x.Entry, when))
	}
}
