package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/operator/review"
)

func (c *cli) logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "log [verify|head|export|bundles]",
		Short:   "Print the record, one decision a line",
		Example: "  writ log --last 20\n  writ log --json --input",
		Args:    cobra.NoArgs,
	}
	last := cmd.Flags().Int("last", 0, "print only the last `n` decisions")
	input := cmd.Flags().Bool("input", false, "print JSON, with each decision's policy input")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		for e, err := range o.ledger.Decisions(ctx, *last) {
			switch {
			case err != nil || c.out.err != nil:
				return err
			case *input:
				c.out.json(e)
			case c.json:
				e.Input = nil
				c.out.json(e)
			default:
				c.out.line("%s", logLine(e))
			}
		}
		return nil
	})
	cmd.AddCommand(c.verifyCommand(), c.headCommand(), c.exportCommand(), c.loadsCommand())
	return cmd
}

func logLine(e ledger.Entry) string {
	d := e.Decision
	detail := string(d.Outcome)
	if d.Verdict != action.Allow {
		detail = agent.Why(d)
		if d.Outcome == action.Delegated {
			detail = "delegated, so the host asked and may have run it; " + detail
		}
	} else if d.Error != "" {
		detail += ": " + d.Error
	}
	for _, r := range d.Redacted {
		detail += fmt.Sprintf("; %s replaced text at %q", r.Rule, r.Path)
	}
	if e.Settled != nil {
		detail += "; " + review.Finding(e, when)
	}
	if summary := review.Summary(e.Proposed); summary != "" {
		detail += "  | " + summary
	}
	return fmt.Sprintf("%s  %s  %-12s  %-14s  %-5s  %s", when(d.At), d.ID, d.Agent, d.Kind, d.Verdict, detail)
}

func (c *cli) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the record's hash chain",
		Long: `Check the record's hash chain, and print its length and last hash. Keep that hash somewhere
else: with --known, a later check also shows that nothing up to it was rewritten or cut off.`,
		Example: "  writ log verify\n  writ log verify --known HASH",
		Args:    cobra.NoArgs,
	}
	known := knownFlag(cmd, "an earlier last `hash`, which must still be in the chain")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		hash, err := known()
		if err != nil {
			return err
		}
		chain, err := o.ledger.Verify(ctx, hash)
		if err != nil {
			return fmt.Errorf("the record does not verify: %w", err)
		}
		c.print(chain, "%s", strings.TrimSpace(fmt.Sprintf("ok: %d records %s", chain.Records, chain.Hash)))
		return nil
	})
	return cmd
}

func (c *cli) headCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "head",
		Short: "Print the chain's last hash, to keep elsewhere",
		Long: `Print the chain's last hash at once, without checking the chain. Keep it where this machine
cannot change it: "writ log verify --known HASH" then fails if the record was cut short or rewritten.`,
		Example: "  writ log head | ssh vault 'cat >> writ-heads'",
		Args:    cobra.NoArgs,
		RunE: c.withLedger(func(ctx context.Context, o opened) error {
			chain, err := o.ledger.Head(ctx)
			if err == nil && chain.Records == 0 {
				return errors.New("the record is empty, so it has no head yet")
			} else if err == nil {
				c.print(chain, "%s", chain.Hash)
			}
			return err
		}),
	}
}
