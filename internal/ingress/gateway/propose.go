package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/mcp"
	"github.com/writ-engine/writ/internal/agent"
)

const pollEvery = 100 * time.Millisecond

// A Caller is who makes one request. Nothing in an MCP message has a say in it.
type Caller struct {
	ID       string // of its credential, to which its sessions belong
	As       func(*engine.Engine) *engine.Agent
	HoldWait time.Duration

	// Admit comes before each proposal, which its error prevents. The caller may read that error. Leave comes after it.
	Admit func() (leave func(action.Verdict), err error)

	present context.Context // ends when no answer can reach it, or no call is to be started for it
}

func (g *gateway) callerOf(req sdk.Request) Caller {
	if extra := req.GetExtra(); extra != nil && extra.TokenInfo != nil {
		return extra.TokenInfo.Extra[callerKey].(Caller)
	}
	return Caller{
		As: g.agent, HoldWait: g.HoldWait, present: g.present,
		Admit: func() (func(action.Verdict), error) { return func(action.Verdict) {}, nil },
	}
}

func (g *gateway) agent(e *engine.Engine) *engine.Agent {
	if g.Sandbox != "" {
		return e.Agent(g.Agent, g.Tier).InSandbox(g.Sandbox)
	}
	return e.Agent(g.Agent, g.Tier)
}

var errUnable = errors.New("it cannot decide now, and its operator can run `writ doctor`")

// propose proposes a call, and again each time that a person has answered its hold. After an error nothing was done.
func (g *gateway) propose(ctx context.Context, req sdk.Request, params action.ToolCallParams) (action.Decision, error) {
	caller, call := g.callerOf(req), action.New(action.ToolCall, params, "")
	waiting, stop := context.WithTimeout(ctx, caller.HoldWait)
	defer stop()
	defer context.AfterFunc(caller.present, stop)()
	for waited := false; ; waited = true {
		d, err := g.submit(ctx, req, call, waited)
		if err != nil || d.Verdict != action.Hold {
			return d, err
		}
		g.Log.Info(fmt.Sprintf("a call of %s is held: see `writ approvals show %s`", params.Tool, d.ID))
		if !g.answered(waiting, d.ID) {
			g.Log.Info(fmt.Sprintf("the call has stopped waiting: once %s is approved, the same call will pass", d.ID))
			return g.Ledger.WithApprovals(ctx, d), nil
		}
	}
}

func (g *gateway) submit(
	ctx context.Context, req sdk.Request, call action.Action, waited bool,
) (d action.Decision, err error) {
	caller := g.callerOf(req)
	e, err := g.Engine(ctx)
	if err != nil {
		g.Log.Error(err.Error())
		return d, errUnable
	}
	leave, err := caller.Admit()
	if err != nil {
		return d, err
	}
	defer func() { leave(d.Verdict) }()
	if cmp.Or(ctx.Err(), caller.present.Err()) != nil {
		return d, errors.New("it is stopping, or the caller has left")
	}
	submit := caller.As(e).Submit
	if waited {
		submit = caller.As(e).Resubmit
	}
	d = submit(withProgress(ctx, req, e), call)
	if g.Decided != nil {
		g.Decided(d)
	}
	return d, nil
}

// withProgress passes the server's reports on, if the caller has asked for them.
func withProgress(ctx context.Context, req sdk.Request, e *engine.Engine) context.Context {
	token := req.GetParams().GetMeta()["progressToken"]
	if token == nil {
		return ctx
	}
	return mcp.WithProgress(ctx, func(p sdk.ProgressNotificationParams) {
		p.ProgressToken, p.Message = token, fmt.Sprintf("%.1000s", e.MaskText(ctx, p.Message))
		_ = req.GetSession().(*sdk.ServerSession).NotifyProgress(ctx, &p) // the call does not depend on it
	})
}

// answered waits until a hold is no longer pending, and reports whether that came to pass.
func (g *gateway) answered(ctx context.Context, id string) bool {
	for {
		agent.Sleep(ctx, pollEvery)
		if ctx.Err() != nil {
			return false
		}
		if hold, err := g.Ledger.Approval(ctx, id); err == nil && hold.State != "pending" {
			return true
		}
	}
}
