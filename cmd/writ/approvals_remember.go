package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/review"
	"github.com/writ-engine/writ/internal/operator/terminal"
)

func (c *cli) approveCommand() *cobra.Command {
	var cmd *cobra.Command
	var span time.Duration
	person := c.reviewer(new(app.Live), "") // one for all ids, since it has the keyboard
	cmd = c.reviewCommand("approve", func(l *ledger.Ledger, ctx context.Context, id string, act ledger.Act) error {
		if !cmd.Flags().Changed("for") {
			return l.Approve(ctx, id, act)
		}
		card, err := review.Load(ctx, l, id)
		// Nobody is asked about what the ledger is going to refuse.
		if err == nil && !c.json && terminal.Attached() && len(card.Offer()) > 0 && ledger.CheckSpan(span) == nil {
			person.Ledger = l
			err = person.Agree(ctx, card, span)
		}
		if err == nil {
			_, err = l.ApproveFor(ctx, id, span, act)
		}
		return err
	})
	cmd.Flags().DurationVar(&span, "for", 0, "also cover like calls in that run for this `time`, at most 24h")
	return cmd
}

func (c *cli) listApprovalsCommand() *cobra.Command {
	cmd := command("approvals list", nil)
	remembered := cmd.Flags().Bool("remembered", false, "list only the remembered approvals that are in force")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		if *remembered {
			return c.listRemembered(ctx, o)
		}
		return c.listApprovals(ctx, o)
	})
	return cmd
}

func (c *cli) listRemembered(ctx context.Context, o opened) error {
	all, err := o.ledger.Remembered(ctx)
	if !c.json {
		c.out.report("remembered", all)
		return err
	}
	for _, r := range all {
		c.out.json(r)
	}
	return err
}

func (c *cli) revokeApprovalCommand() *cobra.Command {
	cmd := command("approvals revoke", nil)
	by := act(cmd)
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) (errs error) {
		for _, id := range o.args {
			err := o.ledger.Forget(ctx, id, *by)
			if errs = errors.Join(errs, err); err == nil {
				c.print(map[string]string{"revoked": id}, "Revoked %s. The next like call is asked about again.", id)
			}
		}
		return errs
	})
	return cmd
}
