package api

import (
	"bytes"
	"context"
	"net/http"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/server"
)

// authorize is `writ hook` for a host whose hook is a plugin.
func (a *api) authorize(w http.ResponseWriter, r *http.Request, token caller) {
	body, whole := readBody(w, r)
	if !whole {
		return
	}
	if token.run != action.StandingRun {
		refuse(w, http.StatusBadRequest, "a hook's run is its conversation: leave out the header "+runHeader)
		return
	}
	host := hook.Find(r.PathValue("host"))
	// The host settles a tool's traits, and whether a hold is marked without a review, so the token must fix it too.
	if host.Name == "" || !strings.HasPrefix(token.Name+"-", host.Name+"-") {
		refuse(w, http.StatusNotFound, "the host must be one that Writ knows, and the token's agent must "+
			"have that name, alone or before a hyphen")
		return
	}
	call, err := host.Read(hook.Gateway, bytes.NewReader(body))
	if err == nil && call.Moment != hook.Before && !call.Governed {
		err = call.Note(r.Context(), a.Ledger, token.Name)
	}
	if err != nil || call.Governed || call.Moment != hook.Before {
		answer(w, http.StatusOK, call.Undecided(err))
		return
	}
	wiring, err := a.Wiring(r.Context())
	if err != nil {
		a.broken(w, err)
		return
	}
	server.Keep(r)
	d, err := call.Authorize(context.WithoutCancel(r.Context()), wiring.Config, wiring.Describer(), token.Name,
		engine.Tier(token.Tier))
	if err != nil {
		a.broken(w, err)
		return
	}
	answer(w, http.StatusOK, call.Host.AnswerTo(d))
}
