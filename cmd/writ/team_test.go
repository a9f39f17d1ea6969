//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

// A shop is a site whose refunds need two people from finance, other than the agent's owner.
type shop struct {
	*site
	mu     sync.Mutex
	bodies []string // that have arrived
}

func newShop(t *testing.T, config string) *shop {
	s := &shop{site: &site{t: t, dir: t.TempDir()}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.bodies = append(s.bodies, string(body))
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.configure(fmt.Sprintf(`agents: {default: {origins: [%q], must_earn: false, owner: cy@example.com}}
people:
  ana@example.com: {roles: [finance]}
  bo@example.com: {roles: [finance]}
  cy@example.com: {roles: [finance]}
  auditor@example.com: {roles: [viewer]}
`, s.url), map[string]string{"rules/mine.rego": `package writ.rules.mine

hold contains {"rule": "mine.refund", "message": "a refund",
	"approvers": {"count": 2, "role": "finance", "exclude_owner": true},
} if contains(json.marshal(input.action.params), "refund")`}, config)
	s.writ("ledger", "create")
	return s
}

// refund proposes the same refund each time, and checks all that has arrived by then.
func (s *shop) refund(arrived ...string) action.Decision {
	s.t.Helper()
	decisions, _ := s.submit(strings.Replace(s.note(""), `"hi"`, `"refund 150"`, 1)).end()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(decisions) != 1 || fmt.Sprint(s.bodies) != fmt.Sprint(arrived) {
		s.t.Fatalf("got %+v, and the server has %q, want %q", decisions, s.bodies, arrived)
	}
	return decisions[0]
}

// says runs a command, whatever its exit status, and checks that its output has these words.
func (s *shop) says(stdin, words string, args ...string) string {
	s.t.Helper()
	cmd := s.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, _ := cmd.CombinedOutput()
	if !strings.Contains(string(out), words) {
		s.t.Errorf("writ %s does not say %q: %s", args, words, out)
	}
	return string(out)
}

const needsFinance = "It needs approval by 2 people with the role finance, other than cy@example.com. "

func TestTheTerminalSaysWhomAHoldNeedsAndCannotApproveIt(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	id := s.refund().ID
	_, l := s.at(time.Now())
	must(t, l.ApproveAs(t.Context(), id, ledger.Act{By: "ana@example.com"}, []string{"finance"}))
	const soFar = needsFinance + "Approved so far by ana@example.com."
	s.says("", soFar, "approvals", "list")
	if out := s.says("", soFar, "approvals", "show", id); strings.Contains(out, "approve --for") {
		t.Errorf("it offers a command that cannot work: %s", out)
	}
	s.says("", "this approval does not count", "approvals", "approve", id)

	review := desk{site: s.site}.open("approvals", "review").shows("Approved so far", "\n[r]eject, [e]dit", choices)
	review.types("a\n").shows("Nothing was approved: this hold needs 2 people", choices)
	review.types("e\n").shows("> ").types(".\n").shows("new body", "> ").types("refund 120\n.\n").shows("[n]o: ")
	review.types("y\n").shows("Your version is the new hold", "Still waiting: 1.").end()
	again := s.refund().ID
	s.says("", needsFinance+"Nobody has approved it yet.", "approvals", "show", again)
	s.says("", "waits for its own approvals, as hold "+again, "approvals", "show", id)
}

func TestTheHookAndTheGatewaySayWhomAHoldNeeds(t *testing.T) {
	t.Parallel()
	s := newToolSite(t, oneServer, "", "")
	s.write("policies/rules/mine.rego", `package writ.rules.mine

hold contains {"rule": "mine.two", "message": "it needs two", "approvers": {"count": 2}} if true`)
	gateway := s.host("--wait", "1ms")
	hook := func() string {
		cmd := s.command("hook", "claude-code", "--config", "writ.yaml", "--agent", "default")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": %q,
			"tool_name": "Bash", "tool_input": {"command": "ls"}}`, os.TempDir()))
		out, _ := cmd.CombinedOutput() // its words are checked below
		return string(out)
	}
	for _, call := range []func() string{hook, func() string { return gateway.call("kit__echo", `{}`) }} {
		s.match(call(), "It needs approval by 2 people. Nobody has approved it yet.")
		id := s.pending()
		must(t, s.ledger().ApproveAs(t.Context(), id, ledger.Act{By: "ana@example.com"}, nil))
		said := call()
		if s.match(said, "Approved so far by ana@example.com.", id+" in Writ's console"); strings.Contains(said, "`writ") {
			t.Errorf("it names a command: %s", said)
		}
		s.run(0, "", "approvals", "reject", id)
	}
	s.wantCalls("echo", 0)
}
