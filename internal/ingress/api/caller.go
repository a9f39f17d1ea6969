package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/server"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	runHeader   = "Writ-Run"
	maxRunName  = 128
	maxInFlight = 16 // of one agent; its further requests wait, and use up no other agent's room
)

var runName = lazyregexp.New(`^[!-+\--~]+$`) // a comma would be two headers that a proxy has joined

// A caller is who makes a request, and in which run.
type caller struct {
	ledger.Token
	run string
}

func (c caller) agent(e *engine.Engine) *engine.Agent {
	return e.Agent(c.Name, engine.Tier(c.Tier)).InRun(c.run)
}

// runs begins each run that the token has named.
func (c caller) runs() string { return app.TokenRunPrefix + c.ID + "/" }

// shown returns a decision as this request may see it. What was read stays in the run that has its marks.
func (c caller) shown(d action.Decision) action.Decision {
	if d.Run != c.run && (c.run != action.StandingRun || strings.HasPrefix(d.Run, app.TokenRunPrefix)) {
		d.Result = nil
	}
	return d
}

// A refusal is why a request gets no further. Its caller may read it.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

// identify looks the token up each time, so its revocation or its end holds at once.
func (a *api) identify(ctx context.Context, header http.Header) (caller, error) {
	scheme, secret, _ := strings.Cut(header.Get("Authorization"), " ")
	token, err := a.Ledger.Token(ctx, ledger.TokenAgent, strings.TrimSpace(secret))
	if expired, ok := errors.AsType[ledger.ExpiredError](err); ok {
		return caller{}, refusal{http.StatusUnauthorized, expired.Error() + ": get a new one from `writ token create`"}
	} else if errors.Is(err, ledger.ErrNotFound) || !strings.EqualFold(scheme, "Bearer") || token.Name == app.Operator {
		return caller{}, refusal{
			http.StatusUnauthorized, "send Authorization: Bearer TOKEN, with a token from `writ token create`",
		}
	} else if err != nil {
		return caller{}, err
	}
	c := caller{token, action.StandingRun}
	switch names := header.Values(runHeader); {
	case len(names) == 0:
	case !token.Runs:
		return caller{}, refusal{http.StatusForbidden, "this token may not name a run: leave out the header " +
			runHeader + ", or use a token from `writ token create --runs`"}
	case len(names) > 1 || len(names[0]) > maxRunName || !runName.MatchString(names[0]):
		return caller{}, refusal{http.StatusBadRequest, fmt.Sprintf("send %s once, with a name such as ticket-17: "+
			"1 to %d visible ASCII characters, and no comma", runHeader, maxRunName)}
	default:
		c.run = c.runs() + names[0]
	}
	return c, nil
}

// enter takes one of the agent's places for requests in flight.
func (a *api) enter(agent string) (leave func(), err error) {
	room, _ := a.room.LoadOrStore(agent, make(chan struct{}, maxInFlight))
	select {
	case room.(chan struct{}) <- struct{}{}:
		return func() { <-room.(chan struct{}) }, nil
	case <-time.After(server.Patience / 2):
		return nil, refusal{http.StatusTooManyRequests, "this agent has too many requests in flight, and nothing was decided"}
	}
}

type agentHandler func(http.ResponseWriter, *http.Request, caller)

func (a *api) asAgent(handle agentHandler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, err := a.identify(r.Context(), r.Header)
		if err != nil {
			a.turnAway(w, err)
			return
		}
		leave, err := a.enter(c.Name)
		if err != nil {
			a.turnAway(w, err)
			return
		}
		defer leave()
		handle(w, r, c)
	})
}

func (a *api) turnAway(w http.ResponseWriter, err error) {
	r, refused := errors.AsType[refusal](err)
	switch {
	case !refused:
		a.broken(w, err)
		return
	case r.status == http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case r.status == http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	refuse(w, r.status, r.message)
}
