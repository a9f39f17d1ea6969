package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
)

// listEvents is the audit feed, a page at a time.
func (a *api) listEvents(w http.ResponseWriter, r *http.Request) {
	page, err := a.readEvents(r)
	if errors.Is(err, ledger.ErrOtherHistory) {
		err = refusal{http.StatusConflict, err.Error()}
	}
	if err != nil {
		a.turnAway(w, err)
		return
	}
	answer(w, http.StatusOK, struct {
		Events []ledger.Event `json:"events"`
		Next   string         `json:"next"`
		More   bool           `json:"more"`
	}{append([]ledger.Event{}, page.Events...), page.Next.String(), page.More})
}

func (a *api) readEvents(r *http.Request) (page ledger.Page, err error) {
	token, err := a.identifyAuditor(r)
	if err != nil {
		return page, err
	}
	after, feed, err := parseFeed(r.URL.RawQuery)
	if err != nil {
		return page, refusal{http.StatusBadRequest, err.Error()}
	} else if feed.Payloads && token.Kind != ledger.TokenAuditPayloads {
		return page, refusal{http.StatusForbidden, "this token may not read payloads: " +
			"use one from `writ token create --audit NAME --payloads`"}
	}
	leave, err := a.enter("/audit/" + token.ID) // no agent has such a name
	if err != nil {
		return page, err
	}
	defer leave()
	return a.Ledger.Events(r.Context(), after, feed)
}

// identifyAuditor takes no agent's token, since the feed tells of every agent.
func (a *api) identifyAuditor(r *http.Request) (ledger.Token, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	problem := "send Authorization: Bearer TOKEN, with a token"
	for _, kind := range []string{ledger.TokenAudit, ledger.TokenAuditPayloads} {
		token, err := a.Ledger.Token(r.Context(), kind, strings.TrimSpace(secret))
		if expired, ok := errors.AsType[ledger.ExpiredError](err); ok {
			problem = expired.Error() + ": get a new one"
		} else if !errors.Is(err, ledger.ErrNotFound) && strings.EqualFold(scheme, "Bearer") {
			return token, err
		}
	}
	return ledger.Token{}, refusal{http.StatusUnauthorized, problem + " from `writ token create --audit NAME`"}
}

// parseFeed refuses a parameter that it does not know, since a misspelt `after` would repeat the whole record.
func parseFeed(query string) (after ledger.Cursor, f ledger.Feed, err error) {
	q, err := url.ParseQuery(query)
	if err != nil {
		return after, f, fmt.Errorf("the query cannot be read: %w", err)
	}
	for name, values := range q {
		if !slices.Contains([]string{"after", "since", "agent", "payloads"}, name) || len(values) > 1 || values[0] == "" {
			return after, f, fmt.Errorf("the parameter %.40q is unknown, empty or repeated: "+
				"give after, since, agent and payloads, each at most once", name)
		}
	}
	f = ledger.Feed{All: true, Agent: q.Get("agent")}
	if f.Payloads, err = strconv.ParseBool(cmp.Or(q.Get("payloads"), "false")); err != nil {
		return after, f, errors.New("payloads is true or false")
	}
	if q.Has("since") {
		if f.Since, err = time.Parse(time.RFC3339, q.Get("since")); err != nil {
			return after, f, errors.New("since is a time such as 2026-12-01T09:00:00Z")
		}
	}
	after, err = ledger.ParseCursor(cmp.Or(q.Get("after"), "0"))
	return after, f, err
}
