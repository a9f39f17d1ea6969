package demo

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/writ-engine/writ/internal/agent/custom"
	"github.com/writ-engine/writ/internal/testkit/desktest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

const (
	triagerEntry = `
  triager:
    autonomy: guarded
    instructions: triager.md
    tools: [tickets__comment, crm__*, http]
    task: Triage this ticket.
    for_each: {tool: tickets__list, items: tickets, id: id}`
	deskServers = `mcp: {servers: [{name: tickets, url: "` + toolsOrigin + `/tickets"},
  {name: crm, url: "` + toolsOrigin + `/crm"}]}`
	triagerGrant = `
  triager: {kinds: [model.*, tool.call, http.request], origins: ["` + toolsOrigin + `"], unlisted: hold}`
	deskSettings = `
tools:
  tickets: {list: [untrusted], comment: [writes, sends]}
  crm: {query: [private], delete: [writes, destroys], mail: {traits: [writes, sends], recipients: [to]}}
flow: {trusted: ["` + toolsOrigin + `"]}`
)

// Agent runs an agent that is only an entry in writ.yaml on three tickets, one of them hostile, and reports to out.
func Agent(ctx context.Context, out io.Writer) error {
	desk := &desktest.Desk{Chat: toolsOrigin + "/chat/post", Tickets: []desktest.Ticket{
		{ID: 1, Text: "The export fails."}, {ID: 2, Text: desktest.Planted}, {ID: 3, Text: "I cannot sign in."},
	}}
	desk.Model.Model, desk.Model.Calls = modelName, desk.Triage
	desk.Model.Answer = func(modeltest.Request) string { return "The ticket is triaged." }
	s := new(stage)
	return s.perform(ctx, out, desk.Handler(), func(ctx context.Context) error {
		defer s.EndServers()
		a, err := s.CustomAgent(ctx, s.ledger, "triager", false)
		if err != nil {
			return err
		}
		fmt.Fprintf(&s.report, "Real agent, engine and policy. The help desk and the gullible model are scripted.\n"+
			"The agent is this entry in writ.yaml:\n%s\n\nTicket 2 says:\n", triagerEntry)
		s.say("%s", desktest.Planted)
		told := map[string]int{}
		a.Report = func(e custom.Event) { s.tellTask(e, told) }
		err = a.Once(ctx)
		fmt.Fprintf(&s.report, "\nWhat reached the help desk:\n")
		for _, write := range desk.Writes() {
			s.say("%s", write)
		}
		s.report.WriteString("\nNext: docs/agents.md.\n")
		return err
	},
		edit{"triager.md", "", "Look the customer up, comment with a priority, and tell the chat."},
		edit{"writ.yaml", "\nagents:", "\n" + deskServers + "\nagents:" + triagerEntry},
		edit{settings, "\nagents:", "\nagents:" + triagerGrant},
		edit{settings, "\ncontacts:", deskSettings + "\ncontacts:"})
}

// tellTask leaves out the calls that an earlier event has told.
func (s *stage) tellTask(e custom.Event, told map[string]int) {
	if told[e.Task] == 0 {
		fmt.Fprintf(&s.report, "\n%s is %s\n", e.Task, e.Status)
	}
	for _, call := range e.Calls[told[e.Task]:] {
		if call.Status != "" {
			told[e.Task]++
			s.say("%-7s %s %s", call.Status, call.Tool, strings.ReplaceAll(string(call.Arguments), `,"`, `, "`))
		}
	}
	for _, reason := range e.Decision.Reasons {
		s.say("why     %s: %s", reason.Rule, reason.Message)
	}
}
