package proxy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// An exchange is one request on its way through the engine. The adapter finds it in the context.
type exchange struct {
	params action.HTTPRequestParams
	body   *body  // unless it is in the params
	signed string // the URL with a server's tokens, if the params are without them
	fault  error  // why policy cannot read it

	client   http.ResponseWriter
	answered bool // the server's status has gone to the client
	cut      bool // and its body broke off
}

type exchangeKey struct{}

// forward proposes a request, and again each time that a person has answered its hold.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	e, client, err := p.current(ctx)
	if err != nil {
		reply(w, http.StatusForbidden, "Writ cannot decide this request, so it was not sent. "+
			"Its operator can run `writ doctor`.\n")
		return
	}
	x := &exchange{client: w}
	if x.params, x.fault = readRequest(r, client.Keyring); x.fault == nil && r.ContentLength != 0 {
		x.body = new(body)
		defer x.body.close()
		x.fault = p.readBody(ctx, e, r, x)
	}
	p.signed.hide(x)
	waiting, stop := context.WithTimeout(ctx, p.options.Wait)
	defer stop()
	d := p.submit(ctx, e, x, (*engine.Agent).Submit)
	for d.Verdict == action.Hold && p.answered(waiting, d.ID) {
		d = p.decide(ctx, x)
	}
	if x.cut {
		panic(http.ErrAbortHandler) // so that the client does not take a part for the whole
	} else if !x.answered {
		p.explain(w, p.ledger.WithApprovals(r.Context(), d), x.fault)
	}
}

// decide is submit under the bundle that is in force by now.
func (p *Proxy) decide(ctx context.Context, x *exchange) action.Decision {
	e, _, err := p.current(ctx)
	if err != nil {
		return action.Decision{Verdict: action.Deny, Reasons: []action.Reason{{
			Rule: action.RulePolicy, Message: "Writ cannot decide anything", Hint: "run `writ doctor`",
		}}}
	}
	return p.submit(ctx, e, x, (*engine.Agent).Resubmit)
}

func (p *Proxy) submit(
	ctx context.Context, e *engine.Engine, x *exchange,
	submit func(*engine.Agent, context.Context, action.Action) action.Decision,
) action.Decision {
	ctx = context.WithValue(ctx, exchangeKey{}, x)
	agent := e.Agent(p.options.Agent, p.options.Tier).InSandbox(p.options.Run)
	d := submit(agent, ctx, action.New(action.HTTPRequest, x.params, ""))
	p.options.Decided(d)
	return d
}

// answered waits until a hold is no longer pending, or the agent is stopped, and reports whether that came to pass.
func (p *Proxy) answered(ctx context.Context, id string) bool {
	for sleep(ctx) {
		stopped, _ := p.ledger.StoppedFor(ctx, p.options.Agent)
		if hold, err := p.ledger.Approval(ctx, id); stopped || err == nil && hold.State != "pending" {
			return true
		}
	}
	return false
}

// explain answers in the server's place.
func (p *Proxy) explain(w http.ResponseWriter, d action.Decision, fault error) {
	var reasons strings.Builder
	for _, r := range d.Reasons {
		fmt.Fprintf(&reasons, "%s: %s\n", r.Rule, r.Message)
		if r.Hint != "" && fault == nil {
			fmt.Fprintf(&reasons, "  hint: %s\n", r.Hint)
		}
	}
	status := http.StatusForbidden
	switch {
	case d.Verdict == action.Hold && d.Awaits() != "":
		reply(w, status, fmt.Sprintf("Writ holds this request. It has not been sent.\n%s%s\n"+
			"Once they have approved hold %s in Writ's console, make the same request again.\n", &reasons, d.Awaits(), d.ID))
		return
	case d.Verdict == action.Hold:
		reply(w, status, fmt.Sprintf("Writ holds this request for a person. It has not been sent.\n%s"+
			"Once they have run `writ approvals approve %s --config %s`, make the same request again.\n",
			&reasons, d.ID, p.options.Config))
		return
	case d.Outcome == action.Unknown:
		reply(w, http.StatusBadGateway, fmt.Sprintf("It is unknown whether this request took effect: %s\n"+
			"The decision's id is %s.\n", d.Error, d.ID))
		return
	case d.Verdict == action.Allow:
		reply(w, http.StatusBadGateway, fmt.Sprintf("The request failed: %s\nThe decision's id is %s.\n", d.Error, d.ID))
		return
	case errors.Is(fault, errUpgrade):
		status = http.StatusUpgradeRequired // at which Codex turns to plain requests at once
	case errors.Is(fault, errTooLarge):
		status = http.StatusRequestEntityTooLarge
	case len(d.Reasons) > 0 && !slices.ContainsFunc(d.Reasons, func(r action.Reason) bool { return r.Limit == "" }):
		status = http.StatusTooManyRequests
	}
	if status == http.StatusTooManyRequests && !d.RetryAt.IsZero() {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(max(time.Second, d.RetryAt.Sub(d.At)).Seconds()))))
	}
	reply(w, status, fmt.Sprintf("Writ denies this request. It has not been sent.\n%sThe decision's id is %s.\n",
		&reasons, d.ID))
}

func reply(w http.ResponseWriter, status int, text string) {
	http.Error(w, strings.TrimSuffix(text, "\n"), status)
}
