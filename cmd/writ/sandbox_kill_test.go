//go:build sandbox && linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

const proxyKills = 20

// Each round has a limit of its own. A path is /ROUND/PROCESS/N.
const proxyRules = `package writ.rules.rounds

_round := split(input.effect.url.path, "/")[1]

counters contains {"key": _round, "window": 86400, "amount": 1}

deny contains {"rule": "rounds.limit", "message": "enough"} if input.usage[_round].used >= 8`

func TestSandboxKillsBreakNoPromise(t *testing.T) {
	inOwnNetwork(t, map[string]func(*box){"proxy": killsTheProxy})
}

// killsTheProxy has two sandboxes at a time write under one limit. Both are killed soon after the first write.
func killsTheProxy(b *box) {
	var mu sync.Mutex
	sent, begun := map[string]int{}, func() {}
	origin := b.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		sent[r.URL.Path]++
		begun()
	}))
	b.configure(fmt.Sprintf(`agents: {default: {kinds: [http.request], routes: [site], must_earn: false}}
routes: {site: {origin: %q, methods: [POST], traits: [writes]}}`, origin), "")
	b.write("../.config/writ/policies/rules/rounds.rego", proxyRules)
	random := rand.New(rand.NewPCG(5, 6)) //nolint:gosec // a seeded test
	for round := range proxyKills / 2 {
		writing, begin := context.WithTimeout(b.t.Context(), time.Minute)
		mu.Lock()
		begun = begin
		mu.Unlock()
		var both sync.WaitGroup
		for process := range 2 {
			url, delay := fmt.Sprintf("%s/%d/%d/[1-12]", origin, round, process), random.Int64N(int64(40*time.Millisecond))
			cmd := b.command("writ", "exec", "--auto", "sh", "-c", "curl -sZ --parallel-max 3 -d x '"+url+"'; sleep 600")
			must(b.t, cmd.Start())
			both.Go(func() {
				<-writing.Done()
				time.Sleep(time.Duration(delay))
				if _, _ = cmd.Process.Kill(), cmd.Wait(); cmd.ProcessState.Exited() {
					b.t.Errorf("a sandbox ended by itself: %s", cmd.ProcessState)
				}
			})
		}
		both.Wait()
	}

	mu.Lock()
	defer mu.Unlock()
	allowed, cut, inRound := map[string]bool{}, 0, map[string]int{}
	for line := range strings.Lines(b.operator("log", "--input")) {
		var d struct {
			action.Decision
			Input struct {
				Effect struct{ URL struct{ Path string } }
			}
		}
		if must(b.t, json.Unmarshal([]byte(line), &d)); d.Verdict != action.Allow {
			if !d.Because("rounds.limit") && !d.Because(action.RuleAborted) {
				b.t.Errorf("got %+v", d.Decision)
			}
			continue
		}
		path := d.Input.Effect.URL.Path
		if allowed[path] = true; d.Outcome != action.Done {
			cut++
		} else if sent[path] == 0 {
			b.t.Errorf("%s is done, and was never sent", path)
		}
	}
	for path, times := range sent {
		round := strings.Split(path, "/")[1]
		if inRound[round] += times; times > 1 || !allowed[path] || inRound[round] > 8 {
			b.t.Errorf("%s: sent %d times, allowed: %v, number %d of its round", path, times, allowed[path], inRound[round])
		}
	}
	if len(sent) == 0 || cut == 0 {
		b.t.Error("the kills missed what they are meant to hit")
	}
	b.t.Logf("%d kills; %d sent; %d allows cut off; %s", proxyKills, len(sent), cut, b.operator("log", "verify"))
}
