package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/scaffold"
)

const previewed = 10 // old messages that a dry run shows while IMAP has no cursor

func (c *cli) mailRunner(ctx context.Context, s *app.Session) (app.Runner, error) {
	a, err := s.MailAssistant(ctx, s.Ledger, s.Dry)
	if err != nil {
		return nil, err
	}
	s.Attach(ctx, &a.Env)
	if doubt := s.ReceiverDoubt(); doubt != "" {
		c.log.Warn(doubt)
	}
	a.Reloaded, a.Report = s.Reloaded, func(e mail.Event) { c.printMailEvent(e, s.Dry) }
	if s.Dry {
		a.Preview = previewed
	} else if !s.Once {
		c.log.Info("watching the inbox", zap.String("inbox", s.Mail.Inbox))
	}
	return a, nil
}

func (c *cli) printMailEvent(e mail.Event, dry bool) {
	switch {
	case e.Status == mail.Started && dry:
		c.log.Info(fmt.Sprintf("this shows the newest %d messages; a first real run leaves them alone", previewed))
	case e.Status == mail.Started:
		c.log.Info("first start on this mailbox: only mail that arrives from now on is answered")
	case e.ID == "" && e.Decision.Because("domains.origin"):
		c.log.Warn("no mail was taken in: `writ doctor` prints the line to add", zap.String("cause", agent.Why(e.Decision)))
	case e.ID == "":
		c.log.Warn("no mail was taken in", zap.String("cause", agent.Why(e.Decision)))
	default:
		c.show("mail_event", struct {
			mail.Event
			DryRun bool `json:"dry_run,omitempty"`
		}{e, dry})
	}
}

func mailPrompt(name string) string {
	return map[string]string{"drafter": mail.DrafterPrompt, "judge": model.JudgePrompt()}[name]
}

// mailStatus says nothing if the assistant has never run.
func mailStatus(ctx context.Context, state *ledger.State, now time.Time) ([]statusLine, error) {
	health, found, err := mail.InboxHealth(ctx, state)
	if !found || err != nil {
		return nil, err
	}
	text := fmt.Sprintf("The inbox was last read at %s.", when(health.Read))
	if health.Trouble != "" {
		text = fmt.Sprintf("The inbox could not be read since %s: %s", when(health.Since), health.Trouble)
	}
	lines := []statusLine{{"inbox", health, text}}
	b, err := mail.ReadBacklog(ctx, state, now)
	for _, u := range b.Messages {
		lines = append(lines, statusLine{"unanswered", u, fmt.Sprintf(
			"No reply went to %.80q from %q; `writ retry %s` reopens it. %s", u.Subject, u.From, u.Decision, u.Why)})
	}
	if b.Unverified > 0 {
		lines = append(lines, statusLine{"unverified", map[string]any{"count": b.Unverified, "newest": b.Newest}, fmt.Sprintf(
			"Refused mail that may be yours, or forged: %d in 7 days. `writ explain %s` shows the last.",
			b.Unverified, b.Newest.Decision)})
	}
	return lines, err
}

// mailboxFlags gives `writ init` the flags for the assistant's mailbox.
func mailboxFlags(cmd *cobra.Command) *scaffold.Mailbox {
	var m scaffold.Mailbox
	cmd.Flags().StringVar(&m.Provider, "provider", "", "the mail provider's `name`: gmail, microsoft or fastmail")
	cmd.Flags().StringVar(&m.Address, "address", "", "the assistant's own `address`")
	cmd.Flags().StringVar(&m.Owner, "owner", "", "the owner's `address`")
	return &m
}
