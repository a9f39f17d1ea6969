//go:build crash

package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var kills = flag.Int("kills", 100, "how many submitting processes to kill")

// Each round has a limit of its own, so that a long run meets one as often as a short run does. A body is "ROUND N", or
// "ROUND held" for one that has no key, and so has only its approval to keep it from being sent twice. The server
// turns "ROUND busy" away, so it is tried again and again under its key, and only the limit bounds it.
const (
	perRound   = 8
	roundRules = `package writ.rules.rounds

_words := split(input.action.params.body, " ")

hold contains {"rule": "rounds.held", "message": "ask first"} if _words[1] == "held"

counters contains {"key": _words[0], "window": 86400, "amount": 1} if _words[1] != "held"

deny contains {"rule": "rounds.limit", "message": "enough"} if {
	_words[1] != "held"
	input.usage[_words[0]].used >= 8
}`
)

// A siege kills processes, and keeps what the outside world has seen of them.
type siege struct {
	*site
	binary string
	agent  *engine.Agent
	ledger *ledger.Ledger

	mu           sync.Mutex
	random       *rand.Rand
	sent         map[string]int // by body
	told         []string       // the ids of the decisions that a process printed
	acknowledged []string       // approvals
	killed       int
	submitters   []*os.Process // of this round
	ambush       bool          // the next request kills them, before it is answered
	approving    time.Duration // how long to let an approver live, so that about half of them get to answer
}

func newSiege(t *testing.T, binary string) *siege {
	s := &siege{
		site: &site{t: t, dir: t.TempDir()}, binary: binary, sent: map[string]int{},
		random: rand.New(rand.NewPCG(1, 2)), approving: 2 * time.Second, //nolint:gosec // a seeded test
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.HasSuffix(string(body), " busy") {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(body) > 0 { // else it was cut off after its headers
			s.sent[string(body)]++
		}
		if s.ambush {
			for _, p := range s.submitters {
				_ = p.Kill()
			}
			s.ambush = false
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.configure(fmt.Sprintf("agents: {default: {origins: [%q], must_earn: false}}", s.url),
		map[string]string{"rules/rounds.rego": roundRules}, "ledger: "+enginetest.Source(t))
	s.writ("ledger", "create")
	s.agent, s.ledger = s.open(time.Now)
	return s
}

func (s *siege) line(body, key string) string {
	params := action.HTTPRequestParams{Method: "POST", URL: s.url, Body: body}
	line, err := json.Marshal(action.New(action.HTTPRequest, params, key))
	must(s.t, err)
	return string(line) + "\n"
}

// round has two processes at a time propose the same actions, while a third approves one of them.
func (s *siege) round(n int) {
	held := s.line(fmt.Sprint(n, " held"), "")
	hold := s.agent.SubmitJSON(s.t.Context(), []byte(held))
	if hold.Verdict != action.Hold {
		s.t.Fatalf("got %+v", hold)
	}
	lines := slices.Repeat([]string{held, s.line(fmt.Sprint(n, " busy"), fmt.Sprint(n, "-busy"))}, 8)
	for i := range 5 * perRound {
		lines = append(lines, s.line(fmt.Sprint(n, " ", i), fmt.Sprint(n, "-", i)))
	}
	s.mu.Lock()
	s.submitters, s.ambush = nil, n%4 == 0
	s.mu.Unlock()
	var wg sync.WaitGroup
	wg.Go(func() { s.approve(hold.ID) })
	for range 2 {
		wg.Go(func() { s.submit(lines); s.submit(lines) })
	}
	wg.Wait()

	waiting, err := s.ledger.Approvals(s.t.Context())
	must(s.t, err)
	for _, h := range waiting { // or the queue would fill
		must(s.t, s.ledger.Reject(s.t.Context(), h.ID, ledger.Act{}))
	}
}

func (s *siege) start(input string, args ...string) (*exec.Cmd, *bufio.Reader) {
	cmd := exec.CommandContext(s.t.Context(), s.binary, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = s.dir, childEnv(), strings.NewReader(input), s.t.Output()
	out, err := cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	return cmd, bufio.NewReader(out)
}

// submit lets a process answer a few times, and kills it at some point of the next few actions.
func (s *siege) submit(lines []string) {
	s.mu.Lock()
	lines = slices.Clone(lines)
	s.random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	answers, delay := 1+s.random.IntN(3), time.Duration(s.random.IntN(20_000))*time.Microsecond
	cmd, out := s.start(strings.Join(lines, ""), "submit")
	s.submitters = append(s.submitters, cmd.Process)
	s.mu.Unlock()

	var told []string
	for {
		var d action.Decision
		line, err := out.ReadBytes('\n')
		if err != nil || json.Unmarshal(line, &d) != nil {
			break
		} else if d.Because(action.RuleLedger) {
			s.t.Errorf("a kill broke the ledger for another process: %+v", d)
		}
		if told = append(told, d.ID); len(told) == answers {
			time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
		}
	}
	_ = cmd.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.told = append(s.told, told...); !cmd.ProcessState.Exited() {
		s.killed++
	} else if len(told) < len(lines) {
		s.t.Errorf("a process ended by itself after %d answers", len(told))
	}
}

// approve kills the approver around its commit, and at the latest as soon as it has answered.
func (s *siege) approve(id string) {
	cmd, out := s.start("", "approvals", "approve", id)
	time.AfterFunc(s.approving, func() { _ = cmd.Process.Kill() })
	_, err := out.ReadByte()
	_ = cmd.Process.Kill()
	if _ = cmd.Wait(); err != nil {
		s.approving += s.approving / 4
		return
	}
	s.approving -= s.approving / 5
	s.acknowledged = append(s.acknowledged, id)
}

// run kills so many submitting processes, and returns each promise that was broken.
func (s *siege) run(kills int) (broken []string) {
	rounds := 0
	for ; s.killed < kills && !s.t.Failed(); rounds++ {
		s.round(rounds)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	fault := func(format string, args ...any) { broken = append(broken, fmt.Sprintf(format, args...)) }

	recorded, allowed, cut := map[string]bool{}, map[string]action.Decision{}, map[bool]int{}
	turnedAway := map[string]int{}
	for e, err := range s.ledger.Decisions(s.t.Context(), 0) {
		must(s.t, err)
		var input struct {
			Action struct{ Params action.HTTPRequestParams }
		}
		must(s.t, json.Unmarshal(e.Input, &input))
		if recorded[e.ID] = true; e.Verdict != action.Allow {
			continue
		}
		body := input.Action.Params.Body
		allowed[body] = e.Decision
		if e.Outcome == action.Failed {
			turnedAway[body]++
		} else if e.Outcome != action.Done {
			cut[s.sent[body] > 0]++
		} else if s.sent[body] == 0 {
			fault("%q is done, and was never sent", body)
		}
	}
	inRound, full := map[string]int{}, 0
	for body, times := range s.sent {
		round, n, _ := strings.Cut(body, " ")
		if times > 1+turnedAway[body] {
			fault("%q was sent twice", body)
		}
		if d, found := allowed[body]; !found || n == "held" && d.Approval == "" {
			fault("%q was sent without its record", body)
		}
		if n != "held" {
			inRound[round] += times
		}
	}
	for round, sent := range inRound {
		if sent > perRound {
			fault("the limit was passed in round %s", round)
		} else if sent == perRound {
			full++
		}
	}
	for _, id := range s.told {
		if !recorded[id] {
			fault("decision %s was printed, and is lost", id)
		}
	}
	for _, id := range s.acknowledged {
		if a, err := s.ledger.Approval(s.t.Context(), id); err != nil || a.State != "approved" && a.State != "spent" {
			fault("the approval of %s was acknowledged, and is lost", id)
		}
	}
	chain, err := s.ledger.Verify(s.t.Context(), "")
	if err != nil {
		fault("the chain does not verify: %v", err)
	}
	s.t.Logf("%d kills in %d rounds, of which %d sent all that the limit allows; %d sent; %d allows cut off before "+
		"sending and %d after; %d approvals acknowledged; %d records; %d promises broken",
		s.killed, rounds, full, len(s.sent), cut[false], cut[true], len(s.acknowledged), chain.Records, len(broken))
	if len(broken) == 0 && (cut[false]+cut[true] == 0 || len(s.acknowledged) == 0) {
		s.t.Error("the kills missed what they are meant to hit")
	}
	return broken
}

func TestKilledProcessesBreakNoPromise(t *testing.T) {
	for _, fault := range newSiege(t, "writ").run(*kills) {
		t.Error(fault)
	}
}

// The same siege must catch a writ that answers first and commits a moment later.
func TestKillsCatchALedgerThatWritesBehind(t *testing.T) {
	path, err := filepath.Abs("../../engine/internal/store/transact.go")
	must(t, err)
	source, err := os.ReadFile(path)
	must(t, err)
	mutant := string(source)
	for whole, broken := range map[string]string{
		"do)\n\t<-b.done": "do)",
		"db.passOn(b)":    "time.AfterFunc(50*time.Millisecond, func() { db.passOn(b) })",
	} {
		if mutant = strings.Replace(mutant, whole, broken, 1); !strings.Contains(string(source), whole) {
			t.Fatalf("%s no longer has %q", path, whole)
		}
	}
	dir := t.TempDir()
	overlay := fmt.Appendf(nil, `{"Replace": {%q: %q}}`, path, filepath.Join(dir, "mutant.go"))
	must(t, os.WriteFile(filepath.Join(dir, "mutant.go"), []byte(mutant), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	binary := filepath.Join(dir, "writ")
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", binary)
	build.Stderr = t.Output()
	must(t, build.Run())

	broken := strings.Join(newSiege(t, binary).run(36), "\n")
	if t.Log(broken); !strings.Contains(broken, "was sent without its record") {
		t.Error("no send without a record was noticed")
	}
}
