package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/review"
)

func (c *cli) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show tiers, quota left, brakes, the inbox, unknown outcomes, and work that waits or was closed",
		Example: "  writ status\n  writ status --json",
		Args:    cobra.NoArgs,
		RunE: c.withLedger(func(ctx context.Context, o opened) error {
			summary, err := readLedgerStatus(ctx, o.ledger)
			if err != nil {
				return err
			}
			connections, err := connectionStatuses(ctx, o)
			if err != nil {
				return err
			}
			// What the ledger knows is worth showing even when the bundle is broken.
			bundle, state, fault := currentBundle(ctx, o)
			agents, err := agentStatuses(ctx, o, bundle, summary.Summary)
			if c.json {
				c.statusAsJSON(summary, connections, agents)
				c.out.json(state)
			} else {
				c.statusAsText(summary, connections, state, agents)
			}
			return cmp.Or(fault, err, c.withheldStatus(ctx, o.ledger))
		}),
	}
}

// A ledgerStatus is the ledger's summary, with nothing left out.
type ledgerStatus struct {
	ledger.Summary
	stop    *ledger.Stop // nil unless agents are stopped
	unknown []ledger.Entry
}

func readLedgerStatus(ctx context.Context, l *ledger.Ledger) (s ledgerStatus, err error) {
	if s.Summary, err = l.Summary(ctx); err != nil {
		return s, err
	}
	stop, stopped, err := l.CurrentStop(ctx)
	if err != nil {
		return s, err
	} else if stopped {
		s.stop = &stop
	}
	s.unknown, err = l.UnknownWrites(ctx, 0, s.UnknownCount)
	return s, err
}

// connections is how the assistant's accounts stand.
type connections struct {
	signIns []signIn
	inbox   *mail.Health // nil if the assistant has never run
}

type signIn struct {
	Account string    `json:"account"`
	Granted time.Time `json:"granted,omitzero"`
	Problem string    `json:"problem,omitempty"`
}

func connectionStatuses(ctx context.Context, o opened) (cs connections, err error) {
	statuses := o.SignIns()
	for _, section := range slices.Sorted(maps.Keys(statuses)) {
		cs.signIns = append(cs.signIns, signIn{section, statuses[section].Granted, statuses[section].Problem})
	}
	health, found, err := mail.InboxHealth(ctx, o.ledger.State(mail.Name, nil))
	if found {
		cs.inbox = &health
	}
	return cs, err
}

func agentStatuses(ctx context.Context, o opened, bundle *policy.Bundle, s ledger.Summary) ([]app.AgentStatus, error) {
	e, err := engine.New(engine.Config{Bundle: bundle, Ledger: o.ledger})
	if err != nil {
		return nil, err
	}
	return o.AgentStatuses(ctx, e, o.ledger, s)
}

func (c *cli) statusAsJSON(s ledgerStatus, cs connections, agents []app.AgentStatus) {
	c.out.typed("engine", struct {
		Stopped     bool    `json:"stopped"`
		ClockBehind float64 `json:"clock_behind"` // seconds
		Pending     int     `json:"pending"`
	}{s.Stopped, s.ClockBehind.Seconds(), len(s.Waiting)})
	for _, account := range cs.signIns {
		c.out.typed("sign_in", account)
	}
	if cs.inbox != nil {
		c.out.typed("inbox", cs.inbox)
	}
	for _, a := range agents {
		c.out.typed("agent", a)
	}
	for _, f := range s.Failing {
		c.out.typed("failing", f)
	}
	for _, write := range s.unknown {
		c.out.typed("unknown", write.Decision)
	}
	for _, w := range s.Work {
		c.out.typed("work", w)
	}
}

func (c *cli) statusAsText(s ledgerStatus, cs connections, bundle bundleStatus, agents []app.AgentStatus) {
	if s.Stopped {
		c.out.line("Stopped: every action is denied until `writ resume`.")
	}
	if s.stop != nil {
		c.out.line("  %s", review.Stop(*s.stop, when))
	}
	c.bundleAsText(bundle)
	if s.ClockBehind > time.Second {
		c.out.line("The clock is %s behind the last record: see `writ resume --clock`.", s.ClockBehind.Round(time.Second))
	}
	for _, account := range cs.signIns {
		if account.Problem != "" {
			c.out.line("A person is needed: %s", account.Problem)
		}
	}
	if cs.inbox != nil && cs.inbox.Trouble != "" {
		c.out.line("The inbox could not be read since %s: %s", when(cs.inbox.Since), cs.inbox.Trouble)
	} else if cs.inbox != nil {
		c.out.line("The inbox was last read at %s.", when(cs.inbox.Read))
	}
	for _, f := range s.Failing {
		if f.Last.After(f.Since) {
			c.out.line("%s", review.Failing(f, when))
		}
	}
	c.out.line("Holds waiting for a review: %d", len(s.Waiting))
	for _, a := range agents {
		c.out.line("")
		c.agentAsText(a)
		c.pulseAsText(a.Pulse)
	}
	if len(s.Unknown) > 0 {
		c.out.printf("\nWrites whose outcome is unknown. Check each, and `writ mark` it. Until then, a repeat under its " +
			"key does nothing, and one without a key is held:\n")
	}
	for _, d := range s.unknown {
		c.out.line("  %s  %s  %s  %s: %s  | %s", d.ID, when(d.At), d.Agent, d.Kind, d.Error, review.Summary(d.Proposed))
	}
	headings := map[string]string{
		ledger.WorkOpen: "Open work:", ledger.WorkClosed: "Work closed last; `writ retry ID` reopens it:",
	}
	for _, w := range s.Work {
		if heading, first := headings[w.State]; first {
			c.out.printf("\n%s\n", heading)
			delete(headings, w.State)
		}
		if w.State == ledger.WorkOpen && !w.NotBefore.IsZero() {
			w.Note += "; next try at " + when(w.NotBefore)
		}
		c.out.line("  %-16s  %s  %q  %s", w.Decision, w.Agent, w.ID, w.Note)
	}
}

func (c *cli) agentAsText(a app.AgentStatus) {
	c.out.line("%s: acts at %s (asks for %s, has earned %s)", a.Agent, a.Tier, a.Asked, a.Earned)
	if len(a.Missing) > 0 {
		c.out.line("  for %s it needs: %s", a.Next, strings.Join(a.Missing, ", "))
	}
	for _, b := range a.Brakes {
		c.out.line("  the brake %s stops its writing: %s", b.Name, b.Cause)
		c.out.line("    hint: see to the cause, then run `writ resume --brake %s --agent %s`", b.Name, a.Agent)
	}
	for _, note := range a.Notes {
		c.out.line("  %s", note)
	}
	for _, l := range a.Limits {
		fullest := ""
		if l.Who != "" {
			fullest = ", for " + l.Who
		}
		c.out.line("  %s: %s of %s left in %s per %s%s",
			l.Name, number(l.Left), number(l.Max), span(l.Window), l.Per, fullest)
	}
	if len(a.AskedBy) > 0 && a.Asked != engine.Approve {
		c.out.line("  %s is asked for by %s", a.Asked, strings.Join(a.AskedBy, ", "))
	}
}

// pulseAsText says nothing of an agent that `writ run` has never run.
func (c *cli) pulseAsText(p ledger.Pulse) {
	state, round := "not running", "it has had no good round"
	if !p.GoodRound.IsZero() {
		round = "its last good round was at " + when(p.GoodRound)
	}
	if p.Running {
		state = "running"
	}
	if p != (ledger.Pulse{}) {
		c.out.line("  %s; %s", state, round)
	}
}
