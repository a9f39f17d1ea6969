package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestQuotaLeftIsExact(t *testing.T) {
	r := newRig(t, enginetest.Options{
		Settings: `limits: {spend: {kinds: [note.post], per: agent, sum: amount, max: 0.3, window: 24h}}`,
	})
	r.want(r.submit(engine.Auto, action.New("note.post", note{Text: "hello", Amount: 0.1}, "")), action.Allow)
	status, err := r.Engine.Agent("bot", engine.Auto).Status(t.Context())
	must(t, err)
	if !slices.ContainsFunc(status.Limits, func(q engine.Quota) bool { return q.Name == "spend" && q.Left == 0.2 }) {
		t.Errorf("got %+v", status.Limits)
	}
}

func TestAHistogramSplitsAnHourAndLeavesOutWhatWasPruned(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	midnight := r.Now().Truncate(time.Hour).Add(2*time.Hour + 30*time.Minute) // as in India
	for _, minutes := range []time.Duration{-40, -20, -10, 10, 20, 25, 40} {
		r.Advance(midnight.Add(minutes * time.Minute).Sub(r.Now()))
		r.want(r.submit(engine.Auto, post("")), action.Deny, "patterns.empty")
	}
	want := func(starts []time.Time, counts ...int64) {
		t.Helper()
		byPeriod, byRule, err := r.Ledger.Histogram(t.Context(), ledger.Filter{}, starts)
		must(t, err)
		var got []int64
		var sum int64
		for _, period := range byPeriod {
			got, sum = append(got, period[action.Deny]), sum+period[action.Deny]
		}
		if !slices.Equal(got, counts) || !slices.Equal(byRule, []ledger.Count{{Rule: "patterns.empty", Count: sum}}) {
			t.Errorf("got %v and %v, want %v", got, byRule, counts)
		}
	}
	days := []time.Time{midnight.Add(-24 * time.Hour), midnight}
	want(days, 3, 4)
	want(days[1:], 4)

	_, err := r.Ledger.Prune(t.Context(), midnight.Add(-15*time.Minute), operator)
	must(t, err)
	want(days, 1, 4)
	if total, err := r.Ledger.Total(t.Context(), ledger.Filter{}); err != nil || total != 5 {
		t.Errorf("the total is %d: %v", total, err)
	}
}
