package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/server"
	"github.com/writ-engine/writ/internal/operator/terminal"
)

func (c *cli) runCommand() *cobra.Command {
	names := agentNames(func(a agentEntry) bool { return a.runner != nil })
	cmd := &cobra.Command{
		Use:   "run NAME",
		Short: "Run an agent: one that writ.yaml defines, or " + strings.Join(names, " or "),
		Long: `Run an agent until it is stopped, or until its task has ended. It prints what became of
each task, message, comment and post, and exits 0 when policy merely refuses things. On a
terminal it asks about each hold. With --once it exits 1 if work is left waiting on a failure.

With --json each object has its status, the decision that led to it, dry_run, and these:
  mail       id, from, subject, reply, notes, judge (approve, reason, digest)
             status: sent, silent, muted, unmuted, held, deferred or closed
  moltbook   id, post_id, to, title, text, note, an unclaimed account,
             about: reply, comment, post, upvote or round
             status: published, unverified, duplicate, unknown, silent, held, deferred, closed,
             skipped, paused or unclaimed
  your own   task, text, calls (tool, arguments, status)
             status: done, held, deferred, closed or unknown`,
		Example: fmt.Sprintf("  writ run %s --once\n  writ run %s --session 60 --approve\n  writ run triager --dry-run\n"+
			"  writ run triager --task \"Sum up ticket 17\"", names[0], names[1]),
		ValidArgsFunction: cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp),
	}
	task := cmd.Flags().String("task", "", "give an agent of your own one task, in place of its schedule: its `text`")
	once := cmd.Flags().Bool("once", false, "handle what is there, and exit")
	session := cmd.Flags().String("session", "", "stop after so many `minutes`, or a duration such as 90s")
	dry := cmd.Flags().Bool("dry-run", false, "prompt the model and show the drafts, but send, file and store nothing")
	quiet := cmd.Flags().Bool("no-prompt", false, "let holds queue up, even on a terminal")
	serve := cmd.Flags().Bool("serve", false, "serve the console and the HTTP API too, as \"writ serve\" does")
	address := listenFlags(cmd, "serve them on this `address`")
	serves := func() bool { return *serve || *address != server.Config{} }
	run := c.withLedger(func(ctx context.Context, o opened) error {
		s := &app.Session{Live: app.Live{Project: o.Project, Ledger: o.ledger}, Name: o.args[0], Once: *once, Dry: *dry}
		switch own := o.CustomAgents(); {
		case cmd.Flags().Changed("task") && (strings.TrimSpace(*task) == "" || slices.Contains(names, s.Name)):
			return errors.New("--task needs a text, and an agent that has instructions in writ.yaml")
		case slices.Contains(names, s.Name):
			s.NewRunner = func(ctx context.Context) (app.Runner, error) { return findAgent(s.Name).runner(c, ctx, s) }
		case slices.Contains(own, strings.ToLower(s.Name)) && checkProposer(s.Name) == nil:
			s.NewRunner = c.customRunner(s, strings.TrimSpace(*task))
		default:
			return fmt.Errorf("there is no agent %q to run: name one of %s, or give it instructions under agents in %s",
				s.Name, strings.Join(append(own, names...), ", "), o.File)
		}
		if s.Dry {
			return s.DryRun(ctx)
		}
		var listen func() (app.Job, error)
		if serves() {
			listen = func() (app.Job, error) { return c.listen(ctx, &s.Live, *address) }
		}
		return s.WithServices(ctx, listen, func(ctx context.Context) error {
			if asks := !*quiet && !c.json && terminal.Attached(); asks && s.Once {
				s.AfterRound = c.reviewer(&s.Live, s.Name).AskAfter
			} else if asks {
				defer c.reviewer(&s.Live, s.Name).AskMeanwhile(ctx)()
			}
			return s.Run(ctx)
		})
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if serves() && (*once || *dry) {
			return errors.New("a single round would end the console at once: use --session, or run `writ serve` beside it")
		}
		if *session != "" {
			length, err := sessionLength(*session)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), length)
			defer cancel()
			cmd.SetContext(ctx)
		}
		if err := run(cmd, args); cmd.Context().Err() == nil {
			return err
		}
		return nil // unfinished work is stored, and the next run takes it up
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
