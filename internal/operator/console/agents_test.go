package console

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

const stopID = `name="stop" value="([^"]+)"`

func TestAgentsShowsTierProgressQuotaAndPulse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.mail("Lunch", "When is lunch?", "At noon."), r.signIn("first")
	c.post("/holds/" + id + "/approve")
	r.submit(engine.Guarded, "hello")
	c.get("/agents").want(http.StatusOK, "mail not running")
	defer r.Ledger.Running(t.Context(), "mail")()
	must(t, r.Ledger.State("mail", nil).GoodRound(t.Context()))
	c.get("/agents").want(http.StatusOK, "default", "notes in 24h per agent 49 of 50",
		"mail running", "approve Asks for guarded", "Toward guarded", "9 more", "Last good round"+r.Now().Format("2 Jan"),
		"mail_per_day", "99 of 100")
}

func TestStopDeniesUntilResumeAndEveryPageSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.hold("held"), r.signIn("first")
	c.post("/stop").want(http.StatusSeeOther)
	if d := r.submit(engine.Guarded, "stopped"); !d.Because(action.RuleStopped) {
		t.Errorf("got %+v", d)
	}
	for _, path := range []string{"/", "/holds/" + id, "/agents", "/unknown", "/record", "/record/" + id} {
		c.get(path).want(http.StatusOK, "Stopped.")
	}
	stop := c.get("/agents").find(stopID)[0]
	c.post("/resume", "stop", stop).want(http.StatusSeeOther)
	c.post("/resume", "stop", stop).want(http.StatusSeeOther) // a double click
	c.get("/").lacks("Stopped.")
	r.submit(engine.Guarded, "resumed")
	r.wantPosted("resumed")
}

func TestABrakeIsShownAndLiftedFromOneAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	r.submit(engine.Guarded, "rollback")
	r.submitAs("other", engine.Guarded, "rollback")
	cause := c.get("/agents").want(http.StatusOK, "The brake deploys", "a deploy was rolled back").
		find(`name="cause" value="([^"]+)"`)[0]
	c.post("/lift", "agent", "default", "brake", "deploys", "cause", `"an earlier cause"`).
		want(http.StatusConflict, "Nothing was lifted", "a deploy was rolled back")
	c.post("/lift", "brake", "deploys").want(http.StatusBadRequest)
	c.post("/lift", "agent", "default", "brake", "other").want(http.StatusSeeOther)
	r.submit(engine.Guarded, "braked")
	c.post("/lift", "agent", "default", "brake", "deploys", "cause", cause).want(http.StatusSeeOther)
	r.submitAs("other", engine.Guarded, "still braked")
	r.submit(engine.Guarded, "lifted")
	r.wantPosted("rollback", "rollback", "lifted")
}

func TestStopTheQueueAndTheRecordWorkWhileTheBundleIsBroken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.hold("hello"), r.signIn("first")
	r.write("policies/rules/mine.rego", "package writ.rules.mine\n\ndeny contains")
	c.get("/").want(http.StatusOK, "hello")
	c.get("/record").want(http.StatusOK, "1 decision")
	c.get("/record/"+id).want(http.StatusOK, "hello")
	c.get("/agents").want(http.StatusOK, "mine.rego", "Stop all agents", "default")
	c.get("/").want(http.StatusOK, "The bundle is refused", "writ hook blocks every call", "already running")
	c.post("/holds/"+id+"/edit", "/body", "my words").want(http.StatusSeeOther)
	if c.post("/stop").want(http.StatusSeeOther); !r.summary().Stopped {
		t.Error("nothing was stopped")
	}
}

func TestAnUnknownOutcomeIsMarkedOnceAndNeverSentAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.submit(engine.Guarded, "lost words").ID, r.signIn("first")
	c.post("/unknown/"+id, "finding", "perhaps").want(http.StatusBadRequest)
	c.get("/unknown").want(http.StatusOK, "POST "+r.target, "lost words", "It happened")
	c.get("/unknown").want(http.StatusOK, "A repeat without a key is held")
	if d := r.submit(engine.Guarded, "lost words"); d.Verdict != action.Hold {
		t.Errorf("a repeat got %+v", d)
	}
	c.post("/unknown/"+id, "finding", "not_happened", "note", "not on the board").want(http.StatusSeeOther)
	defer r.unchanged()()
	c.post("/unknown/"+id, "finding", "not_happened", "note", "not on the board").want(http.StatusSeeOther)
	c.post("/unknown/"+id, "finding", "happened").want(http.StatusConflict, "Too late", "first has already")
	c.get("/unknown").want(http.StatusOK, "Every outcome is known")
	c.get("/record/"+id).want(http.StatusOK, "unknown, marked as not happened",
		"first found that it did not happen", "in the console", r.Now().Format("2 Jan"), "not on the board")
	r.wantPosted("lost words")
}

func TestAgentsShowsTheSignInThatANoticeTellsOf(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	c.get("/agents").want(http.StatusOK).lacks("writ login")
	r.Mail.OAuth.Provider, r.Mail.OAuth.TokenFile = "microsoft", filepath.Join(r.dir, "missing.json")
	c.get("/agents").want(http.StatusOK, "writ login mail")
}

func TestResumeEndsOnlyTheStopThatThePageShowed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	c.post("/stop")
	earlier := c.get("/agents").find(stopID)[0]
	must(t, r.Ledger.Resume(t.Context(), ledger.Act{By: "second"}))
	must(t, r.Ledger.Stop(t.Context(), ledger.Act{By: "second", Note: "a key has leaked"}))
	defer r.unchanged()()
	for _, stop := range []string{earlier, ""} {
		c.post("/resume", "stop", stop).
			want(http.StatusConflict, "Nothing was resumed", "By second at "+r.Now().Format("2 Jan"), "a key has leaked")
	}
	c.get("/record").want(http.StatusOK, "Stopped.", "By second", "a key has leaked")
}

func TestAnAgentsTierIsTheHighestThatAnythingLiveAsksFor(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	stop := r.Ledger.RunningAs(t.Context(), ledger.Runner{Agent: "default", Tier: "guarded", Command: "writ mcp"})
	c.get("/agents").want(http.StatusOK, "default Its record Tier guarded", "a running writ mcp")
	issue := func(tier string) string {
		token, _, err := r.Ledger.Issue(t.Context(), ledger.Token{Kind: ledger.TokenAgent, Name: "default", Tier: tier}, 0,
			ledger.Act{By: "first"})
		must(t, err)
		return token.ID
	}
	auto, _ := issue("auto"), issue("approve")
	c.get("/agents").want(http.StatusOK, "default Its record Tier auto", "the token "+auto)
	stop()
	must(t, r.Ledger.Revoke(t.Context(), auto, ledger.Act{By: "first"}))
	c.get("/agents").want(http.StatusOK, "default Its record Tier approve").lacks("writ mcp", auto)

	r.submit(engine.Auto, "from a script")
	c.get("/agents").want(http.StatusOK, "default Its record Tier approve", "was decided at the higher tier auto")

	r.callTool(engine.Auto, `{"sum": 1}`)
	c.get("/agents").want(http.StatusOK, "codex", "Asks for auto", "its hook", "default")
	r.ahead.Add(int64(25 * time.Hour))
	c.get("/agents").lacks("its hook")
}

func TestAnAgentsTierFollowsAChangeToTheConfiguration(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	c.get("/agents").want(http.StatusOK, "default Its record Tier approve")
	config := fmt.Sprintf(rigConfig, r.target, r.target)
	r.write("writ.yaml", strings.Replace(config, "agents: {", "agents: {default: {autonomy: auto}, ", 1))
	c.get("/agents").want(http.StatusOK, "default Its record Tier auto", "writ.yaml", "mail")
}

func TestEveryPageSaysThatPolicyFailsWhenItIsEvaluated(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	const rule = `package writ.rules.more

deny contains {"rule": "more.conflict", "message": "never"} if _verdict == 3

_verdict := 1 if input.action.params.method == "METHOD"

_verdict := 2 if input.action.params.url != ""
`
	r.write("policies/rules/more.rego", strings.Replace(rule, "METHOD", "GET", 1))
	c.get("/").want(http.StatusOK, "Policy fails when it is evaluated", "an ordinary request")

	r.write("policies/rules/more.rego", strings.Replace(rule, "METHOD", "POST", 1))
	c.get("/").lacks("Policy fails")
	denied := r.submit(engine.Guarded, "hello")
	c.get("/agents").want(http.StatusOK, "more.rego", "Policy fails when it is evaluated", denied.ID)

	r.write("policies/rules/more.rego", strings.Replace(rule, "METHOD", "DELETE", 1))
	c.get("/").lacks("Policy fails")
	r.write("writ.yaml", "bundel: policies")
	c.get("/").want(http.StatusOK, "The configuration is refused")
	r.wantPosted()
}

func TestAWriteThatMayHaveHappenedIsNotCalledAFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	r.submit(engine.Guarded, "lost one")
	r.ahead.Add(int64(time.Minute))
	last := r.submit(engine.Guarded, "lost two").ID
	c.get("/agents").want(http.StatusOK, "No http.request of default is known to have succeeded").lacks("failed")
	c.post("/unknown/"+last, "finding", "happened").want(http.StatusSeeOther)
	c.get("/agents").lacks("failed", "is known to have succeeded")
}

func TestEveryUnknownWriteCanBeReached(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	for i := range unknownLength + 1 {
		r.ahead.Add(int64(time.Hour)) // past every limit
		r.submit(engine.Guarded, fmt.Sprintf("lost %d.", i))
	}
	first := c.get("/unknown").want(http.StatusOK, "Unknown 101", "lost 100.", "lost 1.", "1 more").lacks("lost 0.")
	c.get(first.find(`rel="next" href="([^"]*)"`)[0]).want(http.StatusOK, "lost 0.", "It happened")
}

func TestOneAgentIsStoppedAndResumedByItsButton(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	c.get("/agents").want(http.StatusOK, "Stop default")
	unchanged := r.unchanged()
	c.post("/stop", "agent", "defaultt").want(http.StatusBadRequest, "did you mean")
	c.post("/stop", "agent", "").want(http.StatusBadRequest)
	unchanged()
	c.post("/stop", "agent", "default").want(http.StatusSeeOther)
	stop := c.get("/agents").want(http.StatusOK, "It is stopped", "By first", "Resume default").find(stopID)[0]
	c.post("/resume", "stop", stop).want(http.StatusSeeOther) // of all agents, which are not stopped
	c.post("/resume", "agent", "default", "stop", "1").want(http.StatusConflict, "Nothing was resumed")
	if d := r.submit(engine.Guarded, "stopped"); !d.Because(action.RuleStopped) {
		t.Errorf("got %+v", d)
	}
	c.post("/resume", "agent", "default", "stop", stop).want(http.StatusSeeOther)
	r.submit(engine.Guarded, "resumed")
	r.wantPosted("resumed")
}

func TestAUsersOwnCounterIsShown(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("policies/rules/spend.rego", `package writ.rules.spend

counters contains {"key": "<b>spending", "window": 3600, "amount": 2.5, "max": 10} if {
	input.action.kind == "http.request"
}`)
	r.submit(engine.Guarded, "one")
	r.submit(engine.Guarded, "two")
	r.signIn("first").get("/agents").want(http.StatusOK, "spending", "last by default", "5 of 10 used").lacks("<b>")
}
