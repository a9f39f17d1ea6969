package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/app"
)

func (c *cli) moltbookRunner(ctx context.Context, s *app.Session) (app.Runner, error) {
	a, err := s.MoltbookAgent(ctx, s.Ledger, s.Dry)
	if err != nil {
		return nil, err
	}
	s.Attach(ctx, &a.Env)
	a.Report = func(e moltbook.Event) { c.printMoltbookEvent(e, s.Dry) }
	return a, nil
}

func (c *cli) printMoltbookEvent(e moltbook.Event, dry bool) {
	switch d := e.Decision; {
	case c.json:
		c.out.json(struct {
			moltbook.Event
			DryRun bool `json:"dry_run,omitempty"`
		}{e, dry})
	case e.Status == moltbook.Unclaimed:
		c.out.line("The account is not claimed, so nothing is drafted.")
		c.printClaim(*e.Account)
	case e.Status == moltbook.Skipped:
		line := "skipped: " + agent.Why(d)
		if e.PostID != "" {
			line += fmt.Sprintf(" (post %.100q)", e.PostID)
		}
		c.log.Warn(strings.ReplaceAll(line, "\n", " "))
	case e.Status == moltbook.Paused:
		c.out.line("paused: the round ends here")
		c.out.reasons(d)
	default:
		line := e.Status + ": " + subjectOf(e)
		if dry {
			line = "would be " + line
		} else if d.ID != "" {
			line += " (" + d.ID + ")"
		}
		c.out.line("%s", line)
		c.out.reasons(d)
		if e.Note != "" {
			c.out.line("  note: %s", e.Note)
		}
		if e.Text != "" && (dry || e.Status == moltbook.Held || e.Status == moltbook.Published) {
			c.out.quote(e.Text)
		}
	}
}

func subjectOf(e moltbook.Event) string {
	switch {
	case e.About == moltbook.Post:
		return fmt.Sprintf("post %q", e.Title)
	case e.To == "":
		return fmt.Sprintf("%s on post %q", e.About, e.PostID)
	}
	return fmt.Sprintf("%s for %q on post %q", e.About, e.To, e.PostID)
}
