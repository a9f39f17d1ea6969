package main

import (
	"context"
	"fmt"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/app"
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
		return
	case e.Status == mail.Started:
		c.log.Info("first start on this mailbox: only mail that arrives from now on is answered")
		return
	case e.ID == "" && e.Decision.Because("domains.origin"):
		c.log.Warn("no mail was taken in: `writ doctor` prints the line to add", zap.String("cause", agent.Why(e.Decision)))
		return
	case e.ID == "":
		c.log.Warn("no mail was taken in", zap.String("cause", agent.Why(e.Decision)))
		return
	case c.json:
		c.out.json(struct {
			mail.Event
			DryRun bool `json:"dry_run,omitempty"`
		}{e, dry})
		return
	case dry:
		c.out.line("would be %s: %q from %q", e.Status, e.Subject, e.From)
	default:
		c.out.line("%s: %q from %q (%s)", e.Status, e.Subject, e.From, e.Decision.ID)
	}
	c.out.reasons(e.Decision)
	for _, note := range e.Notes {
		c.out.line("  note: %s", note)
	}
	if dry && e.Reply != "" {
		c.out.quote(e.Reply)
	}
	if dry && e.Judge != nil && e.Judge.Approve { // a refusal is among the reasons
		c.out.line("  the judge approves: %q", e.Judge.Reason)
	}
}
