package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/ingress/gateway"
	"github.com/writ-engine/writ/internal/ingress/server"
)

const maxHoldWait = time.Hour

// serveMCP hands a request to the gateway. Only a proposal takes one of the agent's places, so that neither a stream
// nor a call that waits for a person keeps out other calls, or a cancellation.
func (a *api) serveMCP(w http.ResponseWriter, r *http.Request) {
	c, err := a.identify(r.Context(), r.Header)
	if err == nil {
		err = a.checkEndpoint(r, c)
	}
	var wait time.Duration
	if err == nil {
		wait, err = holdWait(r)
	}
	if err != nil {
		a.turnAway(w, err)
		return
	}
	ctx, end := context.WithCancel(r.Context())
	defer end()
	go a.endWithToken(ctx, r.Header, end)

	out := patientWriter{w}
	defer out.extend() // for the end of the answer
	a.gateway.Serve(ctx, out, r, r.PathValue("server"), gateway.Caller{
		ID: c.ID, As: c.agent, HoldWait: wait,
		Admit: func() (func(action.Verdict), error) { return a.admit(r, c) },
	})
}

// checkEndpoint keeps the servers' lists, which are no actions, from a token that could call nothing.
func (a *api) checkEndpoint(r *http.Request, c caller) error {
	names := a.Servers(a.Ledger).Names()
	if len(names) == 0 {
		return refusal{http.StatusNotFound, "writ.yaml names no MCP server: add one under mcp.servers"}
	}
	if granted, err := a.MayCallTools(r.Context(), c.Name); err != nil {
		return err
	} else if !granted {
		return refusal{http.StatusForbidden, fmt.Sprintf("this token's agent may call no tool: add tool.call to "+
			"agents.%s.kinds in the settings", c.Name)}
	}
	if only := r.PathValue("server"); only != "" && !slices.Contains(names, only) {
		return refusal{http.StatusNotFound, fmt.Sprintf("there is no server %.40q: /mcp offers all of %q", only, names)}
	}
	return nil
}

func holdWait(r *http.Request) (time.Duration, error) {
	if !r.URL.Query().Has("wait") {
		return gateway.HoldWait, nil
	}
	wait, err := time.ParseDuration(r.URL.Query().Get("wait"))
	if err != nil || wait < 0 || wait > maxHoldWait {
		return 0, refusal{http.StatusBadRequest, "wait is how long a held call waits: write it like 20s, from 0s to 1h"}
	}
	return wait, nil
}

// admit looks the token up once more, since the call may have waited.
func (a *api) admit(r *http.Request, c caller) (func(action.Verdict), error) {
	leave, err := a.enter(c.Name)
	if err != nil {
		return nil, err
	}
	if _, err := a.identify(context.WithoutCancel(r.Context()), r.Header); err != nil {
		leave()
		if _, refused := errors.AsType[refusal](err); !refused {
			a.Log.Error("a request could not be decided", zap.Error(err))
			return nil, errors.New(unable)
		}
		return nil, fmt.Errorf("its token has ended: %w", err)
	}
	release := server.Keep(r)
	return func(v action.Verdict) {
		if leave(); v == action.Hold {
			release()
		}
	}, nil
}

// endWithToken ends a stream, or a wait for a person, that outlasts its token.
func (a *api) endWithToken(ctx context.Context, header http.Header, end func()) {
	defer end()
	for agent.Sleep(ctx, time.Second); ctx.Err() == nil; agent.Sleep(ctx, time.Second) {
		if _, err := a.identify(ctx, header); errors.As(err, new(refusal)) {
			return
		}
	}
}

// A patientWriter gives the client its time to take each write, however long the answer is in coming.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Write(p []byte) (int, error) {
	w.extend()
	return w.ResponseWriter.Write(p)
}

func (w patientWriter) extend() {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(server.Patience)) // the client may have left
}

func (w patientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
