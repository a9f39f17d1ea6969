//go:build sandbox && linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

var proxyKills = flag.Int("proxy-kills", 8, "how many processes of `writ exec` to kill")

// Each round has a limit of its own. A path is /ROUND/PROCESS/N.
const proxyRules = `package writ.rules.rounds

_round := split(input.effect.url.path, "/")[1]

counters contains {"key": _round, "window": 86400, "amount": 1}

deny contains {"rule": "rounds.limit", "message": "enough"} if input.usage[_round].used >= 8`

func TestSandboxKillsBreakNoPromise(t *testing.T) {
	inOwnNetwork(t, map[string]func(*box){"proxy": killsTheProxy})
}

// killsTheProxy has two sandboxes at a time write under one limit. Each is killed some time after it has begun to.
func killsTheProxy(b *box) {
	var mu sync.Mutex
	sent := map[string]int{}
	origin := b.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		sent[r.URL.Path]++
	}))
	b.configure(fmt.Sprintf(`agents: {default: {kinds: [http.request], routes: [site], must_earn: false}}
routes: {site: {origin: %q, methods: [POST], traits: [writes]}}`, origin), "")
	b.write("../.config/writ/policies/rules/rounds.rego", proxyRules)
	random := rand.New(rand.NewPCG(5, 6)) //nolint:gosec // a seeded test
	for round := range *proxyKills / 2 {
		var both sync.WaitGroup
		for process := range 2 {
			path, delay := fmt.Sprintf("/%d/%d", round, process), time.Duration(random.IntN(60))*time.Millisecond
			cmd := b.command("writ", "exec", "--auto", "sh", "-c",
				"echo; curl -s --parallel --parallel-max 3 -d x '"+origin+path+"/[1-12]'; sleep 600")
			out, err := cmd.StdoutPipe()
			must(b.t, err)
			must(b.t, cmd.Start())
			both.Go(func() {
				if _, err := out.Read(make([]byte, 1)); err != nil {
					b.t.Errorf("a sandbox did not start after a kill: %v", err)
				}
				time.Sleep(delay + time.Duration(round%4)*50*time.Millisecond)
				_, _ = cmd.Process.Kill(), cmd.Wait()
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
			b.t.Errorf("%s was sent %d times, allowed: %v, as number %d of its round", path, times, allowed[path], inRound[round])
		}
	}
	b.t.Logf("%d kills; %d sent; %d allows cut off; %s", *proxyKills, len(sent), cut, b.operator("log", "verify"))
}
