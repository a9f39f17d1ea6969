package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/operator/review"
)

const (
	hookName     = "hook"
	hookDeadline = 20 * time.Second // over the ledger's ten for its lock
)

func (c *cli) hookCommand() *cobra.Command {
	var hosts []string
	for _, h := range hook.Hosts {
		if h.Install != "" {
			hosts = append(hosts, h.Name)
		}
	}
	cmd := &cobra.Command{
		Use:   hookName + " " + strings.Join(hosts, "|"),
		Short: "Decide a host's tool call before it runs",
		Long: `Decide the call that a host describes on stdin. An allow prints nothing. A denial, and every
failure, exits 2 with the reason on stderr. --config must be an absolute path, and no variable
overrides that file. --print-config prints what to paste into the host's settings.`,
		Example:   "  writ hook claude-code --print-config\n  writ hook codex --config /home/ana/writ/writ.yaml",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: hosts,
	}
	name := cmd.Flags().String("agent", "", "the agent's `name` in the settings (default the host's)")
	gateway := cmd.Flags().String("gateway", hook.Gateway, "the host's `name` for \"writ mcp\", which decides its own")
	deadline := cmd.Flags().Duration("deadline", hookDeadline, "block the call after so long")
	show := cmd.Flags().Bool("print-config", false, "print the host's configuration for this hook")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *show {
			return c.printHostConfig(cmd, hook.Find(args[0]), *deadline)
		}
		debug.SetGCPercent(800) // it lives for one call, most of which is compiling
		// Nothing is waited for past the deadline, be it stdin, a lock or a file system.
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), *deadline, fmt.Errorf("no decision within %s", *deadline))
		defer cancel()
		answered := make(chan error, 1)
		var answer hook.Answer
		go func() { // a panic here exits 2 as well, with its trace on stderr
			var err error
			answer, err = c.authorize(ctx, hook.Find(args[0]), *gateway, cmp.Or(*name, args[0]))
			answered <- err
		}()
		select {
		case err := <-answered:
			if err != nil {
				return err
			}
			return c.tellHost(answer)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return cmd
}

func (c *cli) authorize(ctx context.Context, host hook.Host, gateway, name string) (hook.Answer, error) {
	call, err := host.Read(gateway, os.Stdin)
	if err = cmp.Or(err, checkProposer(name)); err != nil {
		return hook.Answer{}, err
	} else if call.Governed {
		return hook.Answer{Do: hook.Proceed}, nil
	}
	if root := os.Getenv(host.ProjectVariable); filepath.IsAbs(root) {
		call.Place.Project = root
	}
	// The working directory is the agent's, and so may be a writ.yaml in it.
	c.options.Config, c.options.NoEnv = cmp.Or(c.options.Config, os.Getenv("WRIT_CONFIG")), true
	if !filepath.IsAbs(c.options.Config) || !filepath.IsAbs(cmp.Or(c.options.Bundle, c.options.Config)) {
		return hook.Answer{}, fmt.Errorf("--config and --bundle must be absolute: see `writ hook %s --print-config`",
			host.Name)
	}
	p, err := c.load()
	if err != nil {
		return hook.Answer{}, err
	}
	return p.AuthorizeCall(ctx, call, name)
}

func (c *cli) tellHost(a hook.Answer) error {
	switch a.Do {
	case hook.Proceed:
		return nil
	case hook.Ask: // the host shows the reason after it has undone JSON's escapes
		c.out.json(hook.Question(review.Visible(a.Reason)))
		return nil
	}
	c.errs.line("%s", a.Reason)
	return exitDenied
}

// printHostConfig repeats the flags that it was given.
func (c *cli) printHostConfig(cmd *cobra.Command, host hook.Host, deadline time.Duration) error {
	_, loadErr := c.load()
	program, programErr := os.Executable()
	config, err := filepath.Abs(cmp.Or(c.options.Config, os.Getenv("WRIT_CONFIG"), "writ.yaml"))
	if err := errors.Join(loadErr, programErr, err); err != nil {
		return err
	}
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	line := fmt.Sprintf("%s hook %s --config %s", quote(program), host.Name, quote(config))
	if cmd.Flags().Changed("bundle") {
		if !filepath.IsAbs(c.options.Bundle) {
			return errors.New("--bundle must be an absolute path, since the host chooses the working directory")
		}
		line += " --bundle " + quote(c.options.Bundle)
	}
	for _, name := range []string{"agent", "gateway", "deadline", "approve", "guarded", "auto"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			line += " --" + name + "=" + quote(flag.Value.String())
		}
	}
	out := json.NewEncoder(c.out)
	out.SetEscapeHTML(false)
	if !c.json {
		out.SetIndent("", "  ")
	}
	c.errs.line("Add this to %s.", host.Install)
	return out.Encode(hook.Settings(line, deadline))
}
