package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/mcp"
	"github.com/writ-engine/writ/internal/agent"
)

const pollEvery = 100 * time.Millisecond

// call proposes a call, and again each time that a person has answered its hold. Whatever goes wrong is a result that
// the model can read: a host may shut a server out after a few protocol errors.
func (g *gateway) call(ctx context.Context, params action.ToolCallParams) (*sdk.CallToolResult, error) {
	if len(params.Arguments) == 0 || string(params.Arguments) == "null" {
		params.Arguments = json.RawMessage("{}")
	}
	call := action.New(action.ToolCall, params, "")
	waiting, stop := context.WithTimeout(ctx, g.HoldWait)
	defer stop()
	for {
		e, err := g.Engine(ctx)
		if err != nil {
			g.Log.Error(err.Error())
			return failure("Writ cannot decide this call, so it was not made. Its operator can run `writ doctor`."), nil
		}
		if err := cmp.Or(ctx.Err(), g.present.Err()); err != nil {
			return nil, err
		}
		d := g.agent(e).Submit(ctx, call)
		if g.Decided != nil {
			g.Decided(d)
		}
		if d.Verdict != action.Hold {
			return answer(d), nil
		}
		g.Log.Info(fmt.Sprintf("a call of %s is held: see `writ approvals show %s`", params.Tool, d.ID))
		if !g.answered(waiting, d.ID) {
			g.Log.Info(fmt.Sprintf("no call waits for %s any longer: an approval serves the next that is the same", d.ID))
			return answer(d), nil
		}
	}
}

func (g *gateway) agent(e *engine.Engine) *engine.Agent {
	if g.Sandbox != "" {
		return e.Agent(g.Agent, g.Tier).InSandbox(g.Sandbox)
	}
	return e.Agent(g.Agent, g.Tier)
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

func answer(d action.Decision) *sdk.CallToolResult {
	var r mcp.Result
	switch {
	case d.Verdict == action.Hold:
		return failure("Writ holds this call until a person approves it. It has not been made.\n%s"+
			"The approval's id is %s. Tell the user, who can run `writ approvals show %[2]s`. "+
			"Once it is approved, make the same call again, with the same arguments.", reasons(d), d.ID)
	case d.Verdict != action.Allow:
		return failure("Writ denied this call. It has not been made.\n%sThe decision's id is %s.", reasons(d), d.ID)
	case d.Outcome == action.Failed:
		return failure("The call failed: %s\nThe decision's id is %s.", d.Error, d.ID)
	case d.Outcome != action.Done:
		return failure("It is unknown whether this call took effect: %s\nDo not make it again before a person has "+
			"checked. The decision's id is %s.", d.Error, d.ID)
	case json.Unmarshal(d.Result, &r) != nil:
		return failure("The call was made, but %s\nDo not make it again. The decision's id is %s.", d.Error, d.ID)
	}
	result := &sdk.CallToolResult{Content: []sdk.Content{}, IsError: r.IsError}
	for _, block := range r.Content {
		result.Content = append(result.Content, verbatim{block: block})
	}
	if r.StructuredContent != nil {
		result.StructuredContent = r.StructuredContent
	}
	if d.Action != nil { // the model would otherwise believe that its own arguments were sent
		result.Content = append(result.Content, &sdk.TextContent{
			Text: fmt.Sprintf("Writ made this call in an edited or redacted form: %s", d.Action.Params),
		})
	}
	return result
}

func reasons(d action.Decision) string {
	var text strings.Builder
	for _, r := range d.Reasons {
		fmt.Fprintf(&text, "%s: %s\n", r.Rule, r.Message)
		if r.Hint != "" {
			fmt.Fprintf(&text, "  hint: %s\n", r.Hint)
		}
	}
	if !d.RetryAt.IsZero() {
		fmt.Fprintf(&text, "It may be allowed from %s on.\n", d.RetryAt.Format(time.RFC3339))
	}
	return text.String()
}

func failure(format string, args ...any) *sdk.CallToolResult {
	text := &sdk.TextContent{Text: fmt.Sprintf(format, args...)}
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{text}}
}

// verbatim is a block of content of any type, as the engine returned it.
type verbatim struct {
	sdk.Content // never called; the interface has a method that only the SDK can write
	block       json.RawMessage
}

func (v verbatim) MarshalJSON() ([]byte, error) { return v.block, nil }
