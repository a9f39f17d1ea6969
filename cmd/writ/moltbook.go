package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/config"
)

func (c *cli) moltbookCommand() *cobra.Command {
	return command("moltbook", nil, c.registerCommand(), c.solveCommand(),
		command("moltbook status", c.withLedger(c.accountStatus)),
		command("moltbook memory", c.withLedger(c.showMemory)),
		command("moltbook forget", c.withLedger(c.forget)))
}

func (c *cli) registerCommand() *cobra.Command {
	cmd := command("moltbook register", nil)
	var params action.MoltbookRegisterParams
	cmd.Flags().StringVar(&params.Name, "name", "", "the account's public `name` (default writ- and a random ending)")
	cmd.Flags().StringVar(&params.Description, "description", "An agent that acts only within a written policy.",
		"the `text` on its profile")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		e, err := o.Engine(ctx, o.ledger)
		if err != nil {
			return err
		}
		params.Name = cmp.Or(params.Name, "writ-"+strings.ToLower(rand.Text()[:6]))
		var account action.MoltbookAccount
		// The platform gives the key once, so no signal may cut its answer off.
		if d, done := agent.Do(context.WithoutCancel(ctx), e.Agent(app.Operator, engine.Auto),
			action.New(action.MoltbookRegister, params, ""), &account); !done {
			return c.notDone("no key was saved", d)
		}
		if os.Getenv(config.MoltbookKeyVariable) != "" {
			c.log.Warn(config.MoltbookKeyVariable + " beats the new key: unset it to use this account")
		}
		c.show("registered", struct {
			action.MoltbookAccount
			KeyFile string `json:"-"`
		}{account, o.Moltbook.KeyFile})
		return nil
	})
	return cmd
}

// notDone says why a person's own action came to nothing.
func (c *cli) notDone(headline string, d action.Decision) error {
	c.errs.line("writ: %s", headline)
	c.errs.reasons(d)
	if d.Verdict == action.Allow || d.Because(action.RuleInvalid) || agent.Broken(d) {
		return exitFailed
	}
	return exitDenied
}

func (c *cli) accountStatus(ctx context.Context, o opened) error {
	s, d, err := o.MoltbookStatus(ctx, o.ledger)
	if err != nil {
		return err
	}
	known := d.Outcome == action.Done
	c.show("account", struct {
		app.MoltbookStatus
		Known bool `json:"-"`
	}{s, known})
	if !known {
		return c.notDone("the platform did not say whether the account is claimed", d)
	}
	return nil
}
