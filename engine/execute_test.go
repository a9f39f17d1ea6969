package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestAPermitWorksOnceForItsKindAndOriginsAndThenEnds(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	var kept engine.Permit
	r.then = func(_ context.Context, p engine.Permit) (engine.Result, error) {
		kept = p
		if p.Use("note.post", new(note)) == nil {
			t.Error("the permit was used twice")
		}
		if !p.Reaches("https://api.example.com") || p.Reaches("https://example.com") || p.ReachesPrivate("http://localhost") {
			t.Error("the permit does not reach exactly what policy saw")
		}
		return engine.Result{}, nil
	}
	linked := action.New("note.post", note{Text: "a", URL: "https://API.example.com./x"}, "")
	r.wantOutcome(r.submit(engine.Auto, linked), action.Done)
	for _, p := range []engine.Permit{kept, {}} {
		if _, err := r.Execute(t.Context(), p); !errors.Is(err, engine.ErrRefused) || p.Reaches("https://api.example.com") {
			t.Errorf("an ended or zero permit works: %v", err)
		}
	}
	r.wantEffects(1)
}

func TestTheAllowIsCommittedBeforeTheEffect(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	other := newRig(t, enginetest.Options{Ledger: r.Path})
	r.then = func(context.Context, engine.Permit) (engine.Result, error) {
		if log := other.log(); len(log) != 1 || log[0].Outcome != action.Started {
			t.Errorf("during the effect another connection sees %+v", log)
		}
		return engine.Result{}, nil
	}
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
}

func TestDecideLeavesNoTrace(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: `limits: {one: {kinds: [note.post], per: agent, max: 1, window: 1h}}`})
	hold := r.approved(keyed("a", "k"))
	before, err := r.Ledger.Verify(t.Context(), "")
	must(t, err)
	bot := r.Engine.Agent("bot", engine.Approve)
	for range 2 {
		r.wantOutcome(bot.Decide(t.Context(), keyed("a", "k")), "")
		r.want(bot.Decide(t.Context(), post("b")), action.Hold, "autonomy.approve")
		r.want(bot.Decide(t.Context(), action.Action{}), action.Deny, action.RuleInvalid)
	}
	after, err := r.Ledger.Verify(t.Context(), "")
	must(t, err)
	if waiting, _ := r.Ledger.Approvals(t.Context()); after != before || len(waiting) > 0 {
		t.Errorf("the chain went from %v to %v, and %d holds wait", before, after, len(waiting))
	}
	r.wantState(hold.ID, "approved")
	r.wantEffects(0)
}

func TestOnlyAWriteThatSurelyDidNotHappenIsTriedAgainAndOnlyWhatSentNothingIsFree(t *testing.T) {
	for _, c := range []struct {
		kind    string
		err     error
		outcome action.Outcome
		tries   int
		charged float64
	}{
		{"note.post", nil, action.Done, 1, 1},
		{"note.post", fmt.Errorf("dial: %w", engine.ErrNotSent), action.Failed, 2, 1},
		{"note.post", errors.Join(engine.ErrRefused, engine.ErrNotSent), action.Failed, 2, 1},
		{"note.post", engine.ErrNotDone, action.Failed, 2, 2},
		{"note.post", engine.ErrRefused, action.Failed, 2, 2},
		{"note.post", errors.New("connection reset"), action.Unknown, 1, 1},
		{"note.post", context.DeadlineExceeded, action.Unknown, 1, 1},
		{"note.read", errors.New("connection reset"), action.Failed, 2, 2},
		{"note.read", engine.ErrNotSent, action.Failed, 2, 1},
	} {
		// The limit is just what the two tries should be charged.
		r := newRig(t, enginetest.Options{
			Settings: fmt.Sprintf(`limits: {one: {kinds: [note.*], per: agent, max: %v, window: 1h}}`, c.charged),
		})
		r.answer(engine.Result{Value: "ok"}, c.err)
		a := action.New(c.kind, note{Text: "a"}, "k")
		first := r.wantOutcome(r.submit(engine.Auto, a), c.outcome)
		second := r.wantOutcome(r.submit(engine.Auto, a), c.outcome)
		r.wantEffects(c.tries)
		if repeated := c.tries == 1; second.Repeat != repeated || (second.ID == first.ID) != repeated ||
			string(second.Result) != string(first.Result) || first.Permanent != errors.Is(c.err, engine.ErrRefused) {
			t.Errorf("%s, %v: first %+v, then %+v", c.kind, c.err, first, second)
		}
		r.want(r.submit(engine.Auto, post("b")), action.Deny, "limits.one")
	}
}

func TestAPanickingAdapterLeavesAnUnknownWrite(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	r.then = func(context.Context, engine.Permit) (engine.Result, error) { panic("bug") }
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Unknown)
}

func TestAKeyBelongsToItsAgentAndItsBytesOnceAllowed(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	r.want(r.submit(engine.Auto, keyed("", "k")), action.Deny, "patterns.empty")
	r.held(keyed("held", "k"))
	first := r.wantOutcome(r.submit(engine.Auto, keyed("a secret", "k")), action.Done)
	r.want(r.submit(engine.Auto, keyed("b", "k")), action.Deny, action.RuleKey)
	for _, text := range []string{"a secret", "a [REDACTED]"} {
		d := r.submit(engine.Guarded, keyed(text, "k"))
		if d.ID != first.ID || string(d.Action.Params) != `{"text":"a [REDACTED]"}` {
			t.Errorf("%q under the same key: %+v", text, d)
		}
	}
	r.wantEffects(1)
	r.wantOutcome(r.Engine.Agent("other", engine.Auto).Submit(t.Context(), keyed("b", "k")), action.Done)
	r.wantEffects(2)
}

func TestKeysAndCountersOutliveTheirPayloads(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: `limits: {one: {kinds: [note.post], per: agent, max: 1, window: 1h}}`})
	first := r.submit(engine.Auto, keyed("a", "k"))
	r.exec(`DELETE FROM payloads`)
	if d := r.wantOutcome(r.submit(engine.Auto, keyed("a", "k")), action.Done); d.ID != first.ID {
		t.Errorf("the repeat is %s, want %s", d.ID, first.ID)
	}
	r.want(r.submit(engine.Auto, post("b")), action.Deny, "limits.one")
	r.wantEffects(1)
}

// begin starts a write that lasts until the returned function is called, which gives its decision.
func (r rig) begin(a action.Action) (finish func() action.Decision) {
	started, release, done := make(chan struct{}), make(chan struct{}), make(chan action.Decision)
	r.then = func(context.Context, engine.Permit) (engine.Result, error) {
		close(started)
		<-release
		return engine.Result{}, nil
	}
	go func() { done <- r.submit(engine.Auto, a) }()
	<-started
	return func() action.Decision {
		close(release)
		return <-done
	}
}

func TestALapsedLeaseMakesAWriteUnknownUntilALateOutcomeSettlesIt(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	other := newRig(t, enginetest.Options{Ledger: r.Path})
	finish := r.begin(keyed("a", "k"))
	other.wantOutcome(other.submit(engine.Auto, keyed("a", "k")), action.Started)

	other.Advance(time.Minute) // to this engine, the first has been silent for a minute
	other.wantOutcome(other.submit(engine.Auto, keyed("a", "k")), action.Unknown)
	if s, err := other.Ledger.Summary(t.Context()); err != nil || len(s.Unknown) != 1 {
		t.Errorf("the operator is shown %+v, %v", s.Unknown, err)
	}
	r.wantOutcome(finish(), action.Done)
	other.wantOutcome(other.submit(engine.Auto, keyed("a", "k")), action.Done)
	other.wantEffects(0)
	_, err := r.Ledger.Verify(t.Context(), "")
	must(t, err)
}

func TestALiveWriteKeepsItsLease(t *testing.T) {
	t.Parallel()
	r := newRig(t, enginetest.Options{})
	finish := r.begin(keyed("a", "k"))
	r.Advance(time.Hour)
	// The view counts the lease as lapsed, and records nothing, until the next renewal.
	for r.log()[0].Outcome != action.Started {
		time.Sleep(50 * time.Millisecond)
	}
	r.wantOutcome(r.submit(engine.Auto, keyed("a", "k")), action.Started)
	r.wantOutcome(finish(), action.Done)
	r.wantEffects(1)
}

func TestALimitHoldsAcrossGoroutinesAndEngines(t *testing.T) {
	const settings = `limits: {notes: {kinds: [note.post], per: agent, max: 20, window: 1h}}`
	a := newRig(t, enginetest.Options{Settings: settings})
	b := newRig(t, enginetest.Options{Settings: settings, Ledger: a.Path})
	var wg sync.WaitGroup
	for _, r := range []rig{a, b, a, b} {
		wg.Go(func() {
			for range 10 {
				r.submit(engine.Auto, post("a"))
			}
		})
	}
	wg.Wait()
	if got := len(slices.Concat(a.notes, b.notes)); got != 20 || len(a.log()) != 40 {
		t.Errorf("%d effects and %d decisions, want 20 and 40", got, len(a.log()))
	}
}

func TestAWindowSlidesAndSaysWhenThereIsRoom(t *testing.T) {
	r := newRig(t, enginetest.Options{
		Settings: `limits: {spend: {kinds: [note.post], per: thread, max: 0.3, window: 1h, sum: amount}}`,
	})
	spend := func(thread string, amount float64) action.Decision {
		return r.submit(engine.Auto, action.New("note.post", note{Text: "a", Thread: thread, Amount: amount}, ""))
	}
	first := r.wantOutcome(spend("t", 0.1), action.Done)
	r.Advance(10 * time.Minute)
	second := r.wantOutcome(spend("t", 0.2), action.Done)
	for amount, want := range map[float64]time.Time{
		0.1: first.At.Add(time.Hour), 0.15: second.At.Add(time.Hour), 0.4: {},
	} {
		if d := r.want(spend("t", amount), action.Deny, "limits.spend"); !d.RetryAt.Equal(want) {
			t.Errorf("%v can be tried again at %s, want %s", amount, d.RetryAt, want)
		}
	}
	r.wantOutcome(spend("u", 0.3), action.Done)
	r.Advance(50 * time.Minute)
	r.wantOutcome(spend("t", 0.1), action.Done)
	r.wantEffects(4)
}
