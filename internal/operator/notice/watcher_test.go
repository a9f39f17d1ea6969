package notice

import (
	"context"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestWatchersOfOneLedgerTellAnEventOnce(t *testing.T) {
	r := newRig(t, setup{})
	watchers := []*Watcher{r.watcher, r.newWatcher()}
	r.start(r.origin)
	watchers = append(watchers, r.watcher, r.newWatcher())
	for range 5 {
		id := r.hold()
		var all sync.WaitGroup
		for _, w := range watchers {
			all.Go(func() { w.Once(t.Context()) })
		}
		all.Wait()
		r.tells(oneHold(id))
	}
	r.recorded("done", "done", "done", "done", "done")
}

func TestARestartTellsOnlyWhatIsNew(t *testing.T) {
	r := newRig(t, setup{})
	r.tells(oneHold(r.hold()))
	id := r.hold()
	r.start(r.origin)
	r.tells(oneHold(id))

	s, err := r.Ledger.Summary(t.Context())
	if must(t, err); len(s.Work) > 0 {
		t.Errorf("the watcher's memory shows as work: %+v", s.Work)
	}
}

// mortal ends the goroutine that calls it, once, and so leaves the ledger as kill -9 would.
type mortal struct {
	engine.Adapter
	early bool // before the decision, not after the request
	died  atomic.Bool
}

func (m *mortal) Describe(ctx context.Context, a action.Action) (engine.Effect, error) {
	if m.early && !m.died.Swap(true) {
		runtime.Goexit()
	}
	return m.Adapter.Describe(ctx, a)
}

func (m *mortal) Execute(ctx context.Context, p engine.Permit) (engine.Result, error) {
	result, err := m.Adapter.Execute(ctx, p)
	if !m.died.Swap(true) {
		runtime.Goexit()
	}
	return result, err
}

func TestAWatcherThatDiesNeitherLosesNorDoublesItsNotice(t *testing.T) {
	for outcome, early := range map[string]bool{"done": true, "unknown": false} {
		t.Run(outcome, func(t *testing.T) {
			r := newRig(t, setup{wrap: func(a engine.Adapter) engine.Adapter { return &mortal{Adapter: a, early: early} }})
			id := r.hold()
			var doomed sync.WaitGroup
			doomed.Go(func() { r.newWatcher().Once(t.Context()) })
			doomed.Wait()
			r.after(claimLife).tells(oneHold(id))
			r.after(time.Hour).tells()
			r.recorded(outcome)
		})
	}
}

func TestABurstIsToldWhenItEndsOrHasGoneOnForLong(t *testing.T) {
	r := newRig(t, setup{})
	look := func(want ...string) {
		t.Helper()
		must(t, r.watcher.look(t.Context(), r.watcher.burstEnded))
		if got := r.received(); len(got) != len(want) || len(got) > 0 && got[0].body != want[0] {
			t.Fatalf("the webhook got %v, want %q", got, want)
		}
	}
	for range 3 {
		r.hold()
		look()
	}
	look(holds(3))
	for range patience {
		r.hold()
		look()
	}
	r.hold()
	look(holds(patience + 1))
}

func TestALimitedNoticeIsToldLaterIfItStillMatters(t *testing.T) {
	r := newRig(t, setup{})
	for range 5 {
		r.tells(oneHold(r.hold()))
	}
	answered := r.hold()
	r.tells()
	r.hold()
	r.hold()
	r.after(time.Minute).tells()
	must(t, r.Ledger.Approve(t.Context(), answered, ledger.Act{}))
	r.after(10 * time.Minute).tells(holds(2))
	r.recorded("done", "done", "done", "done", "done", "deny", "done")
}

func TestAnUnlistedOriginGetsNothingAndIsDeniedOnRecordOnce(t *testing.T) {
	r := newRig(t, setup{unlisted: true})
	for range 3 {
		r.hold()
		r.after(time.Hour).tells()
	}
	r.recorded("deny")
	if len(r.warnings) != 1 || !strings.Contains(r.warnings[0], "add it to agents.operator.origins") {
		t.Errorf("the warnings are %q", r.warnings)
	}
	r.start(r.origin)
	r.tells(holds(3))
}

func TestAFailedNoticeIsTriedAgainWithBackOffAndIsNoCauseItself(t *testing.T) {
	r := newRig(t, setup{})
	r.answer(http.StatusTooManyRequests)
	want := oneHold(r.hold())
	for range 10 { // which take over an hour
		r.tells(want)
		r.after(lastBackoff)
	}
	r.tells(want)
	r.answer(http.StatusOK)
	r.after(lastBackoff / 2).tells()
	r.after(lastBackoff / 2).tells(want)
	r.after(lastBackoff).tells()
	if len(r.warnings) != 1 {
		t.Errorf("the warnings are %q", r.warnings)
	}
}

func TestANoticeThatMayHaveGoneOutIsNeitherSentAgainNorToldOf(t *testing.T) {
	r := newRig(t, setup{})
	r.answer(hangUp)
	r.tells(oneHold(r.hold()))
	r.answer(http.StatusOK)
	r.after(time.Hour).tells()
	r.recorded("unknown")
}

func TestAHeldNoticeIsNotToldOf(t *testing.T) {
	const rule = `package writ.rules.mine
hold contains {"rule": "mine.look", "message": "look"} if contains(input.action.params.text, "A hold")`
	r := newRig(t, setup{Options: enginetest.Options{Files: map[string]string{"rules/mine.rego": rule}}})
	r.hold()
	r.tells()
	r.hold()
	r.tells(holds(2))
	r.recorded("hold", "done")
}

func TestTheKillSwitchPutsNoticesOff(t *testing.T) {
	r := newRig(t, setup{})
	id := r.hold()
	must(t, r.Ledger.Stop(t.Context(), ledger.Act{}))
	r.tells()
	r.recorded()
	must(t, r.Ledger.Resume(t.Context(), ledger.Act{}))
	r.tells(oneHold(id))
}
