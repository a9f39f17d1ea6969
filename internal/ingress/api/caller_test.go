package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

func (r *rig) runsToken(tier engine.Tier, life time.Duration) string {
	t := ledger.Token{Kind: ledger.TokenAgent, Name: "triager", Tier: string(tier), Runs: true}
	_, secret, err := r.Ledger.Issue(r.t.Context(), t, life, operator)
	must(r.t, err)
	return secret
}

func (r *rig) inRun(token, run, body string) fate {
	r.t.Helper()
	return r.decision(token, "POST /v1/submit", body, runHeader, run)
}

func TestANamedRunHasItsOwnMarksAndTheAgentsLimits(t *testing.T) {
	r := newRig(t, false)
	first, second := r.runsToken(engine.Auto, 0), r.runsToken(engine.Auto, 0)
	read := fmt.Sprintf(`{"kind":"http.request","params":{"method":"GET","url":"%s/tickets"},"key":"read"}`, r.board)
	got := r.inRun(first, "17", read)
	if got.Result == nil {
		t.Fatalf("the read: %+v", got)
	}
	held := r.inRun(first, "17", r.note("leak", "a"))
	if !held.Because("flow.send") {
		t.Errorf("in the run that has read: %+v", held)
	}
	r.inRun(first, "18", r.note("another name", "b"))
	r.inRun(second, "17", r.note("another token", "c"))
	r.decision(first, "POST /v1/submit", r.note("no name", "d"))
	r.did(5, "", "another name", "another token", "no name")

	for what, d := range map[string]fate{
		"a key":           r.inRun(first, "18", read),
		"a key, unnamed":  r.decision(second, "POST /v1/submit", read),
		"a decision's id": r.decision(first, "GET /v1/decisions/"+got.ID, "", runHeader, "18"),
	} {
		if d.ID != got.ID || d.Result != nil {
			t.Errorf("%s carries a result to a run without its marks: %+v", what, d)
		}
	}
	if d := r.decision(first, "GET /v1/decisions/"+got.ID, "", runHeader, "17"); d.Result == nil {
		t.Errorf("in its own run: %+v", d)
	}
	r.call(http.StatusNotFound, second, "GET /v1/decisions/"+got.ID, nil, runHeader, "17")
	list := string(r.call(http.StatusOK, first, "GET /v1/decisions", nil, runHeader, "17"))
	if strings.Count(list, `"verdict"`) != 2 || !strings.Contains(list, held.ID) {
		t.Errorf("the run's decisions are %s", list)
	}

	must(t, r.Ledger.Reject(t.Context(), held.ID, operator))
	if d := r.inRun(second, "19", r.note("leak", "e")); !d.Because("autonomy.rejected") {
		t.Errorf("what was rejected, in a fresh run: %+v", d)
	}
	r.inRun(first, "20", r.note("fifth", "f"))
	r.inRun(first, "21", r.note("sixth", "g"))
	if d := r.inRun(first, "22", r.note("seventh", "h")); d.Verdict != action.Deny || !d.Because("limits.six") {
		t.Errorf("over the limit, in a fresh run: %+v", d)
	}
	r.did(9, "", "another name", "another token", "no name", "fifth", "sixth")
}

func TestARefusedRunOrAnExpiredTokenSaysWhy(t *testing.T) {
	r := newRig(t, false)
	runs := r.runsToken(engine.Auto, 0)
	for _, tt := range []struct {
		status                  int
		token, route, run, want string
	}{
		{http.StatusForbidden, r.token(ledger.TokenAgent, "triager", engine.Auto), "submit", "17", "--runs"},
		{http.StatusUnauthorized, r.runsToken(engine.Auto, time.Microsecond), "submit", "17", "the token expired at 20"},
		{http.StatusBadRequest, runs, "submit", "", "such as ticket-17"},
		{http.StatusBadRequest, runs, "submit", "17,18", "no comma"},
		{http.StatusBadRequest, runs, "submit", strings.Repeat("x", 129), "1 to 128"},
		{http.StatusBadRequest, runs, "hook/codex", "17", "its conversation"},
	} {
		answer := r.call(tt.status, tt.token, "POST /v1/"+tt.route, strings.NewReader(r.note("a", "a")), runHeader, tt.run)
		if !strings.Contains(string(answer), tt.want) {
			t.Errorf("got %s, want %q", answer, tt.want)
		}
	}
	r.did(0)
}
