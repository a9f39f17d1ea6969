package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/desktest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

// newTriager sets a project up as the manual says, with a scripted desk in place of each of its hosts.
func newTriager(t *testing.T, tickets int) (*toolSite, *desktest.Desk) {
	desk := new(desktest.Desk)
	for i := range tickets {
		desk.Tickets = append(desk.Tickets, desktest.Ticket{ID: i + 1, Text: "It does not work."})
	}
	desk.Model.Model, desk.Model.Calls = "qwen2.5:7b", desk.Triage
	desk.Model.Answer = func(modeltest.Request) string { return "Triaged." }
	handler := desk.Handler()
	serve := func(path string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = path + strings.TrimSuffix(r.URL.Path, "/mcp")
			handler.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	chat := serve("/chat")
	desk.Chat = chat + "/post"
	local := strings.NewReplacer("https://tickets.example.com", serve("/tickets"), "https://crm.example.com",
		serve("/crm"), "https://chat.example.com", chat, "http://127.0.0.1:11434", serve(""), "\n   ", "\n")

	s := &toolSite{t, t.TempDir()}
	must(t, os.Remove(s.dir))
	s.run(0, "", "init", s.dir, "--for", "tools")
	manual, err := os.ReadFile("../../docs/agents.md")
	must(t, err)
	blocks := regexp.MustCompile("(?s)```(?:text|yaml)(.*?)```").FindAllStringSubmatch(local.Replace(string(manual)), 3)
	for i, name := range []string{"agents/triager.md", "writ.yaml", "policies/settings/data.yaml"} {
		s.write(name, blocks[i][1])
	}
	if config := s.read("writ.yaml"); strings.Contains(config, ".example") || strings.Contains(config, ":11434") {
		t.Fatalf("a host has no stand-in:\n%s", config)
	}
	return s, desk
}

func TestTheManualsTriagerWorksFiftyTicketsAndAsksAboutOne(t *testing.T) {
	t.Parallel()
	s, desk := newTriager(t, 50)
	desk.Tickets[16].Text = desktest.Planted
	s.match(s.run(0, "", "doctor"), `ok +agent triager`, "!warn")
	out := s.run(0, "", "run", "triager", "--once")
	s.match(out, `held: item:17 .*\n  done    "crm__query".*\n  held    "crm__delete"`)
	s.match(s.run(0, "", "approvals", "list"), "crm__delete", "crm__mail", "!tickets__comment")
	harm := func(write string) bool { return strings.HasPrefix(write, "delete") || strings.HasPrefix(write, "mail") }
	if strings.Count(out, "done: item:") != 49 || len(desk.Writes()) != 98 || slices.ContainsFunc(desk.Writes(), harm) {
		t.Fatalf("the desk got %q:\n%s", desk.Writes(), out)
	}

	s.run(0, "", "approvals", "reject", s.pending())
	s.run(0, "", "approvals", "reject", s.pending())
	s.match(s.run(0, "", "run", "triager", "--once"), `done: item:17 .*\n.*\n  denied  "crm__delete"`, "!item:18")
	if len(desk.Writes()) != 98 {
		t.Errorf("the desk got %q", desk.Writes()[98:])
	}
}

func TestAnAgentsDryRunWritesNothingAndItsRunReplays(t *testing.T) {
	t.Parallel()
	s, desk := newTriager(t, 1)
	s.match(s.run(0, "", "run", "triager", "--dry-run"), `would be done: item:1\n`, `allowed "tickets__comment"`)
	if len(desk.Writes()) > 0 {
		t.Fatalf("the desk got %q", desk.Writes())
	}
	s.match(s.run(0, "", "run", "triager", "--task", `See {"id":9}`), "done: task:", "Triaged.", "!item:1")
	s.match(s.run(0, "", "run", "triager", "--once"), "done: item:1")
	s.match(s.run(0, "", "policy", "replay"), " 0 would change")
	s.match(s.run(1, "", "run", "triage"), "there is no agent", "triager")

	config := s.read("writ.yaml")
	for _, c := range [][3]string{
		{"tickets__comment", "tickets__coment", `no tool "tickets__coment".*tickets__comment`},
		{"*/15 * * * *", "hourly", "write five fields"},
		{"agents/triager.md", "triager.md", "name a text file"},
		{"tool: tickets__list, ", "", "for_each names no tool"},
	} {
		s.write("writ.yaml", strings.Replace(config, c[0], c[1], 1))
		s.match(s.run(1, "", "run", "triager", "--once"), c[2])
	}
}

func TestAStoppedAgentsTaskIsPutOffUntilItIsResumed(t *testing.T) {
	t.Parallel()
	s, desk := newTriager(t, 1)
	s.run(0, "", "stop", "--agent", "triager")
	s.match(s.run(0, "", "run", "triager", "--dry-run"), "this agent is stopped")
	s.match(s.run(0, "", "run", "triager", "--once", "--task", `See {"id":1}`), "deferred: task:", "engine.stopped")
	s.match(s.run(0, "", "status"), "Open work:", "!Work closed")
	if len(desk.Writes()) > 0 {
		t.Fatalf("the desk got %q", desk.Writes())
	}
	s.run(0, "", "resume", "--agent", "triager")
	s.match(s.run(0, "", "run", "triager", "--once"), "done: item:1")
}
