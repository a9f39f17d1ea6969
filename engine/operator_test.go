package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func (r rig) summary() ledger.Summary {
	r.t.Helper()
	s, err := r.Ledger.Summary(r.t.Context())
	must(r.t, err)
	return s
}

func TestAFindingClosesAnUnknownOutcomeAndResendsNothing(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	done := r.wantOutcome(r.submit(engine.Auto, post("fine")), action.Done)
	r.answer(engine.Result{}, errors.New("the line went dead"))
	lost := r.wantOutcome(r.submit(engine.Auto, keyed("hello", "k")), action.Unknown)

	for id, want := range map[string]error{done.ID: ledger.ErrSettled, "absent": ledger.ErrNotFound} {
		if err := r.Ledger.RecordFinding(t.Context(), id, action.Happened, operator); !errors.Is(err, want) {
			t.Errorf("marking %s: %v", id, err)
		}
	}
	if err := r.Ledger.RecordFinding(t.Context(), lost.ID, "perhaps", operator); err == nil ||
		len(r.summary().Unknown) != 1 {
		t.Errorf("a finding of neither kind: %v", err)
	}
	must(t, r.Ledger.RecordFinding(t.Context(), lost.ID, action.NotHappened, operator))
	if err := r.Ledger.RecordFinding(t.Context(), lost.ID, action.Happened, operator); !errors.Is(err, ledger.ErrSettled) {
		t.Errorf("a second finding: %v", err)
	}
	again := r.submit(engine.Auto, keyed("hello", "k"))
	if again.Outcome != action.Unknown || again.Finding != action.NotHappened || len(r.summary().Unknown) != 0 {
		t.Errorf("a repeat got %+v", again)
	}
	r.wantEffects(2)
}

func TestFindAndCountsAgreeWithTheLog(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	for i := range 24 {
		text := []string{"hello", "see https://evil.example/", ""}[i%3]
		agent := r.Engine.Agent([]string{"bot", "novice"}[i%2], engine.Auto).InRun(fmt.Sprint(i % 4))
		agent.Submit(t.Context(), keyed(text, fmt.Sprint(i)))
		r.Advance(10 * time.Minute)
	}
	log := r.log()
	slices.Reverse(log)
	totals, err := r.Ledger.Totals(t.Context())
	must(t, err)
	for _, f := range []ledger.Filter{
		{}, {Agent: "bot"}, {Verdict: action.Hold}, {Rule: "domains.link"}, {Agent: "novice", Rule: "patterns.empty"},
		{Agent: "bot", Verdict: action.Hold}, {Agent: "' OR 1 --"},
	} {
		var want, got []string
		for _, e := range log {
			if (f.Agent == "" || e.Agent == f.Agent) && (f.Verdict == "" || e.Verdict == f.Verdict) &&
				(f.Rule == "" || e.Because(f.Rule)) {
				want = append(want, e.ID)
			}
		}
		var counted int64
		for _, c := range totals {
			if (f.Agent == "" || c.Agent == f.Agent) && (f.Verdict == "" || c.Verdict == f.Verdict) && c.Rule == f.Rule {
				counted += c.Count
			}
		}
		for more := true; more; {
			page, err := r.Ledger.Find(t.Context(), f, 5)
			must(t, err)
			for _, e := range page {
				got, f.Before = append(got, e.ID), e.Place
			}
			more = len(page) == 5
		}
		if !slices.Equal(got, want) || counted != int64(len(want)) {
			t.Errorf("%+v: found %v and counted %d, want %v", f, got, counted, want)
		}
	}
	run, err := r.Ledger.FindInRun(t.Context(), ledger.RunFilter{Owner: "bot", Run: "2"}, 2)
	if must(t, err); len(run) != 2 || run[0].ID != log[23-18].ID || run[1].ID != log[23-22].ID {
		t.Errorf("the run ends with %+v", run)
	}
}

func TestAServiceIsFailingUntilItWorksAgain(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	r.answer(engine.Result{}, engine.ErrNotDone)
	first := r.wantOutcome(r.submit(engine.Auto, post("one")), action.Failed)
	r.Advance(30 * time.Minute)
	r.wantOutcome(r.submit(engine.Auto, post("two")), action.Failed)
	if f := r.summary().Failing; len(f) != 1 || f[0].Kind != "note.post" || f[0].Since.Sub(first.At) > time.Minute {
		t.Errorf("got %+v", f)
	}
	r.answer(engine.Result{}, nil)
	r.wantOutcome(r.submit(engine.Auto, post("three")), action.Done)
	if f := r.summary().Failing; len(f) != 0 {
		t.Errorf("after a success: %+v", f)
	}
}

func TestAnAgentRunsUntilItEndsOrItsLeaseLapses(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	stop, stopSecond := r.Ledger.Running(t.Context(), "bot"), r.Ledger.Running(t.Context(), "bot")
	if stopSecond(); !r.summary().Pulses["bot"].Running {
		t.Error("the end of one runner hides the other")
	}
	later := newRig(t, enginetest.Options{Ledger: r.Path})
	if later.Advance(time.Hour); later.summary().Pulses["bot"].Running {
		t.Error("a lapsed lease counts")
	}
	if stop(); r.summary().Pulses["bot"].Running {
		t.Error("it runs after its end")
	}
}

func TestATokenIsOfOneKindAndNeverStored(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	issue := func(kind string, life time.Duration) (ledger.Token, string) {
		token, secret, err := r.Ledger.Issue(t.Context(), ledger.Token{Kind: kind, Name: "ana"}, life, operator)
		must(t, err)
		return token, secret
	}
	refused := func(what string, err error) {
		t.Helper()
		if !errors.Is(err, ledger.ErrNotFound) {
			t.Errorf("%s: %v", what, err)
		}
	}
	agent, agentSecret := issue(ledger.TokenAgent, 0)
	_, link := issue(ledger.TokenLink, time.Hour)
	_, lateLink := issue(ledger.TokenLink, time.Hour)

	_, err := r.Ledger.SignIn(t.Context(), agentSecret, time.Hour)
	refused("an agent's token as a link", err)
	session, err := r.Ledger.SignIn(t.Context(), link, 2*time.Hour)
	must(t, err)
	_, err = r.Ledger.SignIn(t.Context(), link, time.Hour)
	refused("a used link", err)
	_, err = r.Ledger.Token(t.Context(), ledger.TokenAgent, session)
	refused("a session as an agent's token", err)

	r.Advance(61 * time.Minute)
	_, err = r.Ledger.SignIn(t.Context(), lateLink, time.Hour)
	refused("an expired link", err)
	must(t, r.Ledger.Revoke(t.Context(), agent.ID, operator))
	_, err = r.Ledger.Token(t.Context(), ledger.TokenAgent, agentSecret)
	refused("a revoked token", err)
	if left, err := r.Ledger.Tokens(t.Context()); len(left) != 1 || left[0].Kind != ledger.TokenSession {
		t.Errorf("left are %+v, %v", left, err)
	}

	r.want(r.submit(engine.Auto, post("use "+session)), action.Deny, "patterns.credential")
	r.wantEffects(0)
	for _, secret := range []string{agentSecret, link, session} {
		r.wantNowhere(strings.TrimPrefix(secret, "writ_"))
	}
}
