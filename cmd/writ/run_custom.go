package main

import (
	"context"
	"fmt"

	"github.com/writ-engine/writ/internal/agent/custom"
	"github.com/writ-engine/writ/internal/app"
)

// customRunner wires a user's agent, which may be given a task, and prints its events.
func (c *cli) customRunner(s *app.Session, task string) func(context.Context) (app.Runner, error) {
	var last *custom.Agent
	return func(ctx context.Context) (app.Runner, error) {
		a, err := s.CustomAgent(ctx, s.Ledger, s.Name, s.Dry)
		if err != nil {
			return nil, err
		}
		if a.Given = task != ""; a.Given {
			a.Task = task
		}
		if open, err := a.State.OpenWork(ctx); err == nil && last == nil && len(open) == 0 && a.Idle() {
			return nil, fmt.Errorf("%s has nothing to do: give it --task, or task or for_each in %s", s.Name, s.File)
		}
		s.Attach(ctx, &a.Env)
		a.Started, a.Report = last != nil && last.Started, func(e custom.Event) { c.printTaskEvent(e, s.Dry) }
		if last = a; a.Next != nil && !a.Given && !s.Once && !s.Dry {
			c.log.Info(fmt.Sprintf("following the schedule, whose next time is %s; --once runs it now", when(a.Next(a.Now()))))
		}
		return a, nil
	}
}

func (c *cli) printTaskEvent(e custom.Event, dry bool) {
	if e.Status == custom.Warning {
		c.log.Warn(e.Text)
		return
	}
	c.show("task_event", struct {
		custom.Event
		DryRun bool `json:"dry_run,omitempty"`
	}{e, dry})
}
