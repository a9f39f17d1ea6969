package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/server"
	"github.com/writ-engine/writ/internal/operator/terminal"
)

func (c *cli) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run mail|moltbook",
		Short: "Run the mail assistant or the Moltbook agent",
		Long: `Run an agent until it is stopped. It prints what became of each message, comment and
post, and exits 0 when policy merely refuses things. On a terminal it asks about each hold.`,
		Example:   "  writ run mail --once\n  writ run moltbook --session 60 --approve\n  writ run mail --dry-run",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{mail.Name, moltbook.Name},
	}
	once := cmd.Flags().Bool("once", false, "handle what is there, and exit")
	session := cmd.Flags().String("session", "", "stop after so many `minutes`, or a duration such as 90s")
	dry := cmd.Flags().Bool("dry-run", false, "prompt the model and show the drafts, but send, file and store nothing")
	quiet := cmd.Flags().Bool("no-prompt", false, "let holds queue up, even on a terminal")
	serve := cmd.Flags().Bool("serve", false, "serve the console and the HTTP API too, as \"writ serve\" does")
	listen := listenFlags(cmd, "serve them on this `address`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s := setting{once: *once, dry: *dry, asks: !*quiet && !c.json && terminal.Attached()}
		if *serve || *listen != (server.Config{}) {
			if s.listen = listen; s.once || s.dry {
				return errors.New("a single round would end the console at once: use --session, or run `writ serve` beside it")
			}
		}
		ctx := cmd.Context()
		if *session != "" {
			length, err := sessionLength(*session)
			if err != nil {
				return err
			}
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, length)
			defer cancel()
		}
		err := c.runAgent(ctx, args[0], s)
		if ctx.Err() != nil { // unfinished work is stored, and the next run takes it up
			return nil
		}
		return err
	}
	return cmd
}

func sessionLength(flag string) (time.Duration, error) {
	text := flag
	if _, err := strconv.ParseFloat(flag, 64); err == nil {
		text += "m"
	}
	length, err := time.ParseDuration(text)
	if err != nil || length <= 0 {
		return 0, fmt.Errorf("--session %q is no length of time: write minutes, such as 60, or a duration, such as 90s", flag)
	}
	return length, nil
}

// A runner is a wired agent.
type runner interface {
	Once(context.Context) error
	Run(context.Context) error
	Finish(context.Context) error // goes on with the work that was held, and takes in nothing new
}

// A setting is what an agent is wired from.
type setting struct {
	*app.Project
	ledger    *ledger.Ledger
	once, dry bool
	asks      bool           // a person is at the terminal
	listen    *server.Config // if it serves the console too
	reloaded  bool           // it takes over from one that ran
	interrupt func(context.Context) error
}

func (c *cli) wire(ctx context.Context, name string, s setting) (runner, error) {
	if name == moltbook.Name {
		return c.moltbookRunner(ctx, s)
	}
	return c.mailRunner(ctx, s)
}

func (c *cli) runAgent(ctx context.Context, name string, s setting) error {
	p, err := c.load()
	if s.Project = p; err != nil {
		return err
	} else if s.dry {
		return c.dryRun(ctx, name, s)
	}
	if s.ledger, err = p.OpenLedger(ctx); err != nil {
		return err
	}
	defer c.close(s.ledger)
	defer p.EndServers()
	live := &app.Live{Project: p, Ledger: s.ledger}
	return c.accompany(ctx, live, s.listen, func(ctx context.Context) error {
		if !s.asks {
			return c.keepRunning(ctx, name, s, nil)
		} else if s.once {
			return c.keepRunning(ctx, name, s, c.reviewer(live, name))
		}
		defer c.askMeanwhile(ctx, c.reviewer(live, name))()
		return c.keepRunning(ctx, name, s, nil)
	})
}

// keepRunning takes no step under rules that the operator has since changed, unless the new ones do not load. It
// waits while another of its files is faulty. After a single round it lets the reviewer ask, if there is one.
func (c *cli) keepRunning(ctx context.Context, name string, s setting, reviewer *terminal.Reviewer) error {
	p := s.Project
	tier, err := p.Tier(name)
	if err != nil {
		return err
	}
	outdated := errors.New("the bundle, an address book, a prompt or the sign-in changed")
	var told string
	for ; ctx.Err() == nil; s.reloaded = true {
		stamp := p.Stamp(ctx, s.ledger)
		s.interrupt = func(context.Context) error {
			if p.Stamp(ctx, s.ledger) != stamp {
				return outdated
			}
			return nil
		}
		a, err := c.wire(ctx, name, s)
		if err != nil && (!s.reloaded || s.once) {
			return err
		} else if err != nil {
			if err.Error() != told {
				told = err.Error()
				c.log.Error(name + " waits until this is mended: " + told)
			}
			// Not every mend changes the stamp.
			for i := 0; i < 60 && ctx.Err() == nil && p.Stamp(ctx, s.ledger) == stamp; i++ {
				agent.Sleep(ctx, time.Second)
			}
			continue
		}
		stopped := s.ledger.RunningAs(ctx, ledger.Runner{Agent: name, Tier: string(tier), Command: "writ run " + name})
		told = ""
		if !s.once {
			err = a.Run(ctx)
		} else if err = a.Once(ctx); err == nil && reviewer != nil {
			err = askAfter(ctx, reviewer, a)
		}
		stopped()
		if !errors.Is(err, outdated) {
			return err
		}
		c.log.Info(outdated.Error() + ": loading it")
	}
	return nil
}

var errStopped = errors.New("the dry run ends, since all agents are stopped: run `writ resume`")

// dryRun works on a copy of the ledger, so that it meets the real limits, threads and tiers and leaves them as they
// are. Only the kill switch is read from the real one.
func (c *cli) dryRun(ctx context.Context, name string, s setting) error {
	dir, err := os.MkdirTemp("", "writ-dry-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	scratch := filepath.Join(dir, "writ.db")
	original, err := s.OpenLedger(ctx)
	if err != nil {
		return err
	}
	defer c.close(original)
	if err := original.Copy(ctx, scratch); err != nil {
		return fmt.Errorf("copy the ledger: %w", err)
	}
	s.interrupt = func(ctx context.Context) error {
		if stopped, err := original.Stopped(ctx); !stopped {
			return err
		}
		return errStopped
	}
	s.Ledger = scratch
	if s.ledger, err = s.OpenLedger(ctx); err != nil {
		return err
	}
	defer c.close(s.ledger)
	a, err := c.wire(ctx, name, s)
	if err != nil {
		return err
	}
	c.log.Info("dry run: nothing is sent, filed or stored")
	if err := a.Once(ctx); !errors.Is(err, errStopped) {
		return err
	}
	c.log.Warn(errStopped.Error())
	return nil
}

// warnOfTier says what an agent lacks for the tier that it asks for.
func (c *cli) warnOfTier(ctx context.Context, a *engine.Agent) {
	if s, err := a.Status(ctx); err != nil {
		c.log.Warn("the bundle does not say which tier the agent has", zap.Error(err))
	} else if s.Tier != s.Asked {
		c.log.Warn(fmt.Sprintf("%s asks for the tier %s but acts at %s; for %s it still needs: %s",
			s.Agent, s.Asked, s.Tier, s.Next, strings.Join(s.Missing, ", ")))
	}
}
