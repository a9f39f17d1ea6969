package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const seeds = 4

// stateful makes a bundle whose verdicts rest on counters, marks, observed facts, dealings and a brake.
func stateful(random *rand.Rand) enginetest.Options {
	return enginetest.Options{
		Settings: fmt.Sprintf(`limits:
  posts: {kinds: [note.post], per: agent, max: %d, window: %dh}
  %s: {kinds: [note.*], per: thread, max: %d, window: 3h, sum: amount}`,
			2+random.IntN(5), 1+random.IntN(2), []string{"spend", "cost"}[random.IntN(2)], 3+random.IntN(6)),
		Files: withRule(fmt.Sprintf(`_text := input.action.params.text
_thread := input.facts.subjects.thread
marks contains {"scope": "thread", "name": "first", "value": _text, "once": true, "ttl": %d} if _text in {"a", "b"}
marks contains {"scope": "thread", "name": "first", "value": null} if _text == %q
marks contains {"scope": "run", "name": "hot", "value": true, "ttl": 3000} if _text == %q
marks contains {"scope": "agent", "name": "brake:x", "value": true, "ttl": 5000} if {
	_text == "e"
	_thread.seen == "a"
}
deny contains {"rule": "mine.first", "message": "first"} if { _thread.first == "a"; _text == "d" }
deny contains {"rule": "mine.seen", "message": "seen"} if _thread.seen == _text
deny contains {"rule": "mine.hot", "message": "hot"} if { input.facts.run.hot; _text == "b" }
deny contains {"rule": "mine.often", "message": "often"} if input.parties[_].dealings >= %d`,
			[]int{2000, 7000}[random.IntN(2)], []string{"c", "e"}[random.IntN(2)], []string{"c", "d"}[random.IntN(2)],
			3+random.IntN(6))),
	}
}

// live plays seeded steps. With people, they also fail, review, retry under keys, stop, lift and turn the clock back.
func (r rig) live(seed uint64, observes, people bool) {
	random, ctx := rand.New(rand.NewPCG(seed, 1)), r.t.Context() //nolint:gosec // the same steps in every run
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var tried []action.Action
	for range 50 {
		n := note{Text: pick("a", "b", "c", "d", "e"), Thread: pick("t", "u"), Amount: float64(1+random.IntN(20)) / 10}
		if random.IntN(3) == 0 {
			n.To = []string{pick("ana", "ben")}
		}
		a, tier, fails := action.New(pick("note.post", "note.post", "note.read"), n, ""), engine.Auto, false
		if people {
			a.Key, tier = pick("", fmt.Sprint(len(tried))), engine.Tier(pick("auto", "auto", "approve"))
			if fails, tried = random.IntN(3) == 0, append(tried, a); random.IntN(2) == 0 {
				a = tried[max(0, len(tried)-1-random.IntN(4))]
			}
			r.meddle(random.IntN(14))
		}
		r.then = func(context.Context, engine.Permit) (engine.Result, error) {
			if fails {
				return engine.Result{}, engine.ErrNotDone
			} else if !observes {
				return engine.Result{}, nil
			}
			return engine.Result{Facts: []engine.Fact{{Scope: "thread", Name: "seen", Value: n.Text, TTL: time.Hour}}}, nil
		}
		r.Engine.Agent(pick("bot", "bot", "bot", "other"), tier).InRun(pick("x", "x", "y")).Submit(ctx, a)
		r.Advance(time.Duration(random.IntN(3)) * 7 * time.Minute) // no window is near a multiple of this
	}
}

func (r rig) meddle(how int) {
	ctx := r.t.Context()
	must(r.t, r.Ledger.Resume(ctx, operator))
	var err error
	switch waiting := r.summary().Waiting; {
	case how == 0:
		err = r.Ledger.Stop(ctx, operator)
	case how == 1:
		_, err = r.Ledger.Lift(ctx, "x", operator)
	case how == 2:
		r.Advance(-21 * time.Minute)
		_, err = r.Ledger.ResetClock(ctx, operator)
	case len(waiting) == 0:
	case how == 3:
		err = r.Ledger.Reject(ctx, waiting[0].ID, operator)
	case how == 4:
		_, _, err = r.edit(waiting[0].ID, "mine")
	default:
		err = r.Ledger.Approve(ctx, waiting[0].ID, operator)
		r.Engine.Agent(waiting[0].Agent, engine.Approve).Resume(ctx, waiting[0].ID)
	}
	if !errors.Is(err, ledger.ErrSettled) {
		must(r.t, err)
	}
}

func TestAHistoryReplaysUnderItsOwnBundleWithNoChange(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(seeds) {
		o := stateful(rand.New(rand.NewPCG(seed, 2))) //nolint:gosec // the same bundles in every run
		r, bundle := newRig(t, o), load(t, o)
		r.live(seed, true, true)
		log, never := r.log(), time.Time{}
		middle := log[len(log)*int(1+seed%3)/4].At
		for _, since := range [][2]time.Time{{never, never}, {middle, never}, {never, middle}} {
			all := replayed(t, bundle, r.export(since[0]), since[1])
			if len(all) == 0 || since == [2]time.Time{} && len(all) != len(log) {
				t.Fatalf("seed %d: %d of %d decisions were replayed", seed, len(all), len(log))
			}
			for _, again := range all {
				if again.Changed() || again.Moot || !slices.Equal(rules(again.Was), rules(again.Now)) {
					t.Fatalf("seed %d, since %v: %+v", seed, since, again)
				}
				for _, rule := range rules(again.Now) {
					seen[rule] = true
				}
			}
		}
	}
	for _, rule := range []string{"limits.posts", "mine.first", "mine.seen", "autonomy.approve", action.RuleStopped} {
		if !seen[rule] {
			t.Errorf("no history met %s", rule)
		}
	}
}

func TestAReplayAgreesWithARunUnderTheOtherBundle(t *testing.T) {
	changed := 0
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 3)) //nolint:gosec // the same bundles in every run
		old, other := stateful(random), stateful(random)
		past, oracle := newRig(t, old), newRig(t, other)
		observes := seed%2 == 0
		past.live(seed, observes, false)
		oracle.live(seed, observes, false)
		want := oracle.log()
		for i, again := range replayed(t, load(t, other), past.export(time.Time{}), time.Time{}) {
			if again.Now.Verdict != want[i].Verdict || !slices.Equal(rules(again.Now), rules(want[i].Decision)) {
				t.Fatalf("seed %d, step %d: got %+v, want %+v", seed, i, again.Now, want[i].Decision)
			}
			if again.Changed() {
				changed++
			}
			if again.Changed() && again.Now.Verdict == action.Allow && observes {
				break // what its adapter would have observed is in no record
			}
		}
	}
	if changed < seeds {
		t.Errorf("only %d decisions changed", changed)
	}
}
