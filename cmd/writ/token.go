package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// The length is checked apart, since a counted repeat of these classes takes milliseconds to compile at each start.
var agentName = lazyregexp.New(`^[\pL\pN][\pL\pN_.-]*$`)

func (c *cli) createTokenCommand() *cobra.Command {
	cmd := command("token create", nil)
	name, by := cmd.Flags().String("agent", "default", "the agent's `name` in the settings"), act(cmd)
	runs := cmd.Flags().Bool("runs", false, "let its holder name a run for each task, in the header Writ-Run")
	expires := cmd.Flags().String("expires", "", "end it after this `long`, such as 12h or 30d (default never)")
	reader := cmd.Flags().String("audit", "", "make a token that only reads the audit feed, for the reader of this `name`")
	payloads := cmd.Flags().Bool("payloads", false, "with --audit, let it also read what agents sent and read")
	cmd.MarkFlagsMutuallyExclusive("audit", "agent")
	cmd.MarkFlagsMutuallyExclusive("audit", "runs")
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		life, err := config.Span("--expires", *expires)
		var t ledger.Token
		switch {
		case err != nil:
			return misuse(cmd, err)
		case cmd.Flags().Changed("audit"):
			t, err = auditToken(*reader, *payloads)
		case *payloads:
			err = misuse(cmd, errors.New("--payloads goes with --audit"))
		default:
			t, err = agentToken(o, *name, *runs)
		}
		if err != nil {
			return err
		}
		t, secret, err := o.ledger.Issue(ctx, t, life, *by)
		if err == nil {
			c.print(struct {
				listedToken
				Secret string `json:"token"`
			}{listed(t), secret}, "%s", secret)
		}
		return err
	})
	return cmd
}

func isName(name string) bool {
	return agentName.MatchString(name) && utf8.RuneCountInString(name) <= 64
}

func agentToken(o opened, name string, runs bool) (t ledger.Token, err error) {
	if err := checkProposer(name); err != nil {
		return t, err
	} else if !isName(name) {
		return t, fmt.Errorf("--agent %.80q is no agent's name: write it as it stands under agents in the settings", name)
	}
	tier, err := o.Tier(name)
	return ledger.Token{Kind: ledger.TokenAgent, Name: name, Tier: string(tier), Runs: runs}, err
}

func auditToken(name string, payloads bool) (ledger.Token, error) {
	if !isName(name) {
		return ledger.Token{}, fmt.Errorf("--audit %.80q is no name for the token's reader: write one such as siem", name)
	} else if payloads {
		return ledger.Token{Kind: ledger.TokenAuditPayloads, Name: name}, nil
	}
	return ledger.Token{Kind: ledger.TokenAudit, Name: name}, nil
}

func checkProposer(name string) error {
	if strings.EqualFold(name, app.Operator) {
		return errors.New("the agent operator is for a person's own commands: name another with --agent")
	}
	return nil
}

func (c *cli) linkCommand() *cobra.Command {
	cmd := command("token link", nil)
	name := cmd.Flags().String("name", "", "the person's `name` in the record (default your user's)")
	url, by := cmd.Flags().String("url", "", "the console's `URL` (default where it is being served)"), act(cmd)
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		s, err := o.ledger.Summary(ctx)
		if err != nil {
			return err
		}
		address := cmp.Or(strings.TrimRight(*url, "/"), o.LinkURL(s.Runners))
		link, err := signInLink(ctx, address, o.ledger, *by, cmp.Or(strings.TrimSpace(*name), by.By))
		if err == nil {
			c.print(map[string]string{"sign_in": link}, "%s", link)
		}
		return err
	})
	return cmd
}

// A listedToken names its agent as decisions do.
type listedToken struct {
	ledger.Token
	Agent string `json:"agent,omitempty"`
}

func listed(t ledger.Token) listedToken {
	if t.Kind == ledger.TokenAgent {
		return listedToken{t, t.Name}
	}
	return listedToken{Token: t}
}

func (c *cli) listTokens(ctx context.Context, o opened) error {
	tokens, err := o.ledger.Tokens(ctx)
	if err == nil && len(tokens) == 0 && !c.json {
		c.errs.line("There is no token.")
	}
	for _, t := range tokens {
		detail := t.Name
		if t.Kind == ledger.TokenAgent {
			detail += ", asks for " + t.Tier
		}
		if t.Runs {
			detail += ", names runs"
		}
		if !t.Expires.IsZero() {
			detail += ", until " + when(t.Expires)
		}
		c.print(listed(t), "%s  %s  %-7s  %s", t.ID, when(t.Created), t.Kind, detail)
	}
	return err
}

func (c *cli) revokeCommand() *cobra.Command {
	cmd := command("token revoke", nil)
	by := act(cmd)
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) (errs error) {
		for _, id := range o.args {
			for _, kind := range []string{ledger.TokenAgent, ledger.TokenAudit, ledger.TokenAuditPayloads} {
				if t, err := o.ledger.Token(ctx, kind, id); err == nil { // a leaked secret names its token too
					id = t.ID
				}
			}
			if err := o.ledger.Revoke(ctx, id, *by); err != nil {
				errs = errors.Join(errs, err)
			} else {
				c.confirm("revoked", "Revoked "+id+".")
			}
		}
		return errs
	})
	return cmd
}
