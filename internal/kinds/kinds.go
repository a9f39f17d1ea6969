// Package kinds is the one table of the kinds of action that Writ defines. The loader checks rules against it, and
// whatever shows or stubs an action asks it, so that none of them names a kind. Start with [All].
package kinds

import (
	"slices"

	"github.com/writ-engine/writ/engine/action"
)

// A Kind is all that generic code knows of one kind.
type Kind struct {
	Name   string
	Params any      // a value of its params' type, or nil if it has none
	Omits  []string // the fields of that type that this kind does not take

	// RunFacts are the facts that it leaves on its run, each with a value of its type.
	RunFacts map[string]any
	// LimitedBy names the kinds of which a limit must cover one, or `writ policy check` warns of an agent that has this.
	LimitedBy []string
}

// All has each of them.
var All = slices.Concat(core, mail, moltbook)

var core = []Kind{
	{Name: action.HTTPRequest, Params: action.HTTPRequestParams{}},
	{Name: action.ToolCall, Params: action.ToolCallParams{}},
	{Name: action.WebSearch, Params: action.WebSearchParams{}},
	{Name: action.CalendarFreeBusy, Params: action.CalendarFreeBusyParams{}},
	{Name: action.NoticeSend, Params: action.NoticeSendParams{}},
	{Name: action.OAuthLogin, Params: action.OAuthLoginParams{}},
	{Name: action.ModelInspect, Params: action.ModelInspectParams{}},
	{Name: action.ModelGenerate, Params: action.ModelGenerateParams{}},
	{Name: action.ModelJudge, Params: action.ModelJudgeParams{}},
}
