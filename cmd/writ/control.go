package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
)

func (c *cli) stopCommand() *cobra.Command {
	cmd := command("stop", nil)
	by, only := act(cmd), cmd.Flags().String("agent", "", "stop only the agent of this `name`, and its delegates")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// A running agent read writ.yaml long ago, so a slip made in it since must not disarm the kill switch.
		var fault error
		c.options.Lenient = func(err error) { fault = err }
		p, err := c.load()
		byName := cmd.Flags().Changed("agent")
		if err == nil && byName {
			err = c.stopAgent(cmd.Context(), p, *only, *by)
		} else if err == nil {
			err = p.Stop(cmd.Context(), *by)
		}
		if errors.Is(err, ledger.ErrStopUnrecorded) {
			c.log.Warn(err.Error())
		} else if err != nil {
			return fmt.Errorf("nothing was stopped, and any agent that runs goes on: %w", errors.Join(fault, err))
		}
		if fault != nil {
			c.log.Warn(fault.Error())
		}
		if byName {
			c.confirm("stopped", "Stopped "+*only+" and its delegates. Its work waits until `writ resume --agent "+*only+"`.")
		} else {
			c.confirm("stopped", "Stopped every agent on "+p.LedgerName()+". Work waits until `writ resume`.")
		}
		return nil
	}
	return cmd
}

func (c *cli) stopAgent(ctx context.Context, p *app.Project, name string, by ledger.Act) error {
	l, err := p.OpenLedger(ctx)
	if err != nil {
		return err
	}
	defer c.close(l)
	if err := p.CheckAgent(ctx, l, name); err != nil {
		return err
	} else if err := l.StopAgent(ctx, name, by); err != nil {
		return fmt.Errorf("%w; try `writ stop` without --agent", err)
	}
	return nil
}

// resumed says what is stopped still, so that nobody takes one resume for all.
func (c *cli) resumed(ctx context.Context, l *ledger.Ledger, sentence string) error {
	s, err := l.Summary(ctx)
	still := struct {
		Status  string   `json:"status"`
		All     bool     `json:"all_stopped,omitempty"`
		Stopped []string `json:"still_stopped,omitempty"`
	}{Status: "resumed", All: s.Stopped}
	if s.Stopped {
		sentence += " All agents are still stopped, until `writ resume`."
	}
	for _, stop := range s.AgentStops {
		still.Stopped = append(still.Stopped, stop.Agent)
		sentence += fmt.Sprintf(" %s is still stopped, until `writ resume --agent %[1]s`.", stop.Agent)
	}
	c.print(still, "%s", sentence)
	return err
}

func (c *cli) resumeCommand() *cobra.Command {
	cmd := command("resume", nil)
	by := act(cmd)
	clock := cmd.Flags().Bool("clock", false, "only accept a clock that is behind the last record; a stop stays")
	brake := cmd.Flags().String("brake", "", "only lift the brake of this `name`; a stop stays")
	only := cmd.Flags().String("agent", "", "resume only the agent of this `name`, or with --brake lift only its brake")
	cmd.MarkFlagsMutuallyExclusive("clock", "brake")
	cmd.MarkFlagsMutuallyExclusive("clock", "agent")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		if cmd.Flags().Changed("agent") && *only == "" { // as from an unset variable; it must not mean all agents
			return errors.New("--agent is empty, and nothing was changed: give an agent's name")
		} else if cmd.Flags().Changed("brake") {
			return c.lift(ctx, o, *only, strings.TrimPrefix(*brake, "brakes."), *by)
		} else if *only != "" {
			if err := app.ResumeAgent(ctx, o.ledger, *only, *by); err != nil {
				return fmt.Errorf("nothing was resumed: %w", err)
			}
			return c.resumed(ctx, o.ledger, "Resumed "+*only+".")
		}
		if *clock {
			behind, err := o.ledger.ResetClock(ctx, *by)
			if err == nil {
				c.confirm("clock_reset", "The ledger follows the clock, which was "+behind.Round(time.Second).String()+" behind.")
			}
			return err
		}
		stop, _, err := o.ledger.CurrentStop(ctx)
		if err == nil {
			err = o.ledger.ResumeStop(ctx, stop.ID, *by)
		}
		if err != nil {
			return err
		}
		if stop.Restored {
			c.log.Warn("the ledger had gone back to an older copy: " + ledger.Forgotten)
		}
		return c.resumed(ctx, o.ledger, "Resumed.")
	})
	return cmd
}

func (c *cli) lift(ctx context.Context, o opened, only, brake string, by ledger.Act) (err error) {
	agents := []string{only}
	if only == "" {
		agents, err = o.ledger.Lift(ctx, brake, by)
	} else if err = o.CheckAgent(ctx, o.ledger, only); err == nil {
		err = o.ledger.LiftFor(ctx, only, brake, by)
	}
	if err != nil {
		return err
	} else if len(agents) == 0 {
		return fmt.Errorf("no brake named %q is on: `writ status` lists those that are", brake)
	}
	c.confirm("lifted", "Lifted the brake of "+strings.Join(agents, ", ")+". Its cause can set it again.")
	return nil
}

func (c *cli) retryCommand() *cobra.Command {
	cmd := command("retry", nil)
	by := act(cmd)
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		w, err := o.ledger.Retry(ctx, o.args[0], *by)
		if err == nil {
			w.Data = nil
			c.print(w, "Reopened %q. `writ run %s` takes it up.", w.ID, w.Agent)
		}
		return err
	})
	return cmd
}

func (c *cli) markCommand() *cobra.Command {
	cmd := command("mark", nil)
	by, happened := act(cmd), cmd.Flags().Bool("happened", false, "you found that it happened")
	not := cmd.Flags().Bool("not-happened", false, "you found that it did not")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		if *happened == *not {
			return errors.New("give either --happened or --not-happened")
		}
		finding := map[bool]action.Finding{true: action.Happened, false: action.NotHappened}[*happened]
		err := o.ledger.RecordFinding(ctx, o.args[0], finding, *by)
		if err == nil {
			c.confirm(string(finding), "Marked.")
		}
		return err
	})
	return cmd
}
