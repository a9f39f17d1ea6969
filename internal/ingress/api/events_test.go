package api

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
)

func TestOnlyAnAuditTokenReadsTheFeedAndItDoesNothingElse(t *testing.T) {
	r := newRig(t, true)
	bot, audit := r.token(ledger.TokenAgent, "bot", engine.Guarded), r.token(ledger.TokenAudit, "bot", "")
	whole := r.token(ledger.TokenAuditPayloads, "archive", "")
	d := r.decision(bot, "POST /v1/submit", r.note("private words", ""))

	session := r.token(ledger.TokenSession, "ana", "")
	for _, other := range []string{"", bot, session, r.token(ledger.TokenLink, "ana", "")} {
		r.call(http.StatusUnauthorized, other, "GET /v1/events", nil)
	}
	for _, route := range []string{
		"POST /v1/submit", "POST /v1/decide", "POST /v1/hook/openclaw", "GET /v1/decisions", "GET /v1/decisions/" + d.ID,
		"GET /metrics",
	} {
		r.call(http.StatusUnauthorized, audit, route, strings.NewReader(r.note("by an auditor", "")))
		r.call(http.StatusUnauthorized, whole, route, strings.NewReader(r.note("by an auditor", "")))
	}
	r.did(1, "private words")

	for _, c := range []struct {
		status            int
		token, query, has string
		payload           bool
	}{
		{http.StatusOK, audit, "", d.ID, false},
		{http.StatusOK, whole, "", d.ID, false},
		{http.StatusOK, whole, "payloads=true", d.ID, true},
		{http.StatusOK, audit, "agent=other", `"events":[]`, false},
		{http.StatusOK, audit, "since=2999-01-01T00:00:00Z", `"events":[]`, false},
		{http.StatusForbidden, audit, "payloads=true", "may not read payloads", false},
		{http.StatusBadRequest, audit, "afer=3", "is unknown", false},
		{http.StatusBadRequest, audit, "after=", "empty", false},
		{http.StatusBadRequest, audit, "after=x", "no position", false},
		{http.StatusConflict, audit, "after=999", "the record ends at", false},
		{http.StatusConflict, audit, "after=1:" + strings.Repeat("0", 64), "another hash", false},
	} {
		got := string(r.call(c.status, c.token, "GET /v1/events?"+c.query, nil))
		if !strings.Contains(got, c.has) || strings.Contains(got, "private words") != c.payload {
			t.Errorf("%s: got %s", c.query, got)
		}
	}

	_, ended, err := r.Ledger.Issue(t.Context(), ledger.Token{Kind: ledger.TokenAudit, Name: "a"}, -time.Second, operator)
	must(t, err)
	token, err := r.Ledger.Token(t.Context(), ledger.TokenAudit, audit)
	must(t, err)
	must(t, r.Ledger.Revoke(t.Context(), token.ID, operator))
	r.call(http.StatusUnauthorized, audit, "GET /v1/events", nil)
	if got := r.call(http.StatusUnauthorized, ended, "GET /v1/events", nil); !strings.Contains(string(got), "expired at") {
		t.Errorf("got %s", got)
	}
}
