package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/app"
)

func (c *cli) login(ctx context.Context, o opened) error {
	o.Person = &oauth.Person{Pasted: os.Stdin, Show: func(url string) {
		c.errs.printf("Open this address in a browser, and sign in:\n\n%s\n\nIf the browser is on another machine, it ends "+
			"on a page that does not load. Paste that page's address here.\n", url)
	}}
	w, err := o.Wire(ctx, o.ledger)
	if err != nil {
		return err
	}
	login, err := w.Login(o.args[0])
	if err != nil {
		return err
	}
	e, err := engine.New(w.Config)
	if err != nil {
		return err
	}
	var d action.Decision
	for seen := 0; seen < len(login.Origins()) && d.Outcome != action.Done; { // a try may come upon another origin
		seen = len(login.Origins())
		d = e.Agent(app.Operator, engine.Auto).Submit(ctx,
			action.New(action.OAuthLogin, action.OAuthLoginParams{Account: login.Name}, ""))
	}
	switch origins := login.Origins(); {
	case d.Because("domains.origin"):
		origins = slices.DeleteFunc(origins, func(origin string) bool {
			return !slices.ContainsFunc(d.Reasons, func(r action.Reason) bool {
				return strings.Contains(r.Message, strconv.Quote(origin))
			})
		})
		c.errs.line("denied: domains.origin: add %s to agents.%s.origins in %s",
			strings.Trim(fmt.Sprintf("%q", origins), "[]"), login.Agent, o.SettingsPath())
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
