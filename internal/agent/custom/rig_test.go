package custom_test

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/custom"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/testkit/desktest"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

var must = enginetest.Must

const (
	eachTicket = "task: Triage it., for_each: {tool: tickets__list, items: tickets}"
	oneTask    = "task: Do it."
)

// A site is a project whose agent, bot, works at a scripted help desk.
type site struct {
	*desktest.Desk
	t      *testing.T
	dir    string
	ledger *ledger.Ledger
	ahead  atomic.Int64

	mu     sync.Mutex
	events []custom.Event
}

type options struct {
	entry, settings, model string
	tickets                []string
}

func newSite(t *testing.T, o options) *site {
	t.Parallel()
	s := &site{Desk: new(desktest.Desk), t: t, dir: t.TempDir()}
	for i, text := range o.tickets {
		s.Tickets = append(s.Tickets, desktest.Ticket{ID: i + 1, Text: text})
	}
	server := httptest.NewServer(s.Handler())
	t.Cleanup(server.Close)
	s.Chat, s.Model.Model, s.Model.Calls = server.URL+"/chat/post", "m", s.Triage
	s.Model.Answer = func(modeltest.Request) string { return "Finished." }
	must(t, os.CopyFS(filepath.Join(s.dir, "policies"), enginetest.Bundle(t, fmt.Sprintf(`
agents: {bot: {kinds: [model.*, tool.call, http.request], origins: [%q], unlisted: hold, must_earn: false}}
tools:
  tickets: {list: [untrusted], comment: [writes, sends]}
  crm: {query: [private], delete: [writes, destroys], mail: [writes, sends]}
flow: {trusted: [%[1]q]}
%s`, server.URL, o.settings), nil)))
	must(t, os.WriteFile(filepath.Join(s.dir, "bot.md"), []byte("Be useful."), 0o600))
	must(t, os.WriteFile(filepath.Join(s.dir, "writ.yaml"), fmt.Appendf(nil, `
bundle: policies
ledger: %s
model: {name: m, url: %s}
mcp: {servers: [{name: tickets, url: %[3]s/tickets}, {name: crm, url: %[3]s/crm}]}
agents: {bot: {autonomy: guarded, instructions: bot.md, tools: [tickets__*, crm__*, http], %s}}`,
		enginetest.Source(t), server.URL+o.model, server.URL, cmp.Or(o.entry, eachTicket)), 0o600))
	var err error
	s.ledger, err = ledger.Open(t.Context(), ledger.Config{Source: s.project().Ledger, Now: s.now})
	must(t, err)
	t.Cleanup(func() { must(t, s.ledger.Close()) })
	return s
}

func (s *site) now() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }

func (s *site) project() *app.Project {
	p, err := app.Load(app.Options{Config: filepath.Join(s.dir, "writ.yaml"), NoEnv: true})
	must(s.t, err)
	p.Now = s.now
	s.t.Cleanup(p.EndServers)
	return p
}

// agent wires it anew, as a restart does.
func (s *site) agent() *custom.Agent {
	a, err := s.project().CustomAgent(s.t.Context(), s.ledger, "bot", false)
	must(s.t, err)
	a.Report = func(e custom.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.events = append(s.events, e)
	}
	return a
}

func (s *site) once() { must(s.t, s.agent().Once(s.t.Context())) }

// script has the model make one call a turn, each written "NAME ARGUMENTS".
func (s *site) script(calls ...string) {
	s.Model.Calls = func(r modeltest.Request) []modeltest.Call {
		if r.Judge || len(r.Results) >= len(calls) {
			return nil
		}
		name, arguments, _ := strings.Cut(calls[len(r.Results)], " ")
		return []modeltest.Call{{Name: name, Arguments: arguments}}
	}
}

// told returns the tool messages of the model's last prompt.
func (s *site) told() []string {
	requests := s.Model.Requests()
	return requests[len(requests)-1].Results
}

func (s *site) holds() []ledger.Approval {
	holds, err := s.ledger.Approvals(s.t.Context())
	must(s.t, err)
	return holds
}

func (s *site) count(status string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.events {
		if e.Status == status {
			n++
		}
	}
	return n
}

func (s *site) wantLast(status, text string) {
	s.t.Helper()
	if e := s.events[len(s.events)-1]; e.Status != status || !strings.Contains(e.Text, text) {
		s.t.Errorf("the last event is %+v, want %s with %q", e, status, text)
	}
}

func (s *site) wantWrites(want ...string) {
	s.t.Helper()
	if got := s.Writes(); !slices.Equal(got, want) {
		s.t.Errorf("the desk got %q, want %q", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
