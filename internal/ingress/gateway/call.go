package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/mcp"
	"github.com/writ-engine/writ/internal/plainjson"
)

// call answers whatever goes wrong with a result that the model can read: a host may shut a server out after a few
// protocol errors.
func (g *gateway) call(ctx context.Context, req sdk.Request, p action.ToolCallParams) (*sdk.CallToolResult, error) {
	if len(p.Arguments) == 0 || string(p.Arguments) == "null" {
		p.Arguments = json.RawMessage("{}")
	}
	var r mcp.Result
	var long plainjson.Long
	d, err := g.propose(ctx, req, p)
	if g.output != nil {
		d.Result, long = plainjson.Outline(d.Result)
	}
	if problem := decode(d, err, &r); problem != "" {
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: problem}}}, nil
	}
	for _, block := range r.Content {
		g.noteLink(p.Server, block, long)
	}
	if !long.Empty() {
		g.output.expect(long)
	}
	return answer(d, r), nil
}

// decode reads the result of a proposal, or says why there is none.
func decode(d action.Decision, err error, result any) (problem string) {
	switch {
	case err != nil:
		return fmt.Sprintf("Writ has not made this call: %v.", err)
	case d.Verdict == action.Hold && d.Awaits() != "":
		return fmt.Sprintf("Writ holds this call. It has not been made.\n%s%s Tell the user. Once they have approved "+
			"hold %s in Writ's console, make the same call again, with the same arguments.", reasons(d), d.Awaits(), d.ID)
	case d.Verdict == action.Hold:
		return fmt.Sprintf("Writ holds this call until a person approves it. It has not been made.\n%s"+
			"The approval's id is %s. Tell the user, who can run `writ approvals show %[2]s`. "+
			"Once it is approved, make the same call again, with the same arguments.", reasons(d), d.ID)
	case d.Verdict != action.Allow:
		return fmt.Sprintf("Writ denied this call. It has not been made.\n%sThe decision's id is %s.", reasons(d), d.ID)
	case d.Outcome == action.Failed:
		return fmt.Sprintf("The call failed: %s\nThe decision's id is %s.", d.Error, d.ID)
	case d.Outcome != action.Done:
		return fmt.Sprintf("It is unknown whether this call took effect: %s\nDo not make it again before a person has "+
			"checked. The decision's id is %s.", d.Error, d.ID)
	case json.Unmarshal(d.Result, result) != nil:
		return fmt.Sprintf("The call was made, but %s\nDo not make it again. The decision's id is %s.", d.Error, d.ID)
	}
	return ""
}

func answer(d action.Decision, r mcp.Result) *sdk.CallToolResult {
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

// verbatim is a block of content of any type, as the engine returned it.
type verbatim struct {
	sdk.Content // never called; the interface has a method that only the SDK can write
	block       json.RawMessage
}

func (v verbatim) MarshalJSON() ([]byte, error) { return v.block, nil }
