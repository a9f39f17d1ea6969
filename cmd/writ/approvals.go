package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/review"
	"github.com/writ-engine/writ/internal/operator/terminal"
)

func (c *cli) approvalsCommand() *cobra.Command {
	var takeBack bool
	reject := c.reviewCommand("reject", func(l *ledger.Ledger, ctx context.Context, id string, act ledger.Act) error {
		if takeBack {
			return l.TakeBack(ctx, id, act)
		}
		return l.Reject(ctx, id, act)
	})
	reject.Flags().BoolVar(&takeBack, "take-back", false, "also if it is approved or edited, and not yet carried out")
	return command("approvals", c.withLedger(c.listApprovals), reject, c.approveCommand(), c.listApprovalsCommand(),
		c.revokeApprovalCommand(),
		command("approvals show", c.withLedger(c.showApproval)),
		command("approvals review", c.withLedger(c.reviewQueue)))
}

type reviewFunc func(*ledger.Ledger, context.Context, string, ledger.Act) error

func (c *cli) reviewCommand(verb string, answer reviewFunc) *cobra.Command {
	cmd := command("approvals "+verb, nil)
	by := act(cmd)
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) (errs error) {
		for _, id := range o.args {
			var a review.Card
			err := answer(o.ledger, ctx, id, *by)
			if err == nil {
				a, err = review.Load(ctx, o.ledger, id)
			}
			switch {
			case err != nil:
				errs = errors.Join(errs, err)
			case c.json:
				c.out.json(a.Approval)
			default:
				c.out.line("%s %s: %s by %s  %s", a.State, a.ID, a.Kind, a.Agent, a.Summary())
				c.out.line("  %s", a.Outcome(when))
				if a.InForce {
					terminal.Screen{To: c.out}.Scope("Nobody is asked about", a.Agent, a.Run, a.Remembered.Covers)
				}
			}
		}
		return errs
	})
	return cmd
}

func (c *cli) listApprovals(ctx context.Context, o opened) error {
	list, err := o.ledger.Approvals(ctx)
	if err == nil && len(list) == 0 && !c.json {
		c.errs.line("Nothing waits for a review.")
	}
	for _, a := range list {
		if c.json {
			c.out.json(a)
			continue
		}
		var effect engine.Effect
		if err := json.Unmarshal(a.Effect, &effect); err != nil {
			return err
		}
		what := a.Kind
		if reached := append(effect.Recipients, effect.Origins...); len(reached) > 0 {
			what += " to " + strings.Join(reached, ", ")
		}
		c.out.line("%s  %s  %s  %s  %s", a.ID, when(a.At), a.Agent, what, review.Summary(&a.Action))
		if a.Needs() != "" {
			c.out.line("  %s %s", a.Awaits(), review.InConsole)
		}
	}
	if err != nil || c.json { // each line of JSON is a hold that waits
		return err
	}
	return c.listRemembered(ctx, o)
}

func (c *cli) showApproval(ctx context.Context, o opened) error {
	card, err := review.Load(ctx, o.ledger, o.args[0])
	switch {
	case err != nil:
		return err
	case c.json:
		c.out.json(card.Approval)
		return nil
	}
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // without it, nothing is wrapped
	c.out.line("%s:", card.State)
	screen := terminal.Screen{To: c.out, Width: width}
	screen.Card(card, true)
	if r := card.Review; r != nil {
		c.out.line("%s at %s: %q", card.Answer(), when(r.At), r.Note)
		if r.Action != nil {
			c.out.quote(string(r.Action.Params))
		}
	}
	if card.State != "pending" {
		c.out.line("%s", card.Outcome(when))
	}
	switch _, refusal := card.Covers(); {
	case len(card.Offer()) > 0:
		screen.Scope("With `approve --for 1h`, nobody would be asked about", card.Agent, card.Run, card.Offer())
	case card.Remembered != nil:
		screen.Scope("It was given for", card.Agent, card.Run, card.Remembered.Covers)
	case card.Needs() != "": // no command approves it
	case card.State == "pending" || card.State == ledger.Asked:
		c.out.line("No `approve --for`: %v.", refusal)
	}
	return nil
}

func (c *cli) reviewQueue(ctx context.Context, o opened) error {
	if !terminal.Attached() {
		return errors.New("a review needs a terminal: without one, use `writ approvals list`, show, approve and reject")
	}
	answered, err := c.reviewer(&app.Live{Project: o.Project, Ledger: o.ledger}, "").Walk(ctx)
	if ctx.Err() != nil {
		return nil
	}
	s, summaryErr := o.ledger.Summary(ctx)
	if err = cmp.Or(err, summaryErr); err != nil {
		return err
	}
	c.out.line("Answered: %d. Still waiting: %d.", answered, len(s.Waiting))
	return c.listRemembered(ctx, o)
}

// reviewer returns one for an agent's holds, or for all.
func (c *cli) reviewer(live *app.Live, name string) *terminal.Reviewer {
	return &terminal.Reviewer{
		Live: live, Agent: name, Act: ledger.Act{By: userName(), Via: "terminal"},
		Silent: func() func() {
			out, errs := c.out.hold(), c.errs.hold()
			return func() { out(); errs() }
		},
	}
}
