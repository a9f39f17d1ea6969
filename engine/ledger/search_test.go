package ledger_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/stub"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestASearchCountsWhatItLists(t *testing.T) {
	t.Parallel()
	describe := func(context.Context, action.Action) (engine.Effect, error) { return engine.Effect{}, nil }
	r := enginetest.New(t, enginetest.Options{
		Kinds: []engine.Kind{{Name: "note.post", Schema: "{}", Adapter: stub.Adapter(describe)}},
	})
	var ids []string
	var times []time.Time
	for _, p := range [][3]string{{"a", "one", "Red"}, {"b", "one", "green"}, {"a", "two", "red"}, {"a", "one", "RED"}} {
		r.Advance(40 * time.Minute)
		post := action.New("note.post", struct{ Text string }{p[2]}, "")
		d := r.Engine.Agent(p[0], engine.Approve).InRun(p[1]).Submit(t.Context(), post) // it has no grant
		ids, times = append(ids, d.ID), append(times, d.At)
	}
	starts := []time.Time{times[0], times[2]}
	for name, c := range map[string]struct {
		ledger.Search
		want   []string
		counts [2]int64
	}{
		"a span":        {ledger.Search{Until: times[3]}, []string{ids[2], ids[1], ids[0]}, [2]int64{2, 1}},
		"a text":        {ledger.Search{Text: "rEd"}, []string{ids[3], ids[2], ids[0]}, [2]int64{1, 2}},
		"an id":         {ledger.Search{Text: ids[1][:8]}, ids[1:2], [2]int64{1, 0}},
		"inside an id":  {ledger.Search{Text: ids[1][4:]}, nil, [2]int64{}},
		"a run":         {ledger.Search{Run: "one"}, []string{ids[3], ids[1], ids[0]}, [2]int64{2, 1}},
		"all three":     {ledger.Search{Run: "one", Text: "red", Until: times[3]}, ids[:1], [2]int64{1, 0}},
		"no such a run": {ledger.Search{Run: "on\x00\xff"}, nil, [2]int64{}},
	} {
		c.Starts = starts
		found, err := r.Ledger.Search(t.Context(), c.Search, 10)
		enginetest.Must(t, err)
		var got []string
		for _, e := range found.Entries {
			got = append(got, e.ID)
		}
		counts := [2]int64{found.ByPeriod[0][action.Deny], found.ByPeriod[1][action.Deny]}
		if !slices.Equal(got, c.want) || counts != c.counts || found.Stopped != nil {
			t.Errorf("%s: got %q and %v, want %q and %v", name, got, counts, c.want, c.counts)
		}
	}
}
