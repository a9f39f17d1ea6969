package moltbook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const maxAnswer = 4 << 20 // bytes

// A call is one action while it is carried out.
type call struct {
	ctx    context.Context
	permit engine.Permit
	facts  []engine.Fact
	key    string // a registration has none until it is given one
}

// observe notes a fact about the account.
func (c *call) observe(name string, value any) {
	c.facts = append(c.facts, engine.Fact{Scope: engine.ScopeAgent, Name: name, Value: value})
}

// route fills ids into a path. Even under a bundle that lets a bad id through, it stays one segment.
func route(format string, ids ...any) string {
	for i, id := range ids {
		ids[i] = strings.ReplaceAll(url.PathEscape(fmt.Sprint(id)), ".", "%2E")
	}
	return fmt.Sprintf(format, ids...)
}

// No escaping keeps an empty id, "." or ".." in its place: servers decode the dots, and then resolve them.
var lostSegment = lazyregexp.New(`/(%2E){0,2}(/|$)`)

func (p *platform) get(c *call, path string) ([]byte, error) {
	return p.request(c, http.MethodGet, path, nil)
}

// request returns the body of a success, which is a JSON object. Its error says truly whether the platform may have
// acted, as [engine.Adapter] asks.
func (p *platform) request(c *call, method, path string, body map[string]string) ([]byte, error) {
	if lostSegment.MatchString(path) {
		return nil, fmt.Errorf("%w: an id that is empty or only dots would name another path", engine.ErrRefused)
	}
	r := egress.Request{
		Method: method, URL: p.root + path, Header: http.Header{"Accept": {"application/json"}}, MaxBody: maxAnswer,
	}
	if c.permit.Kind() != action.MoltbookRegister {
		c.key = p.saved.Key
	}
	if c.key != "" {
		r.Header.Set("Authorization", "Bearer "+c.key)
	}
	if body != nil {
		r.Body, _ = json.Marshal(body) // strings always have a form
		r.Header.Set("Content-Type", "application/json")
	}
	response, err := p.client.Do(c.ctx, c.permit, r)
	if errors.Is(err, engine.ErrRefused) { // by the guard, as while a network shows its sign-in page
		return nil, fmt.Errorf("%w: %s", engine.ErrNotSent, err.Error())
	} else if err != nil {
		return nil, err
	}
	a := answer{Response: response}
	whole := !response.Truncated && decode(response.Body, &a.fields)
	p.observeWait(c, method, a)
	switch succeeded := a.Status/100 == 2; {
	case succeeded && !whole:
		return nil, fmt.Errorf("%s answered with something that is not JSON, is cut off or is over 4 MiB", p.origin)
	case succeeded && !a.declines():
		return response.Body, nil
	}
	return nil, p.failure(c, a)
}

// An answer has what the platform's two forms of error have.
type answer struct {
	egress.Response
	fields struct {
		Success              any
		Message, Error, Hint text

		ResetAt        text `json:"reset_at"`
		Seconds        text `json:"retry_after_seconds"`
		Minutes        text `json:"retry_after_minutes"`
		DailyRemaining text `json:"daily_remaining"`
	}
}

func (a answer) said() string {
	f := a.fields
	return strings.Join(strings.Fields(fmt.Sprint(f.Message, " ", f.Error, " ", f.Hint)), " ")
}

// declines reports whether the body is an error's, whatever the status. An odd value of success shows no refusal.
func (a answer) declines() bool {
	return a.fields.Success == false || a.fields.Success == nil && a.fields.Error != ""
}

// mentions searches what the platform said, or the whole of a body that has neither form of error.
func (a answer) mentions(phrase string) bool {
	return strings.Contains(strings.ToLower(cmp.Or(a.said(), string(a.Body))), phrase)
}

// A refusal is an answer that would be the same another time.
type refusal struct {
	said string
	gone bool // the platform itself says that there is no such thing; a proxy's page or an unknown route does not
}

func (r refusal) Error() string { return r.said }

// A brake is the value of a fact that stands until an operator lifts it.
type brake struct {
	Cause string `json:"cause"`
}

func (p *platform) failure(c *call, a answer) error {
	said := fmt.Sprintf("%s answered %d %.300q", p.origin, a.Status, cmp.Or(a.said(), http.StatusText(a.Status)))
	said = cut(said, maxText/2) // quoting can make ten characters of one

	// A registration carries no key, so its answer says nothing of an account.
	aboutAccount := c.permit.Kind() != action.MoltbookRegister &&
		(a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden || a.Status/100 == 2)
	if a.Status/100 == 2 {
		a.fields.Hint = "" // after a wrong answer it may warn of a suspension
	}
	switch {
	case aboutAccount && a.mentions("suspend"):
		c.observe("brake:suspension", brake{"the account is suspended: " + said})
	case aboutAccount && a.mentions("claimed agent"):
		c.observe("claimed", false)
	case aboutAccount && a.Status == http.StatusUnauthorized:
		c.observe("brake:key", brake{"the key was refused: " + said})
	case a.Status == http.StatusTooManyRequests:
	case a.Status == http.StatusTemporaryRedirect || a.Status == http.StatusPermanentRedirect:
		return fmt.Errorf("%w: %s: no redirect is followed, so check moltbook.url and its www", engine.ErrRefused, said)
	case a.Status/100 == 3: // it may follow a write that was made
		return errors.New(said + ": no redirect is followed, so check moltbook.url and its www")
	case a.Status/100 == 2 || a.Status/100 == 4 && a.Status != http.StatusRequestTimeout:
		gone := a.Status == http.StatusNotFound && a.said() != "" && !a.mentions("cannot get")
		return fmt.Errorf("%w: %w", engine.ErrRefused, refusal{said, gone})
	default:
		return errors.New(said)
	}
	return fmt.Errorf("%w: %s", engine.ErrNotDone, said)
}

// In seconds.
const (
	unnamedWait = 60
	cappedWait  = 60 * 60           // after an hourly or daily cap, at least
	longestWait = 31 * 24 * 60 * 60 // as long as the longest suspension
)

// observeWait notes until when the platform wants no such request, as the fact "wait:" and the kind, or for a whole
// window "wait:reads" or "wait:writes".
func (p *platform) observeWait(c *call, method string, a answer) {
	now, f, kind := p.now(), a.fields, c.permit.Kind()
	retryAfter := text(a.Header.Get("Retry-After")).number()
	var seconds float64
	if a.Header.Get("X-RateLimit-Remaining") == "0" {
		seconds = text(a.Header.Get("X-RateLimit-Reset")).number() - float64(now.Unix())
	}
	what := "writes"
	if method == http.MethodGet {
		what = "reads"
	} else if kind == action.MoltbookVerify || kind == action.MoltbookRegister { // each has a window of its own
		what = kind
	}
	switch a.Status {
	case http.StatusTooManyRequests:
		windowFull := seconds > 0 || f.ResetAt != "" || a.mentions("rate limit exceeded")
		if !windowFull && (kind == action.MoltbookPost || kind == action.MoltbookComment) {
			what = kind
		}
		seconds = max(seconds, retryAfter, f.Seconds.number(), f.Minutes.number()*60, f.ResetAt.time().Sub(now).Seconds())
		if a.mentions("limit reached") || f.DailyRemaining != "" && f.DailyRemaining.number() <= 0 {
			seconds = max(seconds, cappedWait)
		} else if seconds <= 0 {
			seconds = unnamedWait
		}
	case http.StatusServiceUnavailable:
		seconds = max(seconds, retryAfter)
	}
	if seconds > 0 {
		wait := time.Duration(min(seconds, longestWait) * float64(time.Second))
		c.facts = append(c.facts,
			engine.Fact{Scope: engine.ScopeAgent, Name: "wait:" + what, Value: now.Add(wait).UTC(), TTL: wait})
	}
}
