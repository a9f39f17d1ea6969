package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/app"
)

func (c *cli) login(ctx context.Context, o opened) error {
	section := o.args[0]
	o.Person = &oauth.Person{Pasted: os.Stdin, Show: func(url string) {
		c.errs.printf("Open this address in a browser, and sign in:\n\n%s\n\nIf the browser is on another machine, it ends "+
			"on a page that does not load. Paste that page's address here.\n", url)
	}}
	w, err := o.Wire(ctx, o.ledger)
	if err != nil {
		return err
	}
	account := w.Account(section)
	if account == nil {
		return cmp.Or(w.Faults[section], fmt.Errorf("writ.yaml has no %s.oauth: see docs/sign-in.md", section))
	}
	e, err := engine.New(w.Config)
	if err != nil {
		return err
	}
	login := action.New(action.OAuthLogin, action.OAuthLoginParams{Account: section}, "")
	switch d := e.Agent(app.Operator, engine.Auto).Submit(ctx, login); {
	case d.Because("domains.origin"):
		c.errs.line("denied: domains.origin: add %q to agents.mail.origins in %s", account.Origin(), o.SettingsPath())
		return exitDenied
	case d.Verdict != action.Allow:
		c.errs.reasons(d)
		return exitDenied
	case d.Outcome != action.Done:
		return errors.New(agent.Why(d))
	}
	c.confirm("signed_in", "Signed in. `writ doctor` tries the account.")
	return nil
}
