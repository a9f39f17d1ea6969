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
)

func (c *cli) stopCommand() *cobra.Command {
	cmd := command("stop", nil)
	by := act(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// A running agent read writ.yaml long ago, so a slip made in it since must not disarm the kill switch.
		var fault error
		c.options.Lenient = func(err error) { fault = err }
		p, err := c.load()
		if err == nil {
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
		c.confirm("stopped", "Stopped every agent on "+p.LedgerName()+". Work waits until `writ resume`.")
		return nil
	}
	return cmd
}

func (c *cli) resumeCommand() *cobra.Command {
	cmd := command("resume", nil)
	by := act(cmd)
	clock := cmd.Flags().Bool("clock", false, "only accept a clock that is behind the last record; a stop stays")
	brake := cmd.Flags().String("brake", "", "only lift the brake of this `name`; a stop stays")
	only := cmd.Flags().String("agent", "", "lift the brake of only the agent of this `name`")
	cmd.MarkFlagsMutuallyExclusive("clock", "brake")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		if cmd.Flags().Changed("brake") {
			return c.lift(ctx, o, *only, strings.TrimPrefix(*brake, "brakes."), *by)
		} else if cmd.Flags().Changed("agent") {
			return errors.New("--agent goes with --brake, and nothing was resumed")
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
		c.confirm("resumed", "Resumed.")
		return nil
	})
	return cmd
}

func (c *cli) lift(ctx context.Context, o opened, only, brake string, by ledger.Act) (err error) {
	agents := []string{only}
	if only != "" {
		err = o.ledger.LiftFor(ctx, only, brake, by)
	} else {
		agents, err = o.ledger.Lift(ctx, brake, by)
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
