package api

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/server"
)

// authorize is `writ hook` for a host whose hook is a plugin.
func (a *api) authorize(w http.ResponseWriter, r *http.Request, token ledger.Token) {
	body, whole := readBody(w, r)
	if !whole {
		return
	}
	host := r.PathValue("host")
	// The host settles a tool's traits, and whether a hold is marked without a review, so the token must fix it too.
	if !slices.Contains(hook.Hosts, host) || !strings.HasPrefix(token.Name+"-", host+"-") {
		refuse(w, http.StatusNotFound, "the host must be claude-code, codex or openclaw, and the token's agent must "+
			"have that name, alone or before a hyphen")
		return
	}
	call, err := hook.Read(host, hook.Gateway, bytes.NewReader(body))
	if err != nil {
		answer(w, http.StatusOK, hook.Answer{Do: hook.Block, Reason: err.Error()})
		return
	} else if call.Governed {
		answer(w, http.StatusOK, hook.Answer{Do: hook.Proceed})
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
	answer(w, http.StatusOK, hook.AnswerTo(d))
}
