package main

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/actionfile"
)

func (c *cli) decideCommand() *cobra.Command {
	cmd := command("decide", nil)
	cmd.Annotations = map[string]string{ledgerOptional: "true"}
	showInput := cmd.Flags().Bool("input", false, "print each action's policy input instead")
	return c.proposing(cmd, func(ctx context.Context, a *engine.Agent, line []byte) action.Decision {
		d, input := a.DecideJSON(ctx, line)
		switch {
		case *showInput && input != nil:
			c.out.json(input)
		case *showInput: // policy was not asked, and the decision says why
			c.out.json(d)
		default:
			c.printDecision(d)
		}
		return d
	})
}

func (c *cli) submitCommand() *cobra.Command {
	return c.proposing(command("submit", nil), func(ctx context.Context, a *engine.Agent, line []byte) action.Decision {
		d := a.SubmitJSON(ctx, line)
		c.printDecision(d)
		return d
	})
}

type proposeFunc func(ctx context.Context, as *engine.Agent, line []byte) action.Decision

func (c *cli) proposing(cmd *cobra.Command, propose proposeFunc) *cobra.Command {
	name := cmd.Flags().String("agent", "default", "the agent's `name` in the settings")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		if err := checkProposer(*name); err != nil {
			return err
		}
		tier, err := o.Tier(*name)
		if err != nil {
			return err
		}
		o.ReadOnly = cmd.Name() == "decide"
		live := &app.Live{Project: o.Project, Ledger: o.ledger}
		if _, err := live.Engine(ctx); err != nil {
			return err
		}
		unwatch, err := o.WatchBundle(ctx, o.ledger)
		if err != nil {
			return err
		}
		defer unwatch()
		if !o.ReadOnly {
			defer showIfLong(ctx, o.ledger, ledger.Runner{Agent: *name, Tier: string(tier), Command: "writ submit"})()
		}
		in := os.Stdin
		if len(o.args) == 1 && o.args[0] != "-" {
			if in, err = os.Open(o.args[0]); err != nil {
				return err
			}
			defer in.Close()
		}
		c.json = c.json || !term.IsTerminal(int(os.Stdout.Fd()))
		seen := map[exitStatus]bool{}
		err = actionfile.Read(ctx, in, func(line []byte) error {
			e, err := live.Engine(ctx)
			if err != nil {
				return err
			}
			d := propose(ctx, e.Agent(*name, tier), line)
			seen[statusOf(d)] = true
			return c.out.err // nothing more is done once nobody can be told
		})
		for _, status := range []exitStatus{exitDenied, exitFailed, exitHeld} {
			if err == nil && seen[status] {
				return status
			}
		}
		return err
	})
	return cmd
}

// showIfLong lists a process for `writ status` and the console once it has run for a second, until stop is called. A
// shorter run is spared the two commits.
func showIfLong(ctx context.Context, l *ledger.Ledger, r ledger.Runner) (stop func()) {
	shown := make(chan func(), 1)
	timer := time.AfterFunc(time.Second, func() { shown <- l.RunningAs(ctx, r) })
	return func() {
		if !timer.Stop() {
			hide := <-shown
			hide()
		}
	}
}

func statusOf(d action.Decision) exitStatus {
	switch {
	case d.Verdict == action.Hold:
		return exitHeld
	case d.Verdict != action.Allow:
		return exitDenied
	case d.Outcome == action.Failed || d.Outcome == action.Unknown:
		return exitFailed
	}
	return 0
}

func (c *cli) printDecision(d action.Decision) {
	if c.json {
		c.out.json(d)
		return
	}
	c.out.line("%s", strings.Join(strings.Fields(string(d.Verdict)+" "+d.Kind+" "+string(d.Outcome)+" ("+d.ID+")"), " "))
	c.out.reasons(d)
	if d.Result != nil {
		result, _ := json.MarshalIndent(d.Result, "", "  ") // it is valid JSON
		c.out.quote(string(result))
	}
}
