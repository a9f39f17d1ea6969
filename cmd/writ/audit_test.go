package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const payloadText = "a-private-text"

// An audited site has its ledger in the store under test, and an agent in this process.
type audited struct {
	*site
	source string
	agent  *engine.Agent
	ledger *ledger.Ledger
}

func newAudited(t *testing.T) *audited {
	t.Parallel()
	a := &audited{site: newSite(t, released())}
	a.useNewStore()
	a.writ("ledger", "create")
	a.agent, a.ledger = a.open(time.Now)
	return a
}

func (a *audited) useNewStore() {
	a.source = enginetest.Source(a.t)
	source := a.source
	if enginetest.IsPostgres(source) {
		source += "&application_name=" + a.t.Name()
	}
	settings := fmt.Sprintf(`agents: {default: {origins: [%q], must_earn: false}, other: {kinds: []}}`, a.url)
	a.configure(settings, map[string]string{
		"rules/two.rego": `package writ.rules.two

hold contains {"rule": "two.people", "message": input.action.params.body, "approvers": {"count": 2}} if {
	input.action.params.method == "PUT"
}`,
	}, "checkpoint_key_file: secrets/checkpoint.key\nledger: "+source)
}

func (a *audited) request(method string) action.Decision {
	params := action.HTTPRequestParams{Method: method, URL: a.url + "/" + payloadText, Body: payloadText}
	return a.agent.Submit(a.t.Context(), action.New(action.HTTPRequest, params, ""))
}

// deny adds so many decisions to the record.
func (a *audited) deny(n int) {
	for range n {
		a.agent.SubmitJSON(a.t.Context(), []byte(`{"kind":"no.such","params":{}}`))
	}
}

func (a *audited) head() ledger.Chain {
	head, err := a.ledger.Head(a.t.Context())
	must(a.t, err)
	return head
}

func (a *audited) path(name string) string { return filepath.Join(a.dir, name) }

func (a *audited) text(name string) string {
	data, _ := os.ReadFile(a.path(name)) // it may not be there yet
	return string(data)
}

func (a *audited) put(name, text string) { must(a.t, os.WriteFile(a.path(name), []byte(text), 0o600)) }

// refuses runs a command that must exit 1, print no result, and say something.
func (a *audited) refuses(says string, args ...string) {
	a.t.Helper()
	var log strings.Builder
	cmd := a.command(args...)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != 1 || len(out) > 0 || !strings.Contains(log.String(), says) {
		a.t.Fatalf("writ %s: %v: %s%s, want %q", args, err, out, &log, says)
	}
}

// follow starts the command that docs/upkeep.md shows.
func (a *audited) follow() *exec.Cmd {
	cmd := a.command("log", "--events", "--follow", "--cursor", "audit.cursor", "--output", "audit.jsonl")
	log, err := os.Create(a.path("follower.log"))
	must(a.t, err)
	defer log.Close()
	cmd.Stderr = log
	must(a.t, cmd.Start())
	return cmd
}

func (a *audited) end(cmd *exec.Cmd) {
	must(a.t, cmd.Process.Signal(syscall.SIGTERM))
	must(a.t, cmd.Wait())
}

// arrives waits until a file has the newest event, and checks that it has each one once, in order.
func (a *audited) arrives(name string) {
	a.t.Helper()
	head := a.head()
	eventually(a.t, name+" has the last event", func() bool { return strings.Contains(a.text(name), head.Hash+"\"}\n") })
	wantEachOnce(a.t, parseEvents(a.t, a.text(name)), head)
}

func wantEachOnce(t *testing.T, events []ledger.Event, head ledger.Chain) {
	t.Helper()
	for i, e := range events {
		if e.Seq != int64(i+1) {
			t.Fatalf("event %d has the seq %d", i+1, e.Seq)
		}
	}
	if int64(len(events)) != head.Records {
		t.Fatalf("there are %d events of %d", len(events), head.Records)
	}
}

func parseEvents(t *testing.T, lines string) (events []ledger.Event) {
	for line := range strings.Lines(lines) {
		var e ledger.Event
		must(t, json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	return events
}

func (a *audited) events(flags ...string) []ledger.Event {
	return parseEvents(a.t, a.writ(append([]string{"log", "--json"}, flags...)...))
}

func TestTheFeedTellsWhoDidWhatAndHasNoPayloads(t *testing.T) {
	a, ctx := newAudited(t), t.Context()
	done, held := a.request("POST"), a.request("PUT")
	must(t, a.ledger.ApproveAs(ctx, held.ID, ledger.Act{By: "ana"}, []string{"finance"}))
	must(t, a.ledger.ApproveAs(ctx, held.ID, ledger.Act{By: "bo"}, nil))
	must(t, a.ledger.TakeBack(ctx, held.ID, ledger.Act{By: "cy"}))
	a.writ("token", "revoke", a.writ("token", "create", "--agent", "other"))
	a.writ("stop", "--agent", "other")
	a.writ("stop", "--agent", "default")
	if d := a.request("POST"); !d.Because(action.RuleStopped) || a.requests.Load() != 1 {
		t.Fatalf("got %+v after %d requests", d, a.requests.Load())
	}
	a.writ("resume", "--agent", "default")

	story := func(events []ledger.Event) string {
		var lines []string
		for _, e := range events {
			if e.By == userName() {
				e.By = "me"
			}
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(e.Type, e.Agent, e.Verdict, e.Outcome, e.By)), " "))
		}
		return strings.Join(lines, ", ")
	}
	all := a.events("--events")
	wantEachOnce(t, all, a.head())
	end := all[len(all)-1].At.Format(time.RFC3339Nano)
	for want, got := range map[string][]ledger.Event{
		"load, decision default allow, outcome default done, decision default hold, partial_approval default ana, " +
			"approval default bo, rejection default cy, token other me, revoke other me, stop other me, stop default me, " +
			"decision default deny, resume default me": all[1:],

		"token other me, revoke other me, stop other me": a.events("--events", "--agent", "other"),
		"revoke other me, stop other me":                 a.events("--events", "--agent", "other", "--last", "2"),

		"decision default allow done, decision default hold, decision default deny": a.events("--since", "1h"),

		"resume default me":     a.events("--events", "--since", end),
		"decision default deny": a.events("--after", "5"),
	} {
		if story(got) != want {
			t.Errorf("got %s, want %s", story(got), want)
		}
	}
	if all[0].Type != "bundle" || all[1].ID != done.Bundle || !slices.Equal(all[2].Origins, []string{a.url}) ||
		all[5].ID != held.ID || !all[5].Verified || !slices.Equal(all[5].Roles, []string{"finance"}) {
		t.Errorf("got %+v", all)
	}
	if out := a.writ("log", "--events", "--json") + a.writ("log", "--events"); strings.Contains(out, payloadText) {
		t.Errorf("the feed has a payload: %s", out)
	}
	if out := a.writ("log", "--payloads"); !strings.Contains(out, payloadText) {
		t.Errorf("the feed lacks the payloads that were asked for: %s", out)
	}
	if out := a.writ("log", "--json"); !strings.Contains(out, `"seq":3}`) || !strings.Contains(out, `"result":`) {
		t.Errorf("the plain log is %s", out)
	}
	a.refuses(`did you mean "other"?`, "log", "--agent", "ohter")
	a.refuses("is no position", "log", "--after", "-1")
	a.refuses("the record ends at 14, before 15", "log", "--follow", "--after", "15")
	config := a.text("writ.yaml")
	a.refuses("holds no position", "log", "--cursor", "writ.yaml")
	a.refuses("does not end in an event", "log", "--cursor", "c", "--output", "writ.yaml")
	if a.text("writ.yaml") != config {
		t.Error("writ.yaml was changed")
	}

	_, err := a.ledger.Prune(ctx, time.Now().Add(time.Hour), ledger.Act{By: "ana"})
	must(t, err)
	all = a.events("--events")
	wantEachOnce(t, all, a.head())
	if !all[2].Pruned || all[2].ID != done.ID || all[2].Agent != "default" || all[6].By != "bo" {
		t.Errorf("after pruning: %+v", all)
	}
	enginetest.Exec(t, a.source, `UPDATE payloads SET body = '{"by":"eve"}' WHERE seq = 7`)
	a.refuses("record 7 was altered", "log", "--events", "--after", "6")
}

func TestAFollowerHasEachEventOnceAcrossRestartsAndHiccups(t *testing.T) {
	a := newAudited(t)
	a.deny(520) // more than a page
	follower := a.follow()
	a.arrives("audit.jsonl")
	writers := []*process{a.submit(strings.Repeat(a.note(""), 10)), a.submit(strings.Repeat(a.note(""), 10))}
	a.deny(20)
	a.end(follower)
	a.deny(20)
	follower = a.follow()
	for _, w := range writers {
		w.end()
	}
	a.arrives("audit.jsonl")

	enginetest.Exec(t, a.source, `ALTER TABLE payloads RENAME TO away`)
	eventually(t, "the follower warns", func() bool { return strings.Contains(a.text("follower.log"), "trying again") })
	enginetest.Exec(t, a.source, `ALTER TABLE away RENAME TO payloads`)
	if enginetest.IsPostgres(a.source) {
		enginetest.Exec(t, a.source, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE application_name = '`+t.Name()+`'`)
	}
	a.writ("stop")
	a.arrives("audit.jsonl")

	// A crash may leave the cursor behind the file, and half a line in that.
	must(t, follower.Process.Kill())
	_ = follower.Wait() // it was killed
	a.put("audit.cursor", "500")
	a.put("audit.jsonl", a.text("audit.jsonl")+`{"seq":9`)
	a.deny(1)
	follower = a.follow()
	a.arrives("audit.jsonl")
	a.end(follower)

	// After a rotation the cursor alone has the position.
	rotated := a.text("audit.jsonl")
	must(t, os.Remove(a.path("audit.jsonl")))
	a.deny(1)
	a.writ("log", "--events", "--cursor", "audit.cursor", "--output", "audit.jsonl")
	wantEachOnce(t, parseEvents(t, rotated+a.text("audit.jsonl")), a.head())

	_, url := a.startServing("serve")
	token := a.writ("token", "create", "--audit", "siem")
	var events []ledger.Event
	for after, more := "0", true; more; {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/v1/events?after="+after, nil)
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		var page struct {
			Events []ledger.Event
			Next   string
			More   bool
		}
		must(t, json.NewDecoder(response.Body).Decode(&page))
		must(t, response.Body.Close())
		events, after, more = append(events, page.Events...), page.Next, page.More
	}
	wantEachOnce(t, events, a.head())
}

func TestCheckpointsAndCursorsCatchARecordThatWentBack(t *testing.T) {
	a := newAudited(t)
	a.refuses("make one with `writ log keygen`", "log", "checkpoint")
	key := a.writ("log", "keygen", "--name", "writ.example.com")
	private := a.text("secrets/checkpoint.key")
	if a.refuses("no key is overwritten", "log", "keygen"); a.text("secrets/checkpoint.key") != private {
		t.Fatal("the key was changed")
	}
	a.deny(1)
	early := a.writ("log", "checkpoint") + "\n"
	a.writ("ledger", "backup", "early.db")
	a.deny(4)
	both := early + a.writ("log", "checkpoint") + "\n"
	a.writ("log", "--cursor", "cursor", "--output", "feed")
	cursor := a.text("cursor")

	a.put("public", "\uFEFF"+key+"\r\n")
	a.put("early", early)
	a.put("both", "\uFEFF"+strings.ReplaceAll(both, "\n", "\r\n")+"\r\n")
	a.put("forged", strings.Replace(early, "\n3\n", "\n2\n", 1))
	a.put("empty", "")
	verify := func(file, key string) []string { return []string{"log", "verify", "--checkpoints", file, "--key", key} }
	if out := a.writ(verify("both", "public")...); !strings.HasSuffix(out, "hold: 2. They cover the first 7 records.") {
		t.Errorf("got %s", out)
	}
	a.refuses("checkpoint 1 was altered", verify("forged", key)...)
	a.refuses("does not begin with a checkpoint", verify("empty", key)...)
	a.refuses("that is the private key", verify("both", "secrets/checkpoint.key")...)
	must(t, os.Remove(a.path("secrets/checkpoint.key")))
	a.refuses("signed by another key", verify("both", a.writ("log", "keygen"))...)

	// The chain of a backup is sound in itself, and so is what grows from it.
	a.useNewStore()
	a.writ("ledger", "restore", "early.db")
	a.writ(verify("early", key)...)
	a.refuses("it was cut short", verify("both", key)...)
	a.refuses("last restored to record 3: go on after 3", "log", "--cursor", "cursor")
	for range 3 {
		a.writ("stop")
	}
	a.writ("log", "verify")
	a.refuses("between record 4 and record 7", verify("both", key)...)
	if a.refuses("record 7 has another hash", "log", "--cursor", "cursor"); a.text("cursor") != cursor {
		t.Error("the cursor has moved")
	}
	a.put("cursor", "\uFEFF3\r\n")
	a.writ("log", "--events", "--cursor", "cursor", "--output", "feed")
	if events := parseEvents(t, a.text("feed")); events[4].Seq != 7 || events[5].Type != "restore" || events[5].Seq != 4 {
		t.Errorf("got %+v", events)
	}
}
