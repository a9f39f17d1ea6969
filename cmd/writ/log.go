package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/operator/review"
)

func (c *cli) logCommand() *cobra.Command {
	cmd := command("log", nil, c.verifyCommand(), c.exportCommand(), c.keygenCommand(),
		command("log checkpoint", c.withLedger(c.checkpoint)),
		command("log head", c.withLedger(c.head)),
		command("log bundles", c.withLedger(c.listLoads)))
	last := cmd.Flags().Int("last", 0, "print only the last `n` decisions")
	input := cmd.Flags().Bool("input", false, "print JSON, with each decision's policy input")
	feed := newFeedFlags(cmd)
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		if feed.given() {
			return c.printFeed(ctx, o, feed, *last)
		}
		for e, err := range o.ledger.Decisions(ctx, *last) {
			switch {
			case err != nil || c.out.err != nil:
				return err
			case *input:
				c.out.json(placedEntry{e, e.Place})
			case c.json:
				e.Input = nil
				c.out.json(placedEntry{e, e.Place})
			default:
				c.out.line("%s", logLine(e))
			}
		}
		return nil
	})
	return cmd
}

type placedEntry struct {
	ledger.Entry
	Seq int64 `json:"seq"`
}

func logLine(e ledger.Entry) string {
	d := e.Decision
	detail := string(d.Outcome)
	if d.Verdict != action.Allow {
		detail = agent.Why(d)
		switch d.Outcome {
		case action.Delegated:
			detail = "delegated, so the host asked and may have run it; " + detail
		case action.Done:
			detail = "done, so the host asked and reports that it ran; " + detail
		}
	} else if d.Error != "" {
		detail += ": " + d.Error
	}
	for _, r := range d.Warnings {
		detail += fmt.Sprintf("; warning: %s: %s", r.Rule, r.Message)
	}
	for _, r := range d.Redacted {
		detail += fmt.Sprintf("; %s replaced text at %q", r.Rule, r.Path)
	}
	if covered := review.Covered(e, when); covered != "" {
		detail += "; " + covered
	}
	if e.Settled != nil {
		detail += "; " + review.Finding(e, when)
	}
	if summary := review.Summary(e.Proposed); summary != "" {
		detail += "  | " + summary
	}
	return fmt.Sprintf("%s  %s  %-12s  %-14s  %-5s  %s", when(d.At), d.ID, d.Agent, d.Kind, d.Verdict, detail)
}

func (c *cli) head(ctx context.Context, o opened) error {
	chain, err := o.ledger.Head(ctx)
	if err == nil && chain.Records == 0 {
		return errors.New("the record is empty, so it has no head yet")
	} else if err == nil {
		c.print(chain, "%s", chain.Hash)
	}
	return err
}
