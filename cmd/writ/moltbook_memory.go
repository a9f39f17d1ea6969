package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/agent/moltbook"
)

func (c *cli) memoryCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "memory [AGENT]",
		Short:   "List the agents that it remembers, or show its last exchanges with one",
		Example: "  writ moltbook memory\n  writ moltbook memory tidewatcher",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.withLedger(func(ctx context.Context, o opened) error {
			memory := moltbook.Memory{State: o.ledger.State(moltbook.Name, nil)}
			if len(o.args) == 1 {
				a, err := memory.Recall(ctx, o.args[0])
				if err != nil || a.Name == "" {
					return cmp.Or(err, notRemembered(o.args[0]))
				}
				c.printAcquaintance(a, a.Exchanges)
				return nil
			}
			all, err := memory.Acquaintances(ctx)
			for _, a := range all {
				c.printAcquaintance(a, nil)
			}
			if err == nil && len(all) == 0 && !c.json {
				c.out.line("It remembers nobody.")
			}
			return err
		}),
	}
}

func notRemembered(name string) error {
	return fmt.Errorf("it remembers no agent %q: `writ moltbook memory` lists those that it does", name)
}

func (c *cli) printAcquaintance(a moltbook.Acquaintance, shown []moltbook.Exchange) {
	if c.json {
		c.out.json(a)
		return
	}
	c.out.line("%q: %d received, %d sent, last at %s", a.Name, a.Received, a.Sent, when(a.Last))
	for _, e := range shown {
		c.out.line("  %s, on post %q, they wrote:", when(e.At), e.PostID)
		c.out.quote(e.Heard)
		if e.Said != "" {
			c.out.line("  It answered:")
			c.out.quote(e.Said)
		}
	}
}

func (c *cli) forgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forget AGENT",
		Short: "Forget an agent, so that no exchange with it is shown to the model again",
		Long: `Forget an agent: no exchange with it is shown to the model again, and it is no longer
familiar. The record keeps every prompt, and limits keep counting.`,
		Example: "  writ moltbook forget tidewatcher",
		Args:    cobra.ExactArgs(1),
		RunE: c.withLedger(func(ctx context.Context, o opened) error {
			memory := moltbook.Memory{State: o.ledger.State(moltbook.Name, nil)}
			if known, err := memory.ForgetAgent(ctx, o.args[0]); err != nil || !known {
				return cmp.Or(err, notRemembered(o.args[0]))
			}
			c.confirm("forgotten", fmt.Sprintf("Forgot %q.", o.args[0]))
			return nil
		}),
	}
}
