// Package hook turns what a host says before it runs a tool into a tool.call, and has the engine authorize that. The
// host carries it out, so this governs a host that asks and obeys, and contains nothing. Start with [Hosts].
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
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/stub"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
)

// Gateway is the name under which a host is expected to know `writ mcp`.
const Gateway = "writ"

// RunPrefix begins the run of a conversation.
const RunPrefix = "/conversation/"

const event = "PreToolUse"

// A Call is one that a host is about to make.
type Call struct {
	action.ToolCallParams
	Host         Host
	Place        toolcall.Place
	Conversation string
	Asks         bool // the host can put a hold to its user
	Governed     bool // it goes to Writ's gateway, which decides it
}

// Read reads a host's input. Fields that it does not know are passed over, since hosts keep adding them.
func (h Host) Read(gateway string, from io.Reader) (Call, error) {
	data, err := io.ReadAll(io.LimitReader(from, action.MaxSize+1))
	if err != nil {
		return Call{}, err
	} else if len(data) > action.MaxSize {
		return Call{}, errors.New("the call has more than 1 MiB: make it in smaller parts")
	}
	in, err := decode(bytes.TrimPrefix(data, []byte("\ufeff")))
	switch {
	case h.Name == "":
		return Call{}, errors.New("the host is not one that Writ knows")
	case err != nil:
		return Call{}, fmt.Errorf("the hook's input is not a host's JSON: %w", err)
	case in.Event != event:
		return Call{}, fmt.Errorf("hook_event_name is %.40q: install this hook for PreToolUse only", in.Event)
	case in.Session == "" || len(in.Session) > 256 || in.Tool == "" || !filepath.IsAbs(in.Dir) ||
		!bytes.HasPrefix(in.Input, []byte("{")):
		return Call{}, errors.New("the hook's input needs session_id, an absolute cwd, tool_name and a tool_input object")
	}
	c := Call{
		ToolCallParams: action.ToolCallParams{Server: h.Name, Tool: in.Tool, Arguments: in.Input}, Host: h,
		Place: toolcall.Place{Dir: in.Dir, HostFiles: in.HostFiles}, Conversation: in.Session,
		// In these two modes nobody is meant to be asked.
		Asks: h.Asks && in.Mode != "bypassPermissions" && in.Mode != "dontAsk",
	}
	name, marked := strings.CutPrefix(in.Tool, "mcp__")
	if server, rest, found := strings.Cut(name, "__"); found && (marked || h.BareMCPNames) {
		c.Server, c.Tool, c.Governed = server, rest, server == gateway && gateway != ""
		if IsHost(server) {
			c.Server = "mcp-" + server // it must not get the traits of built-in tools
		}
	}
	c.Place.BuiltIn = c.Server == h.Name
	return c, nil
}

type input struct {
	Event, Session, Dir, Mode, Tool string
	Input                           json.RawMessage
	HostFiles                       []string // sent by Writ's own plugin
}

// decode takes each field by its exact name. A struct's tags would let Tool_Name replace tool_name.
func decode(data []byte) (input, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return input{}, err
	}
	in := input{Input: fields["tool_input"]}
	if value, found := fields["host_files"]; found && json.Unmarshal(value, &in.HostFiles) != nil {
		return input{}, errors.New("host_files must be a list of paths")
	}
	for name, text := range map[string]*string{
		"hook_event_name": &in.Event, "session_id": &in.Session, "cwd": &in.Dir, "permission_mode": &in.Mode,
		"tool_name": &in.Tool,
	} {
		if value, found := fields[name]; found && json.Unmarshal(value, text) != nil {
			return input{}, fmt.Errorf("%s must be a string", name)
		}
	}
	return in, nil
}

// Authorize decides a call as an agent, in the run of its conversation. The engine is made of c, less its kinds.
func (call Call) Authorize(
	ctx context.Context, c engine.Config, d toolcall.Describer, agent string, tier engine.Tier,
) (action.Decision, error) {
	describe := func(ctx context.Context, a action.Action) (engine.Effect, error) {
		return d.Describe(ctx, a, call.Place)
	}
	c.Kinds = []engine.Kind{{Name: action.ToolCall, Schema: toolcall.Schema, Adapter: stub.Adapter(describe)}}
	e, err := engine.New(c)
	if err != nil {
		return action.Decision{}, err
	}
	proposal := action.New(action.ToolCall, call.ToolCallParams, "")
	return e.Agent(agent, tier).InRun(RunPrefix+call.Conversation).Authorize(ctx, proposal, call.Asks), nil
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
		return Answer{Block, fmt.Sprintf("Writ denies this call: %s. Decision %s.", why, d.ID), d.ID}
	case d.Outcome != action.Delegated:
		return Answer{Block, fmt.Sprintf("Writ holds this call for a person: %s. Tell the user. Once they have run "+
			"`writ approvals approve %s`, make the very same call again.", why, d.ID), d.ID}
	case d.Verdict == action.Allow:
		return Answer{Do: Proceed, ID: d.ID}
	}
	if h.MaxQuestion > 0 {
		why = shortReasons(d.Reasons, h.MaxQuestion)
	}
	return Answer{Ask, "Writ asks: " + why + ".", d.ID}
}
