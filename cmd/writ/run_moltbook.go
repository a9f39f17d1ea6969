package main

import (
	"context"
	"fmt"
	"io/fs"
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
	if e.Status == moltbook.Skipped && !c.json {
		line := "skipped: " + agent.Why(e.Decision)
		if e.PostID != "" {
			line += fmt.Sprintf(" (post %.100q)", e.PostID)
		}
		c.log.Warn(strings.ReplaceAll(line, "\n", " "))
		return
	}
	c.show("moltbook_event", struct {
		moltbook.Event
		DryRun bool `json:"dry_run,omitempty"`
	}{e, dry})
}

func moltbookPrompt(name string) string {
	text, _ := fs.ReadFile(moltbook.Files, "voice/"+name+".txt") // it may be another agent's
	return string(text)
}
