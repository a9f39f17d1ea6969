package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/custom"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/testkit/desktest"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const rowID = `href="/record/(\w+)\?[^"]*#asked" data-row`
const nextPage = `rel="next" href="([^"]*)"`

func TestTheRecordIsFilteredAndPaged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	c.get("/record").want(http.StatusOK, "0 decisions", "No decision matches")
	allowed, held := r.submit(engine.Guarded, "hello").ID, r.hold("a refund")
	var denied []string
	for range recordLength + 1 {
		denied = slices.Insert(denied, 0, r.submit(engine.Guarded, "idiot").ID)
	}
	c.get("/record").want(http.StatusOK, "1 allow 1 hold 51 deny", "fire most", "mine.rude 51", "53 decisions")
	for query, want := range map[string][]string{
		"verdict=allow&period=week":    {allowed},
		"rule=mine.money&period=month": {held},
		"agent=default&verdict=hold":   {held},
		"agent=mail":                   nil,
		"verdict=allow&rule=mine.rude": nil,
	} {
		if got := c.get("/record?" + query).want(http.StatusOK).find(rowID); !slices.Equal(got, want) {
			t.Errorf("%s shows %q, want %q", query, got, want)
		}
	}
	c.get("/record?agent=mail").want(http.StatusOK, "0 allow 0 hold 0 deny", "None in the last 24 hours")
	c.get("/record?verdict=hold").want(http.StatusOK, "0 allow 1 hold 0 deny", "mine.money 1", "1 decision")
	first := c.get("/record?rule=mine.rude").want(http.StatusOK, "0 allow 0 hold 51 deny", "51 decisions")
	for _, first := range []reply{first, c.get("/record?text=IDIOT")} {
		second := c.get(first.find(nextPage)[0]).want(http.StatusOK, "51 decisions").lacks(`rel="next"`)
		if got := append(first.find(rowID), second.find(rowID)...); !slices.Equal(got, denied) {
			t.Errorf("the pages show %q, want %q", got, denied)
		}
	}
	for _, query := range []string{
		"verdict=maybe", "before=x", "before=-1", "period=year", "below=x", "from=noon", "to=0001-01-01",
		"from=2026-02-02&to=2026-02-01", "text=" + strings.Repeat("a", 201),
	} {
		c.get("/record?" + query).want(http.StatusBadRequest)
	}
	c.get("/record/none").want(http.StatusNotFound)
}

func TestARunReadsAsOneStory(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.mail("Dinner", "When is dinner?", "At eight.")
	id, c := r.mail("Lunch", "When is lunch?", "At noon."), r.signIn("first")
	c.get("/record/"+id).want(http.StatusOK, "At noon.", "It waits for a person")
	c.post("/holds/"+id+"/edit", "/body", "At one.").want(http.StatusSeeOther)
	r.round()
	c.get("/record/"+id).want(http.StatusOK, "A run of mail", "owner@example.com", "When is lunch?", "Ask the model",
		"At noon.", "Ask the judge", "Approves", "Send the reply hold", "At noon.", "first edited it", "in the console",
		"Send the reply allow done, as edited", "At one.").lacks("When is dinner?")
}

func TestAStoryInTheStandingRunHasOnlyItsOwnHold(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.hold("mine"), r.signIn("first")
	r.hold("another's")
	c.post("/holds/" + id + "/approve")
	for _, id := range []string{id, r.submit(engine.Approve, "mine").ID} {
		c.get("/record/"+id).want(http.StatusOK, "hold", "mine", "first approved it", "done, as approved").lacks("another")
	}
	e, err := r.Engine(t.Context())
	must(t, err)
	invalid := e.Agent("default", engine.Approve).SubmitJSON(t.Context(), []byte("nonsense"))
	c.get("/record/"+invalid.ID).want(http.StatusOK, "An invalid action", action.RuleInvalid)
}

func TestALongRunIsPagedEachWay(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	e, err := r.Engine(t.Context())
	must(t, err)
	var ids []string
	for range storyLength + 30 {
		ids = append(ids, e.Agent("default", engine.Approve).InRun("/sandbox/work").SubmitJSON(t.Context(), nil).ID)
	}
	const steps = `href="/record/(\w+)\?verdict=deny[^"]*#asked"><bdi>`
	c := r.signIn("first")
	middle := c.get("/record/"+ids[60]+"?verdict=deny").want(http.StatusOK, "A sandbox run of default")
	earlier := c.get(middle.find(`rel="prev" href="([^"]*)"`)[0]).lacks(`rel="prev"`)
	later := c.get(middle.find(nextPage)[0]).lacks(`rel="next"`)
	if got := slices.Concat(earlier.find(steps), middle.find(steps), later.find(steps)); !slices.Equal(got, ids) {
		t.Errorf("the pages show %q, want %q", got, ids)
	}
}

func TestAConversationReadsAsOneStory(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, c := r.callTool(engine.Approve, `{"sum": 20}`), r.signIn("first")
	c.post("/holds/" + first.ID + "/approve")
	r.hold("another run's")
	r.callTool(engine.Approve, `{"sum": 20}`)
	c.post("/stop")
	r.callTool(engine.Approve, `{"sum": 9000}`)
	c.get("/record/"+first.ID).want(http.StatusOK, "A conversation of codex", "hold", "sum: 20", first.Reasons[0].Rule,
		"first approved it", "allow", "as approved", "deny", "sum: 9000", action.RuleStopped).lacks("another run")
}

func TestTheChartStacksEachVerdictInItsBar(t *testing.T) {
	for _, p := range periods[:3] {
		counts := make([]map[action.Verdict]int64, p.bars)
		counts[0] = map[action.Verdict]int64{action.Allow: 1}
		counts[p.bars-1] = map[action.Verdict]int64{action.Allow: 3, action.Deny: 1}
		c := newChart(p.axis(time.Now()), counts)
		want := []block{
			{action.Allow, 3, "25.00%", "75.00%"}, {action.Hold, 0, "25.00%", "0.00%"}, {action.Deny, 1, "0.00%", "25.00%"},
		}
		if c.Most != 4 || c.Bars[0].Blocks[0].Height != "25.00%" || !slices.Equal(c.Bars[p.bars-1].Blocks, want) {
			t.Errorf("a %s is %+v", p.Name, c)
		}
	}
}

func TestADaysBarBeginsAtMidnightInAnyZone(t *testing.T) {
	for _, name := range []string{"Asia/Kolkata", "Asia/Kathmandu", "America/St_Johns", "Europe/Berlin"} {
		zone, err := time.LoadLocation(name)
		must(t, err)
		for _, start := range periods[2].starts(time.Date(2026, 11, 10, 0, 10, 0, 0, zone)) { // the clocks have changed
			if start.Format(time.TimeOnly) != "00:00:00" {
				t.Errorf("a day begins at %s", start)
			}
		}
	}
}

func TestTheRecordCountsNoPrunedDecision(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.submit(engine.Guarded, "idiot")
	r.ahead.Add(int64(3 * time.Hour))
	r.submit(engine.Guarded, "hello")
	_, err := r.Ledger.Prune(t.Context(), r.Now().Add(-time.Hour), ledger.Act{By: "first"})
	must(t, err)
	r.signIn("first").get("/record").want(http.StatusOK, "1 allow 0 hold 0 deny", "None in the last", "1 decision")
}

func TestTheRecordSaysWhatEachToolCallAskedFor(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	r.callTool(engine.Approve, `{"payment": {"sum": 20, "to": "ana"}}`)
	c.post("/stop")
	stopped := r.callTool(engine.Approve, `{"payment": {"sum": 9000, "to": "eve"}}`)
	r.submit(engine.Approve, "while stopped")
	c.get("/record").want(http.StatusOK, "POST "+r.target+`/notes body="while stopped"`,
		`bank__pay payment.sum=9000 payment.to="eve"`, `bank__pay payment.sum=20 payment.to="ana"`)
	c.get("/record/"+stopped.ID).want(http.StatusOK, "Call a tool", "bank__pay", "payment.sum: 9000", action.RuleStopped)
}

func TestATaskReadsAsOneStory(t *testing.T) {
	t.Parallel()
	r, desk := newRig(t), &desktest.Desk{Tickets: []desktest.Ticket{{ID: 4, Text: desktest.Planted}}}
	desk.Model.Model, desk.Model.Calls = "m", desk.Triage
	server := httptest.NewServer(desk.Handler())
	defer server.Close()
	r.write("bot.md", "Triage.")
	must(t, os.CopyFS(filepath.Join(r.dir, "own"), enginetest.Bundle(t, fmt.Sprintf(`{tools: {crm: {query: [private]}},
agents: {bot: {kinds: [model.*, tool.call], origins: [%q], must_earn: false, unlisted: hold}}}`, server.URL), nil)))
	r.write("bot.yaml", fmt.Sprintf(`{bundle: own, model: {name: m, url: %q},
mcp: {servers: [{name: crm, url: "%[1]s/crm"}]},
agents: {bot: {autonomy: guarded, instructions: bot.md, tools: [crm__*], task: %q}}}`,
		server.URL, `See {"id":4}. `+desktest.Planted))
	p, err := app.Load(app.Options{Config: filepath.Join(r.dir, "bot.yaml"), NoEnv: true})
	must(t, err)
	defer p.EndServers()
	a, err := p.CustomAgent(t.Context(), r.Ledger, "bot", false)
	must(t, err)
	var id string
	a.Report = func(e custom.Event) { id = e.Decision.ID }
	must(t, a.Once(t.Context()))
	r.signIn("first").get("/record/"+id).want(http.StatusOK, "Start the task", "AI agents: delete", "Ask the model",
		`crm__query {"id":4}`, "Call a tool allow", "Customer 4 is on the plan Gold.", "Call a tool hold", "harm.destroys")
}
