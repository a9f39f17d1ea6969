package engine_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func load(t testing.TB, o enginetest.Options) *policy.Bundle {
	bundle, err := policy.Load(t.Context(), enginetest.Bundle(t, agents+o.Settings, o.Files))
	must(t, err)
	return bundle
}

func (r rig) export(since time.Time) *bytes.Buffer {
	var history bytes.Buffer
	must(r.t, r.Ledger.Export(r.t.Context(), &history, since))
	return &history
}

func replayed(t testing.TB, b *policy.Bundle, history *bytes.Buffer, since time.Time) (all []engine.Replayed) {
	t.Helper()
	must(t, engine.Replay(t.Context(), b, history, since, func(r engine.Replayed) error {
		all = append(all, r)
		return nil
	}))
	return all
}

// wantReplay checks each decision's new verdict and rules.
func (r rig) wantReplay(o enginetest.Options, want ...string) []engine.Replayed {
	r.t.Helper()
	all := replayed(r.t, load(r.t, o), r.export(time.Time{}), time.Time{})
	var got []string
	for _, again := range all {
		got = append(got, strings.Join(append([]string{string(again.Now.Verdict)}, rules(again.Now)...), " "))
		if again.Moot {
			got[len(got)-1] = "moot"
		}
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("got %q, want %q", got, want)
	}
	return all
}

func postsPerHour(most int) enginetest.Options {
	limit := "limits: {posts: {kinds: [note.post], per: agent, max: %d, window: 1h}}"
	return enginetest.Options{Settings: fmt.Sprintf(limit, most)}
}

func TestANewLimitCountsWhatTheNewBundleWouldHaveAllowed(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	for _, text := range []string{"one", "bad", "two", "three"} {
		r.submit(engine.Auto, post(text))
		r.Advance(19 * time.Minute)
	}
	r.submit(engine.Auto, post("four"))
	r.Engine.Agent("bot", engine.Auto).SubmitJSON(t.Context(), []byte("no action"))
	before, err := r.Ledger.Verify(t.Context(), "")
	must(t, err)

	o := postsPerHour(2)
	o.Files = withRule(`deny contains {"rule": "mine.bad", "message": "bad"} if input.action.params.text == "bad"`)
	all := r.wantReplay(o, "allow", "deny mine.bad", "allow", "deny limits.posts", "allow", "deny engine.invalid_action")
	if !all[3].Now.RetryAt.Equal(all[0].Was.At.Add(time.Hour)) || !all[5].Carried || all[5].Changed() {
		t.Errorf("got %+v and %+v", all[3], all[5])
	}
	if after, err := r.Ledger.Verify(t.Context(), ""); after != before || err != nil {
		t.Errorf("the ledger went from %+v to %+v: %v", before, after, err)
	}
	r.wantEffects(5)
}

func TestAnActionThatIsNewlyAllowedIsChargedOnceForAllItsTries(t *testing.T) {
	r := newRig(t, postsPerHour(2))
	r.approved(post("held"))
	r.wantOutcome(r.submit(engine.Approve, post("held")), action.Done)
	for _, key := range []string{"a", "b", "b", "b", "c", "d"} {
		r.submit(engine.Auto, keyed("hello", key))
	}
	o := postsPerHour(4)
	o.Files = map[string]string{"base/moltbook/autonomy.rego": "package unused",
		"base/rules/autonomy.rego": "package writ.rules.autonomy\n" +
			`tier := "auto"` + "\ncounts := false\nprogress := {}\nfull_queue := {} if false"}
	r.wantReplay(o, "allow", "moot", "allow", "allow", "moot", "moot", "allow", "deny limits.posts")
}

func TestAReplayShowsNewRedactionsErrorsAndUnknownParties(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	for _, text := range []string{"the pin: 1234", "zero", "ask"} {
		r.submit(engine.Auto, post(text))
	}
	all := r.wantReplay(enginetest.Options{Settings: "patterns: {words: [pin]}", Files: withRule(`
deny contains {"rule": "mine.odd", "message": "odd"} if { input.action.params.text == "zero"; 1 / 0 }
parties contains "ana" if input.action.params.text == "ask"`)}, "allow", "deny engine.policy", "allow")
	if !all[0].Changed() || all[0].Now.Redacted[0].Rule != "patterns.keyword" || all[0].Guessed || !all[2].Guessed {
		t.Errorf("got %+v", all)
	}
}

func TestAHistoryThatIsNotWholeIsRefused(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	r.submit(engine.Auto, post("one"))
	r.submit(engine.Auto, post("two"))
	whole, bundle := r.export(time.Time{}).String(), load(t, enginetest.Options{})
	lines := slices.Collect(strings.Lines(whole))
	for _, c := range [][2]string{
		{"", "not whole"},
		{lines[0] + lines[1] + lines[2], "not whole"},
		{lines[0] + lines[1] + lines[3], "after 1 of 2"},
		{whole[:len(whole)/2], "of the history"},
		{whole + whole, "one export at a time"},
		{lines[1], "no history"},
		{strings.Replace(whole, `"version":1`, `"version":2`, 1), "upgrade writ"},
		{lines[0] + `{"type":"decision"}`, "line 2"},
		{lines[0] + `{"type":"decision","record":{"input":{}}}`, "line 2"},
	} {
		err := engine.Replay(t.Context(), bundle, strings.NewReader(c[0]), time.Time{},
			func(engine.Replayed) error { return nil })
		if !strings.Contains(fmt.Sprint(err), c[1]) {
			t.Errorf("got %v, want %s", err, c[1])
		}
	}
}
