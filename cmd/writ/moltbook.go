package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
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
	cmd := &cobra.Command{
		Use:     "moltbook register|status|solve|memory|forget",
		Short:   "See to the account on Moltbook, and to what its agent remembers",
		Example: "  writ moltbook register\n  writ moltbook status",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(c.registerCommand(), c.accountCommand(), c.solveCommand(), c.memoryCommand(), c.forgetCommand())
	return cmd
}

func (c *cli) registerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "register",
		Short: "Make an account, save its key, and print the link at which you claim it",
		Long: `Make an account, save its key in moltbook.key_file, and print the link at which you claim
it. The key is never shown, recorded or overwritten.`,
		Example: "  writ moltbook register --name tidewatcher --description 'Thinks about memory.'",
		Args:    cobra.NoArgs,
	}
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
		if c.json {
			c.out.json(account)
			return nil
		}
		c.out.line("Registered %q. Its key is in %s: keep a copy, since it is given only once.",
			account.Name, o.Moltbook.KeyFile)
		c.printClaim(account)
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

func (c *cli) printClaim(account action.MoltbookAccount) {
	if account.ClaimURL == "" {
		c.out.line("Claim it at the link that its registration gave.")
		return
	}
	c.out.line("Claim it at %s", account.ClaimURL)
	if account.ClaimCode != "" {
		c.out.line("The page asks you to post this code: %s", account.ClaimCode)
	}
}

func (c *cli) accountCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Ask whether the account is claimed, and show its limits and brakes",
		Example: "  writ moltbook status\n  writ moltbook status --json",
		Args:    cobra.NoArgs,
		RunE:    c.withLedger(c.accountStatus),
	}
}

func (c *cli) accountStatus(ctx context.Context, o opened) error {
	s, d, err := o.MoltbookStatus(ctx, o.ledger)
	if err != nil {
		return err
	}
	account, known, it := s.Account, d.Outcome == action.Done, "The account"
	if account.Name != "" { // only a registration's file has it before the claim
		it += fmt.Sprintf(" %q", account.Name)
	}
	switch {
	case c.json:
		c.out.json(s)
	case known && !account.Claimed:
		c.out.line("%s is not claimed: its claim is pending.", it)
		c.printClaim(account)
	case known && account.Created.IsZero():
		c.out.line("%s is claimed. Its age is unknown, so it has the limits of a new one.", it)
	case known:
		c.out.line("%s is claimed. It was made at %s.", it, when(account.Created))
	}
	if !c.json {
		c.agentAsText(s.AgentStatus)
	}
	if !known {
		return c.notDone("the platform did not say whether the account is claimed", d)
	}
	return nil
}
