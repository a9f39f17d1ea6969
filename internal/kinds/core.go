package kinds

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/writ-engine/writ/engine/action"
)

var core = []Kind{
	{
		Name: action.HTTPRequest, Params: action.HTTPRequestParams{},
		Label: "Send an HTTP request", Intent: "send an HTTP request", Step: requestStep, Summary: requestSummary,
	},
	{Name: action.ToolCall, Params: action.ToolCallParams{}, Label: "Call a tool", Intent: "call a tool"},
	{
		Name: action.WebSearch, Params: action.WebSearchParams{}, Section: "search",
		Label: "Search the web", Step: queryStep,
	},
	{
		Name: action.CalendarFreeBusy, Params: action.CalendarFreeBusyParams{}, Section: "calendar",
		Label: "Look at the calendar",
	},
	{Name: action.NoticeSend, Params: action.NoticeSendParams{}, Section: "notices"},
	{Name: action.OAuthLogin, Params: action.OAuthLoginParams{}},
}

func requestStep(r Record) []Field {
	p := as[action.HTTPRequestParams](r.Params)
	return []Field{{Label: "Request", Text: strings.TrimSpace(p.Method + " " + p.URL)}, {"body", p.Body, true}}
}

func requestSummary(params json.RawMessage) (words []string, texts []Field) {
	p := as[action.HTTPRequestParams](params)
	if p.Body != "" {
		texts = []Field{{Label: "body", Text: p.Body}}
	}
	return []string{cmp.Or(p.Method, "GET"), p.URL}, texts
}

func queryStep(r Record) []Field {
	return []Field{{Label: "Query", Text: as[action.WebSearchParams](r.Params).Query}}
}
