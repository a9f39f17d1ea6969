package hook

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

// Note records what a host says at the [Start] of a conversation or [After] a call. It needs no policy.
func (call Call) Note(ctx context.Context, l *ledger.Ledger, agent string) (err error) {
	switch call.Moment {
	case Start:
		_, err = call.fixProject(ctx, l, agent)
	case After:
		_, err = l.ReportRan(ctx, agent, call.run(), call.action())
	}
	return err
}

func (call Call) run() string { return cmp.Or(call.sandbox, RunPrefix+call.Conversation) }

func (call Call) action() action.Action { return action.New(action.ToolCall, call.ToolCallParams, "") }

// fixProject returns the folder that the conversation works on, or "" if that is not known yet. The model chooses a
// call's workdir, and a host may pass that on as the cwd, so such a call does not settle it.
func (call Call) fixProject(ctx context.Context, l *ledger.Ledger, agent string) (string, error) {
	if call.sandbox != "" {
		return call.Place.Project, nil
	}
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(call.Arguments, &arguments) // a start has none
	offer := call.Place.Project
	if offer == "" && arguments["workdir"] == nil {
		offer = call.Place.Dir
	}
	return l.FixFolder(ctx, agent, call.run(), offer)
}
