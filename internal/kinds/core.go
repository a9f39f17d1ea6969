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
	{
		Name: action.TaskStart, Params: action.TaskStartParams{}, Label: "Start the task", Intent: "start a task",
		Step: taskStartStep, Stub: func(c StubCall) []Fact { return []Fact{{"run", "task", c.Params}} },
	},
	{Name: action.TaskEnd, Params: action.TaskEndParams{}, Label: "End the task", Intent: "end a task", Step: taskEndStep},
}

func taskStartStep(r Record) []Field {
	p := as[action.TaskStartParams](r.Params)
	return []Field{{Label: "Item", Text: p.Item}, {"task", p.Text, true}}
}

func taskEndStep(r Record) []Field {
	p := as[action.TaskEndParams](r.Params)
	return []Field{{p.Status, p.Text, true}}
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
