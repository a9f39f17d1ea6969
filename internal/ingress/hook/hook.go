// Package hook turns what a host says before it runs a tool into a tool.call, and has the engine authorize that. The
// host carries it out, so this governs a host that asks and obeys, and contains nothing. Start with [Hosts].
//
// A conversation's project is the folder in which it started, also once it is resumed elsewhere. If the host did not
// report the start, it is the host's project variable, or else the cwd of the first call that has no workdir. It is
// forgotten after 90 days without a call. A subagent's calls count in the conversation that started it.
package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/stub"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
)

// Gateway is the name under which a host is expected to know `writ mcp`.
const Gateway = "writ"

// RunPrefix begins the run of a conversation.
const RunPrefix = "/conversation/"

// A report has the call's result too, which is passed over.
const maxInput = 64 << 20

// A Moment says why a host runs the hook.
type Moment int

// The moments. Only the first is answered: nothing that goes wrong at the others holds the host up.
const (
	Before Moment = iota // it is about to make a call
	Start                // a conversation starts
	After                // it has made a call
)

// A Call is one that a host is about to make or has made. At the [Start] it has no tool.
type Call struct {
	action.ToolCallParams
	Host         Host
	Moment       Moment
	Place        toolcall.Place // its Project is only an offer: the conversation's first one stands
	Conversation string
	Asks         bool // the host can put a hold to its user
	Governed     bool // it goes to Writ's gateway, which decides it

	sandbox string // the run, if it is made in one
}

// Read reads a host's input. Fields that it does not know are passed over, since hosts keep adding them. With an error
// it returns the moment alone, if that is known.
func (h Host) Read(gateway string, from io.Reader) (Call, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxInput))
	if err != nil {
		return Call{}, err
	}
	in, err := decode(bytes.TrimPrefix(data, []byte("\ufeff")))
	moment, known := h.Events.moment(in.Event)
	switch {
	case h.Name == "":
		err = errors.New("the host is not one that Writ knows")
	case moment == Before && len(data) > action.MaxSize:
		err = errors.New("the call has more than 1 MiB: make it in smaller parts")
	case err != nil:
		err = fmt.Errorf("the hook's input is not a host's JSON: %w", err)
	case !known:
		err = fmt.Errorf("hook_event_name is %.40q, not %s: run `writ hook install %s`",
			in.Event, h.Events.before(), h.Name)
	case in.Session == "" || len(in.Session) > 256 || !filepath.IsAbs(in.Dir) ||
		moment != Start && (in.Tool == "" || !bytes.HasPrefix(in.Input, []byte("{"))):
		err = errors.New("the hook's input needs session_id, an absolute cwd, tool_name and a tool_input object")
	}
	if err != nil {
		return Call{Moment: moment}, err
	}
	h.SkipsPrompt = h.SkipsPrompt && in.Mode != "plan" // there the prompt is what keeps the agent to planning
	c := Call{
		ToolCallParams: action.ToolCallParams{Server: h.Name, Tool: in.Tool, Arguments: in.Input}, Host: h, Moment: moment,
		Place: toolcall.Place{Dir: in.Dir, HostFiles: in.HostFiles}, Conversation: in.Session,
		// In these two modes nobody is meant to be asked.
		Asks: h.Asks && in.Mode != "bypassPermissions" && in.Mode != "dontAsk" && !in.Unattended,
	}
	if server, tool, served := h.server(in); served && moment != Start {
		c.Server, c.Tool, c.Governed = server, tool, server == gateway && gateway != ""
		if IsHost(server) {
			c.Server = "mcp-" + server // it must not get the traits of built-in tools
		}
	}
	c.Place.BuiltIn = c.Server == h.Name
	return c, nil
}

func (e Events) before() string { return cmp.Or(e.Before, preToolUse) }

func (e Events) moment(event string) (m Moment, known bool) {
	switch {
	case slices.Contains(e.After, event):
		return After, true
	case event == e.Start && event != "":
		return Start, true
	}
	return Before, event == e.before()
}

// server returns the MCP server that a tool belongs to, and its name there.
func (h Host) server(in input) (server, tool string, served bool) {
	if h.MCPContext {
		return in.Server, in.ServerTool, in.Server != "" && in.ServerTool != ""
	}
	name, marked := strings.CutPrefix(in.Tool, "mcp__")
	server, tool, served = strings.Cut(name, "__")
	return server, tool, served && (marked || h.BareMCPNames)
}

// In adds what the host says in the environment of its hook.
func (call Call) In(getenv func(string) string) Call {
	if root := getenv(call.Host.ProjectVariable); filepath.IsAbs(root) {
		call.Place.Project = root
	}
	if call.Host.Unattended != nil && call.Host.Unattended(getenv) {
		call.Asks = false
	}
	return call
}

type input struct {
	Event, Session, Dir, Mode, Tool string
	Input                           json.RawMessage
	Server, ServerTool              string // from mcp_context

	// Writ's own plugin sends these.
	HostFiles  []string
	Unattended bool
}

func decode(data []byte) (in input, err error) {
	var served json.RawMessage
	err = decodeFields(data, map[string]any{
		"hook_event_name": &in.Event, "session_id": &in.Session, "cwd": &in.Dir, "permission_mode": &in.Mode,
		"tool_name": &in.Tool, "tool_input": &in.Input, "mcp_context": &served, "host_files": &in.HostFiles,
		"unattended": &in.Unattended,
	})
	if err == nil && served != nil {
		err = decodeFields(served, map[string]any{"server_name": &in.Server, "tool_name": &in.ServerTool})
	}
	return in, err
}

// decodeFields takes each field by its exact name. A struct's tags would let Tool_Name replace tool_name.
func decodeFields(data []byte, into map[string]any) error {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(data, &fields)
	for name, target := range into {
		if value, found := fields[name]; found && json.Unmarshal(value, target) != nil {
			err = fmt.Errorf("%s has the wrong type", name)
		}
	}
	return err
}

// Authorize decides a call as an agent, in the run of its conversation. The engine is made of c, less its kinds.
func (call Call) Authorize(
	ctx context.Context, c engine.Config, d toolcall.Describer, agent string, tier engine.Tier,
) (action.Decision, error) {
	project, err := call.fixProject(ctx, c.Ledger, agent)
	if err != nil {
		return action.Decision{}, err
	}
	call.Place.Project = project
	describe := func(ctx context.Context, a action.Action) (engine.Effect, error) {
		return d.Describe(ctx, a, call.Place)
	}
	c.Kinds = []engine.Kind{{Name: action.ToolCall, Schema: toolcall.Schema, Adapter: stub.Adapter(describe)}}
	e, err := engine.New(c)
	if err != nil {
		return action.Decision{}, err
	}
	proposer := e.Agent(agent, tier).InRun(call.run())
	if call.sandbox != "" {
		proposer = proposer.InSandbox(call.sandbox)
	}
	return c.Ledger.WithApprovals(ctx, proposer.Authorize(ctx, call.action(), call.Asks)), nil
}

// What a host is to do with a call.
const (
	Proceed = "proceed"
	Ask     = "ask"
	Block   = "block"
)

// An Answer is what a host is told.
type Answer struct {
	Do     string `json:"do"`
	Reason string `json:"reason,omitempty"`
	ID     string `json:"id,omitempty"` // of the decision

	SkipPrompt bool `json:"skip_prompt,omitempty"` // it may proceed without a question of its own
}

// AnswerTo blocks unless the decision leaves the host's very call to it.
func (h Host) AnswerTo(d action.Decision) Answer {
	var reasons []string
	for _, r := range d.Reasons {
		reasons = append(reasons, fmt.Sprintf("%s (%s)", r.Message, r.Rule))
		if d.Verdict == action.Deny && r.Hint != "" {
			reasons[len(reasons)-1] += "; hint: " + r.Hint
		}
	}
	why := strings.Join(reasons, ". ")
	switch {
	case d.Verdict == action.Deny || d.Action != nil:
		why = cmp.Or(why, "policy would redact it, and a hook cannot change a call")
		return Answer{Do: Block, ID: d.ID, Reason: fmt.Sprintf("Writ denies this call: %s. Decision %s.", why, d.ID)}
	case d.Outcome != action.Delegated && d.Awaits() != "":
		return Answer{Do: Block, ID: d.ID, Reason: fmt.Sprintf("Writ holds this call: %s. %s Tell the user. "+
			"Once they have approved hold %s in Writ's console, make the very same call again.", why, d.Awaits(), d.ID)}
	case d.Outcome != action.Delegated:
		return Answer{Do: Block, ID: d.ID, Reason: fmt.Sprintf("Writ holds this call for a person: %s. Tell the user. "+
			"Once they have run `writ approvals approve %s`, make the very same call again.", why, d.ID)}
	case d.Verdict == action.Allow:
		return Answer{Do: Proceed, ID: d.ID, SkipPrompt: d.SkipPrompt && h.SkipsPrompt}
	}
	if h.MaxQuestion > 0 {
		why = shortReasons(d.Reasons, h.MaxQuestion)
	} else if _, err := ledger.Covers(d.Reasons); err == nil {
		why += fmt.Sprintf(". To allow like calls for a while, run `writ approvals approve %s --for 1h`", d.ID)
	}
	return Answer{Do: Ask, ID: d.ID, Reason: "Writ asks: " + why + "."}
}

// Undecided answers a call that policy was not asked about. An error blocks it, unless it is only a report.
func (call Call) Undecided(err error) Answer {
	switch {
	case err == nil:
		return Answer{Do: Proceed}
	case call.Moment == Before:
		return Answer{Do: Block, Reason: err.Error()}
	}
	return Answer{Do: Proceed, Reason: "Writ did not record this: " + err.Error()}
}

// Output returns, as a value for JSON, what a hook prints for an answer that does not block, or nil for nothing.
func (h Host) Output(a Answer) any {
	type output struct {
		Event    string `json:"hookEventName"`
		Decision string `json:"permissionDecision"`
		Reason   string `json:"permissionDecisionReason"`
	}
	switch {
	case h.Settings.Plugin:
		return a
	case a.Do == Ask:
		return map[string]output{"hookSpecificOutput": {h.Events.before(), "ask", a.Reason}}
	case a.SkipPrompt:
		return map[string]output{"hookSpecificOutput": {h.Events.before(), "allow", "Writ allows it: decision " + a.ID}}
	}
	return nil
}
