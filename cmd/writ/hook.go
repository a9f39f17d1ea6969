package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/hook/install"
	"github.com/writ-engine/writ/internal/operator/review"
)

const hookName = "hook"

func (c *cli) hookCommand() *cobra.Command {
	var hosts []string
	for _, h := range hook.Hosts {
		hosts = append(hosts, h.Name)
	}
	cmd := &cobra.Command{
		Use:   hookName + " " + strings.Join(hosts, "|"),
		Short: "Decide a host's tool call before it runs, or install the hook that does",
		Long: `Decide the call that a host describes on stdin. An allow prints nothing. A denial, and every
failure, exits 2 with the reason on stderr. A report that a conversation has started or a call
has run is recorded, and exits 0. --config must be an absolute path, and no variable overrides
that file. --print-config prints what "writ hook install" adds to the host's settings.

The failures that block a call are bad input, a call over 1 MiB, a faulty flag, a broken bundle,
a missing secret, a locked ledger, a panic, and no decision before the deadline.`,
		Example:   "  writ hook install claude-code\n  writ hook codex --config /home/ana/writ/writ.yaml",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: hosts,
	}
	add, remove := command("hook install", c.installHook), command("hook uninstall", c.uninstallHook)
	add.ValidArgs, remove.ValidArgs = hosts, hosts
	cmd.AddCommand(add, remove)
	name := cmd.Flags().String("agent", "", "the agent's `name` in the settings (default the host's)")
	gateway := cmd.Flags().String("gateway", hook.Gateway, "the host's `name` for \"writ mcp\", which decides its own")
	deadline := cmd.Flags().Duration("deadline", install.Deadline, "block the call after so long")
	add.Flags().AddFlagSet(cmd.Flags())
	show := cmd.Flags().Bool("print-config", false, "print the host's configuration for this hook")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		host := hook.Find(args[0])
		if *show {
			return c.printHostConfig(cmd, host)
		}
		// Nothing is waited for past the deadline, be it stdin, a lock or a file system.
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), *deadline, fmt.Errorf("no decision within %s", *deadline))
		defer cancel()
		answered := make(chan error, 1)
		var answer hook.Answer
		var isReport atomic.Bool
		go func() { // a panic here exits 2 as well, with its trace on stderr
			call, decide, err := c.readCall(host, *gateway, cmp.Or(*name, host.Name))
			if isReport.Store(call.Moment != hook.Before); err == nil {
				answer, err = decide(ctx)
			}
			answered <- err
		}()
		var err error
		select {
		case err = <-answered:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		switch {
		case err == nil:
			return c.tellHost(host, answer)
		case isReport.Load():
			c.errs.line("writ: this was not recorded: %v", err)
			return nil
		}
		return err
	}
	return cmd
}

func (c *cli) authorize(ctx context.Context, call hook.Call, input []byte, gateway, name string) (hook.Answer, error) {
	if err := checkProposer(name); err != nil || call.Governed {
		return call.Undecided(err), err
	}
	// The working directory is the agent's, and so may be a writ.yaml in it.
	c.options.Config, c.options.NoEnv = cmp.Or(c.options.Config, os.Getenv("WRIT_CONFIG")), true
	if !filepath.IsAbs(c.options.Config) || !filepath.IsAbs(cmp.Or(c.options.Bundle, c.options.Config)) {
		return hook.Answer{}, fmt.Errorf("--config and --bundle must be absolute: run `writ hook install %s`",
			call.Host.Name)
	}
	p, err := c.load()
	if err != nil {
		return hook.Answer{}, err
	}
	return p.AuthorizeCall(ctx, call, input, gateway, name)
}

func (c *cli) tellHost(host hook.Host, a hook.Answer) error {
	if a.Do != hook.Proceed && a.Do != hook.Ask {
		c.errs.line("%s", a.Reason)
		return exitDenied
	}
	a.Reason = review.Visible(a.Reason) // the host shows it after it has undone JSON's escapes
	if output := host.Output(a); output != nil {
		c.out.json(output)
	}
	return nil
}
