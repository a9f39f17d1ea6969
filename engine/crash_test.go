package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// A fault fails the ledger once, at one of the points before and after each write and commit.
type fault struct {
	in        int // points from now, or negative for never
	struck    bool
	stored    bool // it struck after a commit
	confirmed int  // commits before it
}

func (f *fault) point(stored bool) error {
	if f.in--; f.in == -1 {
		f.struck, f.stored = true, stored
		return errors.New("an injected fault")
	}
	if stored && !f.struck {
		f.confirmed++
	}
	return nil
}

// A twin takes each step on the real engine and on the model, and compares them.
type twin struct {
	t       rapid.TB
	ctx     context.Context
	source  string
	bundles map[int]*policy.Bundle // by their limit

	model   model
	fault   fault
	board   board
	ledger  *ledger.Ledger
	engine  *engine.Engine
	effects int
	seen    map[string]int // answers and faults
}

func limitedBundles(t *testing.T) map[int]*policy.Bundle {
	bundles := map[int]*policy.Bundle{}
	for _, limit := range []int{2, 4} {
		var err error
		bundles[limit], err = policy.Load(t.Context(), enginetest.Bundle(t, fmt.Sprintf(`%sholds: {expire_after: 2h}
limits: {posts: {kinds: [note.post], per: agent, max: %d, window: 1h}}`, agents, limit), nil))
		must(t, err)
	}
	return bundles
}

func (w *twin) must(err error) {
	if w.t.Helper(); err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *twin) start() {
	w.model, w.fault = model{clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), limit: 2}, fault{in: -1}
	w.restart()
}

func (w *twin) restart() {
	if w.ledger != nil {
		w.must(w.ledger.Close())
	}
	var err error
	w.ledger, err = ledger.Open(w.ctx, ledger.Config{Source: w.source, Now: func() time.Time { return w.model.clock }})
	w.must(err)
	(*store.DB)(w.ledger).Inject(w.fault.point)
	w.use(w.model.limit)
}

func (w *twin) use(limit int) {
	var err error
	w.model.limit = limit
	w.engine, err = engine.New(engine.Config{Bundle: w.bundles[limit], Ledger: w.ledger, Kinds: w.board.kinds()})
	w.must(err)
}

// commit takes the model through the transaction that a step began after so many others. If the fault struck that
// one, the model keeps it only if it was stored, and the answer is the doubtful one.
func (w *twin) commit(after int, doubtful string, do func(*model) string) string {
	next := w.model.clone()
	answer := do(&next)
	struck := w.fault.struck && w.fault.confirmed == after
	if !struck || w.fault.stored {
		w.model = next
	}
	if struck {
		w.seen[fmt.Sprint("a fault in ", answer, ", stored: ", w.fault.stored)]++
		return doubtful
	}
	return answer
}

func said(d action.Decision) string {
	answer := fmt.Sprint(d.Verdict, " ", rules(d))
	switch {
	case d.Because(action.RuleLedger) && d.Verdict == action.Deny:
		return "deny: ledger"
	case d.Verdict == action.Allow:
		answer = "allow " + string(d.Outcome)
	}
	if d.Repeat {
		return "repeat " + answer
	}
	return answer
}

func (w *twin) submit(proposed wish, tier engine.Tier, outcome action.Outcome) {
	w.board.answer(engine.Result{}, map[action.Outcome]error{
		unsent: engine.ErrNotSent, action.Failed: engine.ErrNotDone, action.Unknown: errors.New("no answer came"),
	}[outcome])
	got := said(w.engine.Agent("bot", tier).Submit(w.ctx, keyed(proposed.text, proposed.key)))
	want := w.commit(0, "deny: ledger", func(m *model) string { return m.decide(proposed, tier) })
	if want == "allow" {
		w.effects++
		want = w.commit(1, "allow unknown", func(m *model) string { return m.settle(outcome) })
	}
	w.compare(got, want)
}

// operate takes one of the operator's steps, which has ended with err.
func (w *twin) operate(err error, do func(*model) string) {
	got, want := "ok", w.commit(0, "error", do)
	if err != nil {
		got = "error"
	}
	if w.fault.struck { // pruning goes on after its first commit
		want = "error"
	}
	w.compare(got, want)
}

func (w *twin) review(hold int, state string) {
	// A hold whose commit was not confirmed has an id that nobody was told.
	var ids []string
	w.must((*store.DB)(w.ledger).Read(w.ctx, func(t *store.Tx) error {
		for row := range t.Rows(`SELECT id FROM holds JOIN records ON ref = id AND type = 'decision' ORDER BY seq`) {
			ids = append(ids, "")
			row.Scan(&ids[len(ids)-1])
		}
		return nil
	}))
	answer := map[string]func(context.Context, string, ledger.Act) error{
		"approved": w.ledger.Approve, "rejected": w.ledger.Reject,
	}[state]
	w.operate(answer(w.ctx, ids[hold], operator), func(m *model) string { return m.review(hold, state) })
}

func (w *twin) turn(stop bool) {
	turn := w.ledger.Resume
	if stop { // a stop needs no transaction, which TestAStopNeedsNoTransaction shows
		turn = w.ledger.Stop
		defer func(in int) { w.fault.in = in }(w.fault.in)
		w.fault.in = -1
	}
	w.operate(turn(w.ctx, operator), func(m *model) string { return m.turn(stop) })
}

func (w *twin) reload(limit int) {
	b := w.bundles[limit]
	err := w.ledger.RecordLoad(w.ctx, ledger.Load{Digest: b.Digest()}, b.Files())
	if w.operate(err, func(m *model) string { return m.load(limit) }); err == nil {
		w.use(limit)
	}
}

func (w *twin) resetClock() {
	_, err := w.ledger.ResetClock(w.ctx, operator)
	w.operate(err, (*model).resetClock)
}

func (w *twin) prune() {
	_, err := w.ledger.Prune(w.ctx, w.model.clock.AddDate(1, 0, 0), operator)
	w.operate(err, (*model).prune)
}

// compare checks a step's answer, and then all that the world and the operator can see.
func (w *twin) compare(got, want string) {
	w.seen[want]++
	w.fault.struck, w.fault.confirmed = false, 0
	status, err := w.engine.Agent("bot", engine.Auto).Status(w.ctx)
	w.must(err)
	stopped, err := w.ledger.Stopped(w.ctx)
	w.must(err)
	holds, err := w.ledger.Approvals(w.ctx)
	w.must(err)
	var pending []string
	for _, h := range holds {
		pending = append(pending, string(h.Action.Params[len(`{"text":"`):len(h.Action.Params)-2])+h.Action.Key)
	}
	slices.Sort(pending)

	const form = "%s; %d effects, %v used, stopped: %v, pending: %q"
	got = fmt.Sprintf(form, got, len(w.board.notes), status.Limits[0].Used, stopped, pending)
	if want = fmt.Sprintf(form, want, w.effects, w.model.used(), w.model.stopped, w.model.pending()); got != want {
		w.t.Fatalf("\nthe engine: %s\n the model: %s", got, want)
	}
}

func (w *twin) end() {
	_, err := w.ledger.Verify(w.ctx, "")
	w.must(errors.Join(err, w.ledger.Close()))
}

func wantSeen(t *testing.T, seen map[string]int, cases ...string) {
	for _, c := range cases {
		if seen[c] == 0 && !t.Failed() {
			t.Errorf("the steps never came to %q, only to %v", c, seen)
		}
	}
}

func pick[T any](t *rapid.T, what string, from ...T) T { return rapid.SampledFrom(from).Draw(t, what) }

func TestTheEngineFollowsItsModelThroughFaults(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.steps": "60"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			must(t, f.Value.Set(value))
		}
	}
	t.Parallel()
	bundles, seen := limitedBundles(t), map[string]int{}
	rapid.Check(t, func(r *rapid.T) {
		w := &twin{t: r, ctx: t.Context(), source: enginetest.Source(t), bundles: bundles, seen: seen}
		w.start()
		defer w.end()
		submit := func(r *rapid.T) {
			proposed := wish{pick(r, "text", "a", "b"), pick(r, "key", "", "", "1", "2", "3")}
			if n := len(w.model.holds); n > 0 && rapid.Bool().Draw(r, "the last held") {
				proposed = w.model.holds[n-1].wish
			}
			w.submit(proposed, pick(r, "tier", engine.Approve, engine.Auto),
				pick(r, "outcome", action.Failed, unsent, action.Done, action.Unknown))
		}
		review := func(r *rapid.T) {
			if n := len(w.model.holds); n > 0 {
				w.review(n-1-rapid.IntRange(0, n-1).Draw(r, "holds ago"), pick(r, "answer", "approved", "approved", "rejected"))
			}
		}
		r.Repeat(map[string]func(*rapid.T){
			"a submit": submit, "b submit": submit, "c submit": submit, "d submit": submit, "e submit": submit,
			"a review": review, "b review": review,
			"stop":    func(r *rapid.T) { w.turn(pick(r, "stop", false, false, false, true)) },
			"reload":  func(r *rapid.T) { w.reload(pick(r, "limit", 4, 2)) },
			"restart": func(*rapid.T) { w.restart() },
			"prune":   func(*rapid.T) { w.prune() },
			"reset":   func(*rapid.T) { w.resetClock() },
			"clock": func(r *rapid.T) {
				w.model.clock = w.model.clock.Add(pick(r, "step",
					time.Minute, window, -4*time.Minute, holdTime, leaseTime, -window, window/2, -2*holdTime))
			},
			"": func(r *rapid.T) {
				if w.fault.in = -1; pick(r, "a fault", false, false, true, false) {
					w.fault.in = rapid.IntRange(0, 44).Draw(r, "at the point")
				}
			},
		})
	})
	wantSeen(t, seen, "allow done", "allow failed", "allow unknown", "repeat allow done", "repeat allow unknown",
		"hold [brakes.repeat]",
		"repeat hold [autonomy.approve]", "deny [limits.posts]", "deny [autonomy.rejected]", "deny [engine.stopped]",
		"deny [engine.clock]", "deny [engine.key_reused]", "deny: ledger")
}

// Chance would miss some of the points, so this tells one story once for each.
func TestAFaultAtEachPointKeepsThePromises(t *testing.T) {
	t.Parallel()
	w := &twin{t: t, ctx: t.Context(), source: enginetest.Source(t), bundles: limitedBundles(t), seen: map[string]int{}}
	w.start()
	defer w.end()
	for point, passed := 0, false; !passed; point++ {
		w.fault.in = point
		first, second := wish{fmt.Sprint("a", point), fmt.Sprint(point)}, wish{text: fmt.Sprint("b", point)}
		review := func(state string) {
			if n := len(w.model.holds); n > 0 {
				w.review(n-1, state)
			}
		}
		for _, step := range []func(){
			func() { w.submit(first, engine.Approve, action.Done) },
			func() { review("approved") },
			func() { w.submit(first, engine.Approve, unsent) },
			func() { w.submit(first, engine.Approve, action.Failed) },
			func() { w.submit(first, engine.Approve, action.Done) },
			func() { w.submit(second, engine.Approve, action.Done) },
			func() { review("rejected") },
			func() { w.turn(true) },
			func() { w.submit(second, engine.Auto, action.Done) },
			func() { w.turn(false) },
			func() { w.reload(6 - w.model.limit) },
			func() { w.model.clock = w.model.clock.Add(-window); w.resetClock() },
		} {
			if step(); w.fault.in < 0 {
				step() // as its caller would after an error
				break
			}
		}
		passed, w.fault.in = w.fault.in >= 0, -1
		if w.model.clock = w.model.clock.Add(3 * holdTime); w.model.stopped {
			w.turn(false)
		}
	}
	for _, answer := range []string{
		"hold [autonomy.approve]", "allow", "allow failed", "allow done", "deny [engine.stopped]", "ok",
	} {
		wantSeen(t, w.seen, "a fault in "+answer+", stored: true", "a fault in "+answer+", stored: false")
	}
}
